"""A user's file."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

import fsspec

from oos_trainers.errors import InputError, first_line


@dataclass(frozen=True)
class Source:
    """A path or a URL, which may be gzipped."""

    location: str

    def __str__(self) -> str:
        return self.location

    @property
    def stem(self) -> str:
        return self._path.stem

    @property
    def suffix(self) -> str:
        return self._path.suffix.lower()

    @cached_property
    def text(self) -> str:
        try:
            with fsspec.open(
                self.location, "rt", compression="infer", encoding="utf-8-sig", expand=False
            ) as file:
                text: str = file.read()
        except FileNotFoundError:
            raise InputError(f"{self} does not exist. Check the path.") from None
        except UnicodeDecodeError:
            raise InputError(f'{self} is not UTF-8 text. Save it as "CSV UTF-8".') from None
        except ImportError as error:
            raise InputError(
                f"Cannot read {self} ({first_line(error)}). For S3, run `pip install '.[s3]'`."
            ) from None
        # Each of fsspec's file systems has errors of its own, with no common base.
        except Exception as error:
            raise InputError(
                f"Cannot read {self} ({first_line(error)}). Check the path and any keys."
            ) from None
        if not text.strip():
            raise InputError(f"{self} is empty. Give it a row for each text.")
        return text

    def parse_json(self, text: str, first_line_number: int = 1) -> Any:
        """Numbers stay strings, so that the labels 7 and 1.0 come back as typed."""
        try:
            return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
        except json.JSONDecodeError as error:
            line = first_line_number + error.lineno - 1
            raise InputError(f"{self}, line {line}: not JSON ({error.msg}). Mend it.") from None

    @property
    def _path(self) -> PurePath:
        return PurePath(self.location.removesuffix(".gz"))

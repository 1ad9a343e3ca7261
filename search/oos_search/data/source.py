"""A user's file, as bytes, text, JSON or YAML."""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import fsspec
import yaml

from oos_search.data import limits
from oos_trainers.core.retries import is_transient, retrying
from oos_trainers.errors import InputError, OutageError, first_line


@dataclass(frozen=True)
class Source:
    """A path or a URL, which may be gzipped."""

    location: str
    unpacked: bytes | None = None
    """The file's content, if it was read from an archive."""

    def __str__(self) -> str:
        """The location without a URL's password or signature, because warnings go to MLflow."""
        shown = re.sub(r"://[^/]*@", "://", self.location)
        return shown.partition("?")[0] if shown.startswith(("http://", "https://")) else shown

    @property
    def stem(self) -> str:
        return self._path.stem

    @property
    def suffix(self) -> str:
        return self._path.suffix.lower()

    @cached_property
    def content(self) -> bytes:
        content = self._fetch() if self.unpacked is None else self.unpacked
        limits.BYTES.check(len(content), self)
        return content

    @cached_property
    def text(self) -> str:
        with suppress(UnicodeDecodeError):
            text = io.TextIOWrapper(io.BytesIO(self.content), encoding="utf-8-sig").read()
            if "\0" not in text[:2]:  # A NUL here means UTF-16 without a byte order mark.
                return text
        raise InputError(f'{self} is not UTF-8 text. Save it as "CSV UTF-8".')

    @cached_property
    def json(self) -> Any:
        limits.VALUES.check(sum(map(self.text.count, ",[{")), self)
        return self.parse_json(self.text)

    @cached_property
    def yaml(self) -> Any:
        """The parsed YAML. Scalars stay strings, so that the label `no` does not become False."""
        try:
            self._check_yaml_limits()
            return yaml.load(self.text, Loader=_YamlLoader)
        except yaml.YAMLError as error:
            raise InputError(
                f"{self} is not YAML ({' '.join(str(error).split())}). Mend it."
            ) from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line that is not empty, trimmed, with its number."""
        for number, line in enumerate(io.StringIO(self.text, newline="\n"), start=1):
            if trimmed := line.strip().removeprefix("\ufeff"):  # Joined files keep their marks.
                yield number, trimmed

    def parse_json(self, text: str, first_line_number: int = 1) -> Any:
        """Parse JSON. Numbers stay strings, so that the labels 7 and 1.0 come back as typed."""
        try:
            document = _JSON.decode(text)
        except json.JSONDecodeError as error:
            line = first_line_number + error.lineno - 1
            raise InputError(f"{self}, line {line}: not JSON ({error.msg}). Mend it.") from None
        except _RepeatedKeyError as error:
            place = f"{self}, line {first_line_number}" if "\n" not in text else self
            raise InputError(f"{place}: an object has the key {error} twice. Keep one.") from None
        except RecursionError:
            raise limits.NESTING.exceeded(self) from None
        if text.count("[") + text.count("{") > limits.NESTING.most:
            limits.NESTING.check(_depth(document), self)
        return document

    def _check_yaml_limits(self) -> None:
        """Check the limits on the event stream, before the document is built.

        libyaml builds a document recursively and has no depth limit of its own.
        """
        depth = aliases = 0
        for nodes, event in enumerate(yaml.parse(self.text, Loader=yaml.CBaseLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            limits.NESTING.check(depth, self)
            limits.YAML_ALIASES.check(aliases, self)
            limits.YAML_NODES.check(nodes, self)

    def _fetch(self) -> bytes:
        compression = {".zip": None, ".tgz": "gzip"}.get(self.suffix, "infer")

        def read() -> bytes:
            with fsspec.open(self.location, compression=compression, expand=False) as file:
                return bytes(file.read(limits.BYTES.most + 1))

        with explaining_file_errors("read", self.location):
            return retrying(read, is_outage)

    @property
    def _path(self) -> PurePath:
        return PurePath(str(self).removesuffix(".gz"))


def is_outage(error: Exception) -> bool:
    # aiohttp carries both HTTP and S3. It is slow to import, so only a remote file may load it.
    if aiohttp := sys.modules.get("aiohttp"):
        return is_transient(error, aiohttp.ClientConnectionError)
    return is_transient(error)


@contextmanager
def explaining_file_errors(verb: str, location: str) -> Iterator[None]:
    shown = Source(location)
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"Cannot {verb} {shown} ({first_line(error)}). For S3, run `pip install '.[s3]'`."
        ) from None
    # Each of fsspec's file systems has errors of its own, with no common base.
    except Exception as error:
        # fsspec reports any failure to reach an HTTP server as a missing file.
        if isinstance(error, FileNotFoundError) and not error.__cause__:
            raise InputError(f"{shown} does not exist. Check the path.") from None
        cause = first_line(error.__cause__ or error).replace(location, str(shown))
        raise (OutageError if is_outage(error) else InputError)(
            f"Cannot {verb} {shown} ({cause}). Check the path and any keys."
        ) from None


class _RepeatedKeyError(KeyError):
    """A parser would keep only the key's last value, and the others may hold rows."""


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if value and value != found[key]:
                raise _RepeatedKeyError(key[:40])
    return found


_JSON = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_json_object
)


class _YamlLoader(yaml.CBaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a repeated key. It comes about when the dash of a list's entry is lost."""
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            seen = set()
            for key, _ in node.value:
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise yaml.YAMLError(f"line {line} repeats the key {key.value[:40]!r}")
                seen.add(key.value)
        return mapping


def _depth(document: object) -> int:
    depth, level = 0, [document]
    while nested := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [
            child
            for each in nested
            for child in (each.values() if isinstance(each, dict) else each)
        ]
    return depth


def absolute(location: str) -> str:
    """A location that works from any folder. A URL's password is left out."""
    if "://" in location:
        return str(Source(location))
    return f"{Path(location).expanduser().resolve()}{'/' if location.endswith('/') else ''}"

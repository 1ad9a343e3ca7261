"""Listing and writing files, on this machine or at a URL such as s3://bucket/folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath

import fsspec

from oos_search.data.source import explaining_file_errors, is_outage
from oos_trainers.core.retries import retrying


def files_under(location: str, suffixes: Sequence[str]) -> list[str] | None:
    """List a folder's files with these suffixes, in order of name. Return None if it is no folder.

    A location that ends in a slash may be missing, because an empty folder of S3 does not exist.
    """
    with explaining_file_errors("read", location):
        system, path = fsspec.url_to_fs(location)
        if location.startswith(("http://", "https://")):
            return None
        # `isdir` and `exists` would take an outage for a missing folder.
        try:
            if retrying(partial(system.info, path), is_outage)["type"] != "directory":
                return None
        except FileNotFoundError:
            return [] if location.endswith("/") else None
        found = retrying(partial(system.find, path), is_outage)
    names = sorted(name.removeprefix(path).lstrip("/") for name in found)
    # Office programs keep a lock file beside an open one.
    visible = (name for name in names if not PurePosixPath(name).name.startswith((".", "~$")))
    return [
        f"{location.rstrip('/')}/{name}" for name in visible if name.lower().endswith((*suffixes,))
    ]


def write_file(location: str, content: bytes) -> None:
    def write() -> None:
        with fsspec.open(location, "wb", expand=False) as file:
            file.write(content)

    with explaining_file_errors("write", location):
        retrying(write, is_outage)

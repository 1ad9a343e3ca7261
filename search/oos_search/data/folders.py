"""Listing and writing files, on this machine or at a URL such as s3://bucket/folder."""

from functools import partial
from pathlib import Path, PurePosixPath

import fsspec
from fsspec.implementations.local import LocalFileSystem

from oos_search.data.source import explaining_file_errors, is_outage
from oos_trainers.core.files import write_atomically
from oos_trainers.core.retries import retrying


def files_under(location: str) -> list[str] | None:
    """List a folder's files, in order of name. Return None if it is no folder.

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
    return [f"{location.rstrip('/')}/{name}" for name in visible]


def write_file(location: str, content: bytes) -> None:
    """These files hold users' texts, so a local one is its owner's alone."""

    def write() -> None:
        system, path = fsspec.url_to_fs(location)
        is_device = Path(path).exists() and not Path(path).is_file()
        if isinstance(system, LocalFileSystem) and not is_device:
            write_atomically(Path(path).resolve(), content, private=True)
        else:
            with system.open(path, "wb") as file:
                file.write(content)

    with explaining_file_errors("write", location):
        retrying(write, is_outage)

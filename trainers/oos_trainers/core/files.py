"""Writes a file whole or not at all."""

import os
import secrets
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path


def user_cache() -> Path:
    """The folder for what is slow to make, and the same for all data. No user's text goes here."""
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "oos-search"


def cached_bytes(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gave, now or in an earlier process. A cache that fails costs only time."""
    path = user_cache() / name
    with suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes())  # It checks the content too.
    content = make()
    with suppress(OSError):
        write_atomically(path, zlib.compress(content, level=1))
    return content


def write_atomically(path: Path, content: bytes, *, private: bool = False) -> None:
    """A `private` file is its owner's alone, as every file with users' texts should be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(4)}.draft")
    try:
        with open(
            temporary, "wb", opener=partial(os.open, mode=0o600 if private else 0o666)
        ) as file:
            file.write(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)

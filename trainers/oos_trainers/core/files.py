"""Writes a file whole or not at all."""

import os
import secrets
from functools import partial
from pathlib import Path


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

"""The error that a user can put right."""

from collections.abc import Iterable


class InputError(ValueError):
    """A file, setting or model cannot be used. The message is one line: the cause, then the fix."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in a message."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".:") if lines else type(error).__name__


def quoted(names: Iterable[str], most: int = 5) -> str:
    """The first few names, quoted, and how many follow."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more

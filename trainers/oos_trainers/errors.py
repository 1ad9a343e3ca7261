"""The exception for bad input, and helpers that word its messages."""

from collections.abc import Iterable


class InputError(ValueError):
    """Raised when a file, setting or model cannot be used.

    It is a `ValueError`. Its message is one line that gives the cause, then the fix.

    Examples
    --------
    >>> from oos_trainers import InputError, load
    >>> try:
    ...     load("nowhere")
    ... except InputError as error:
    ...     print(error)
    nowhere holds no model.json. Name the folder of a saved model.
    """


class OutageError(RuntimeError):
    """Raised when an outside service is down or busy. The same command may work later."""


def first_line(error: BaseException) -> str:
    """Return the first line of a library's error, to quote in a message."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".:") if lines else type(error).__name__


def quoted(names: Iterable[str], most: int = 5) -> str:
    """Quote the first `most` names, and say how many more there are."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more

"""The error that a user can put right."""


class InputError(ValueError):
    """A file, setting or model cannot be used. The message is one line: the cause, then the fix."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in a message."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".:") if lines else type(error).__name__

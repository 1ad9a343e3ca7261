"""Users' words in a message."""

from collections.abc import Iterable


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, quoted, and how many follow."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more

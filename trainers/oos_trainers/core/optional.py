"""Libraries that cannot be installed everywhere."""

from importlib.util import find_spec
from typing import Final

from oos_trainers.errors import InputError

NO_GENSIM: Final = (
    "Word graphs and --word-vectors need gensim, which is not installed. It may have no build for "
    "this Python: use Python 3.13, or do without them."
)


def has_gensim() -> bool:
    return find_spec("gensim") is not None


def require_gensim() -> None:
    if not has_gensim():
        raise InputError(NO_GENSIM)

"""Turns the stored tree of an older format into today's, one format at a time.

No other module of this package knows that those formats existed.
"""

from importlib import import_module

from oos_trainers.core.component import FORMAT, Stored


def migrated(tree: Stored, stored_format: int) -> Stored:
    """It takes a whole model, a finished trial, or the scores of a search's test rows."""
    for number in range(stored_format + 1, FORMAT + 1):
        tree = import_module(f"{__name__}.to_format_{number}").step(tree)
    return tree

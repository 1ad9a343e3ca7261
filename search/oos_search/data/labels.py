"""Labels as their owners mean them."""

import ast
import re
import warnings
from collections.abc import Sequence
from typing import Final

from oos_search.data import limits
from oos_trainers.core.text import normalise
from oos_trainers.errors import InputError

OOS_LABELS: Final = ("oos", "out_of_scope", "nlu_fallback", "no_nodes_detected")
WRITTEN_OOS_LABEL: Final = "oos"
"""The label of an out-of-scope text in the tables that the product writes."""


def folded(name: str) -> str:
    """A name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\u2010-\u2015]", "", normalise(name))


def means_out_of_scope(label: str, chosen: Sequence[str]) -> bool:
    """`chosen` replaces the usual names."""
    if chosen:
        return folded(label) in map(folded, chosen)
    return folded(label) in map(folded, OOS_LABELS) or folded(label).startswith("outofscope/")


def single_label(cell: str, place: str) -> str:
    """A list of one label, as JSON or pandas writes it, is that label."""
    if (
        not (cell.startswith("[") and cell.endswith("]"))
        or len(cell) > limits.LABEL_CHARACTERS.most
    ):
        return cell
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy writes no commas between the items.
            labels = ast.literal_eval(cell.replace("' '", "', '"))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return cell
    if len(labels) > 1:
        raise multi_label(place)
    return str(labels[0]).strip() if labels else ""


def multi_label(place: str) -> InputError:
    return InputError(
        f"{place} has several labels, and multi-label data is not supported. Give each text one."
    )


def is_one_slip_from(name: str, other: str) -> bool:
    """Whether they differ only in case and separators, and by one edit or swap of letters."""
    one, two = folded(name), folded(other)
    if abs(len(one) - len(two)) > 1:
        return False
    while one and two and one[0] == two[0]:
        one, two = one[1:], two[1:]
    while one and two and one[-1] == two[-1]:
        one, two = one[:-1], two[:-1]
    return max(len(one), len(two)) <= 1 or (len(one) == 2 and one == two[::-1])

"""Labels that a table holds as lists."""

import ast
import warnings

from oos_search.data import limits
from oos_trainers.errors import InputError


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

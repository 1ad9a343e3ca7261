"""Cells that hold several labels: as a list, or with a separator between them."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Final

from oos_search.data import limits
from oos_trainers.core.labels import Label, folded, label_of, means_out_of_scope
from oos_trainers.core.rows import Example, labelled_among
from oos_trainers.errors import InputError

SEPARATORS: Final = "|,;+"
WEAK_SEPARATORS: Final = "/&"
"""Many plain labels have these, as `faq/hours` does."""
WRAPPING_KEYS: Final = ({"choices"}, {"label"}, {"labels"}, {"intent"}, {"intents"})


def label_in_cell(cell: str, place: str) -> Label:
    """Read a list as JSON, pandas or NumPy writes it. An empty one is out of scope."""
    value = _parsed(cell)
    if isinstance(value, dict) and value.keys() in WRAPPING_KEYS:
        [value] = value.values()
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str | int | float) for each in items):
        raise InputError(
            f"{place}: the label is neither a name nor a list of names. In JSON, name a key "
            "inside it, as in --label-column intent.name."
        )
    names = [str(each).strip() for each in items]
    limits.LABELS_A_ROW.check(len(set(names)), place)
    if _are_flags_or_tags(names):
        raise InputError(
            f"{place}: the label is a list with a flag for each class, or a tag for each word. "
            "List the names of the classes that apply."
        )
    return label_of(filter(None, names)) or ("" if names else None)


def _parsed(cell: str) -> object:
    if cell[:1] + cell[-1:] not in ("[]", "{}") and not cell.startswith("('"):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell, parse_int=str, parse_float=str)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if len(cell) <= limits.LABEL_CHARACTERS.most * limits.LABELS_A_ROW.most:
            with warnings.catch_warnings(action="ignore"):
                # NumPy writes no commas between the items.
                found = ast.literal_eval(
                    re.sub(r"""(?<=['"])\s+(?=['"])|(?<=\d) +(?=\d[\d ]*]$)""", ", ", cell)
                )
            return list(found) if isinstance(found, set | tuple) else found
    return cell


def _are_flags_or_tags(names: Sequence[str]) -> bool:
    is_binary = set(names) <= {"0", "1", "0.0", "1.0", "True", "False"}
    return names != sorted(set(names)) if is_binary else 3 < len(names) >= 2 * len(set(names))


def separator_in(label: str, folded_classes: Collection[str]) -> str | None:
    """The mark at which a label seems to list some of the classes."""
    for mark in SEPARATORS + WEAK_SEPARATORS:
        is_class = [folded(part) in folded_classes for part in label.split(mark) if part.strip()]
        if is_class[1:] and (any(is_class) if mark in SEPARATORS else all(is_class)):
            return mark
    return None


def labelled_for(
    classes: Sequence[str], has_several_labels: bool, examples: Iterable[Example]
) -> list[Example]:
    """Rows for a model. If it gives several labels, a person may list them with any usual mark."""
    known = set(map(folded, classes))

    def cut(row: Example) -> Example:
        label = row.label
        if isinstance(label, str) and label not in classes and (mark := separator_in(label, known)):
            names = filter(None, map(str.strip, label.split(mark)))
            return replace(row, label=label_of(n for n in names if not means_out_of_scope(n, ())))
        return row

    return labelled_among(classes, map(cut, examples) if has_several_labels else examples)

"""Labels as their owners mean them."""

import re
from collections.abc import Iterable, Sequence
from typing import Final, TypeAlias

from oos_trainers.core.text import normalise

OOS_LABELS: Final = ("oos", "out_of_scope", "nlu_fallback", "no_nodes_detected")
WRITTEN_OOS_LABEL: Final = "oos"
"""The label of an out-of-scope text in the tables that the product writes."""
LABEL_JOINER: Final = " | "
"""What stands between several labels in those tables."""

Label: TypeAlias = str | tuple[str, ...] | None
"""A text's class, or its several classes in sorted order, or None if it is out of scope."""


def label_of(names: Iterable[str]) -> Label:
    distinct = sorted(set(names))
    return tuple(distinct) if distinct[1:] else next(iter(distinct), None)


def names_in(label: str | Iterable[str] | None) -> tuple[str, ...]:
    if label is None:
        return ()
    return tuple(label) if isinstance(label, Iterable) and not isinstance(label, str) else (label,)


def as_text(label: str | Iterable[str] | None, out_of_scope: str = WRITTEN_OOS_LABEL) -> str:
    return LABEL_JOINER.join(names_in(label)) or out_of_scope


def folded(name: str) -> str:
    """A name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\u2010-\u2015]", "", normalise(name))


def spelt_out(name: str) -> str:
    """`cancelOrder` and `CANCEL_ORDER` as the words "cancel order"."""
    return " ".join(re.split(r"[_/.:-]+|(?<=[a-z])(?=[A-Z])", name)).strip().lower() or name


def means_out_of_scope(label: str, chosen: Sequence[str]) -> bool:
    """`chosen` replaces the usual names."""
    if chosen:
        return folded(label) in map(folded, chosen)
    return folded(label) in map(folded, OOS_LABELS) or folded(label).startswith("outofscope/")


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

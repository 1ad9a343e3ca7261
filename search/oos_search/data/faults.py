"""Warnings about problems in the data that make the metrics less reliable."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from statistics import mode
from typing import Final

from oos_search.data.labels import SEPARATORS, separator_in
from oos_trainers.core.labels import OOS_LABELS, as_text, folded, is_one_slip_from
from oos_trainers.core.rows import Example, classes_of, labelled_among, labels_of
from oos_trainers.core.text import normalise
from oos_trainers.errors import quoted
from oos_trainers.metrics.intervals import rate_intervals
from oos_trainers.model_selection.splits import Splits, without_twins

TINY_CLASS: Final = 5
"""A class with fewer rows than this gets a warning."""
USABLE_OOS_ROWS: Final = 50


def faults_of_rows(data: Sequence[Example], examples: Sequence[Example]) -> Iterator[str]:
    """Warn about tiny classes, near-duplicate labels and texts that have two labels.

    `data` has the rows of the main file. `examples` has the rows of all files, including those.
    """
    sizes = Counter(name for row in data for name in row.classes)
    if tiny := sorted(label for label, size in sizes.items() if size < TINY_CLASS):
        yield f"Classes with fewer than {TINY_CLASS} rows are learnt badly: {quoted(tiny)}."

    normalised = ((folded(name), name) for name in classes_of(examples))
    if duplicates := _ambiguous(normalised):
        shown = "; ".join(quoted(sorted(labels)) for labels in list(duplicates.values())[:5])
        yield f"Labels that differ only in case or spacing are different classes: {shown}."

    yield from lists_in_labels(classes_of(examples), classes_of(examples))

    pairs = ((normalise(row.text), as_text(row.label, "out of scope")) for row in examples)
    if conflicts := _ambiguous(pairs):
        text, labels = next(iter(conflicts.items()))
        yield (
            f"Texts under two labels: {len(conflicts)}, "
            f"such as {text[:60]!r} under {quoted(sorted(labels))}."
        )


def faults_of_splits(splits: Splits) -> Iterator[str]:
    if len(splits.classes) == 1:
        yield f"The data has no intents, so the model is a guard, of {splits.classes[0]!r}."
    sides = {"training": splits.train, "validation": splits.validation, "test": splits.test}
    for side in ("validation", "test"):
        yield from unknown_labels(sides[side], splits.classes, side)
    for earlier, later in combinations(sides, 2):
        if shared := len(sides[later]) - len(without_twins(sides[later], sides[earlier])):
            yield f"Texts that are both {later} and {earlier} rows flatter the figures: {shared}."


def lack_of_oos_rows(splits: Splits) -> Iterator[str]:
    """With labelled traffic, the figures that count are measured there."""
    if splits.has_live_estimate or labels_of(splits.reviewed).count(None) >= USABLE_OOS_ROWS:
        return
    side, measured = ("test", splits.test) if splits.test else ("validation", splits.validation)
    classes = set(splits.classes)
    if (n_oos := sum(not row.is_among(classes) for row in measured)) < USABLE_OOS_ROWS:
        effect = "FAR cannot be measured"
        if n_oos:
            low, high = rate_intervals({"far": 0.2}, n_oos, n_oos)["far"]
            effect = f"a FAR of 0.2 could be anything from {low:.2f} to {high:.2f}"
        yield f"Too few {side} rows are out of scope ({n_oos}): {effect}. Add some, labelled oos."


def unknown_labels(examples: Sequence[Example], classes: Sequence[str], side: str) -> Iterator[str]:
    if unknown := sorted(set(classes_of(labelled_among(classes, examples))) - set(classes)):
        yield f"These {side} labels were not trained, and count as out of scope: {quoted(unknown)}."


def lists_in_labels(labels: Sequence[str], classes: Iterable[str]) -> Iterator[str]:
    """A name that never stands alone shows itself by being in several lists."""
    parts = Counter(folded(p) for label in labels for p in re.split(f"[{SEPARATORS}]", label))
    known = {*map(folded, classes), *(part for part, count in parts.items() if count > 1)}
    found = {label: mark for label in labels if (mark := separator_in(label, known))}
    if found:
        yield (
            f"These labels look like lists of other labels, and each is a class of its own: "
            f"{quoted(found)}. If they are lists, give --label-separator {mode(found.values())!r}."
        )


def slips_in_labels(rows: Sequence[Example], classes: Sequence[str]) -> Iterator[str]:
    """Warn of each label that is not among `classes`, but nearly is."""
    new = [label for label in classes_of(rows) if label not in classes]
    yield from lists_in_labels(new, classes)
    for position, label in enumerate(new):
        others = (*classes, *new[:position], *OOS_LABELS)
        if near := next((other for other in others if is_one_slip_from(label, other)), None):
            yield (
                f"The label {label!r} is one slip away from {near!r}, and makes a new class. "
                "If that is a mistake, correct it and run this again."
            )


def _ambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """Return the keys that occur with more than one value, each with its values."""
    values = defaultdict(set)
    for key, value in pairs:
        values[key].add(value)
    return {key: found for key, found in values.items() if len(found) > 1}

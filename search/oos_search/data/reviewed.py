"""Adds the rows of filled review queues to a search's splits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from oos_search.data.folders import files_under
from oos_search.data.labels import OOS_LABELS, is_one_slip_from
from oos_search.data.reading import Reader
from oos_search.data.tables import TABLES
from oos_trainers.core.examples import Example, classes_of
from oos_trainers.errors import quoted
from oos_trainers.model_selection.splits import Splits, with_reviewed_rows


def with_queues(splits: Splits, reader: Reader, locations: Sequence[str]) -> Splits:
    """Each location is a queue, or a folder that holds queues."""
    files = []
    for location in locations:
        found = files_under(location, list(TABLES))
        files += [location] if found is None else found
    rows = [row for file in files for row in reader.read_queue(file)]
    warnings = [*splits.warnings, *_new_labels(rows, splits.classes)]
    if files and not rows:
        warnings.append("No row of the --reviewed files has a label. Fill in their column `label`.")
    return replace(with_reviewed_rows(splits, rows), warnings=warnings)


def _new_labels(rows: Sequence[Example], classes: Sequence[str]) -> Iterator[str]:
    new = [label for label in classes_of(rows) if label not in classes]
    for position, label in enumerate(new):
        others = (*classes, *new[:position], *OOS_LABELS)
        if near := next((other for other in others if is_one_slip_from(label, other)), None):
            yield (
                f"The reviewed label {label!r} is one slip away from {near!r}, and makes a new "
                "class. If that is a mistake, correct it and search again."
            )
    if new:
        yield f"The reviewed rows add classes: {quoted(new)}."

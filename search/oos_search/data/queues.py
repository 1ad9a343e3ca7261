"""The queue that `review` writes, and what a search learns of live traffic from filled ones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Final

from oos_search.data.faults import slips_in_labels
from oos_search.data.folders import files_under
from oos_search.data.labels import label_in_cell, labelled_for
from oos_search.data.passed_over import PassedOver, warnings_of
from oos_search.data.reading import NO_TEXT, Reader
from oos_search.data.source import Source, absolute
from oos_search.data.spreadsheet import unguarded
from oos_search.data.tables import TABLES
from oos_search.data.tables.table import Column
from oos_search.workspace import records
from oos_search.workspace.layout import Workspace
from oos_trainers.calibration.live import MIN_LABELS
from oos_trainers.core.labels import WRITTEN_OOS_LABEL
from oos_trainers.core.origins import Origin, Use
from oos_trainers.core.rows import Example, classes_of, have_several_labels, usable
from oos_trainers.errors import InputError, quoted
from oos_trainers.model_selection.merging import merged
from oos_trainers.model_selection.splits import Splits, check_splits

QUEUE: Final = "queue.csv"
PAGE: Final = "review.html"
QUEUE_COLUMNS: Final = ("text", "label", "suggestion", "why", "sample", "review")
RANDOM, CHOSEN = "random", "chosen"
MIN_FILLED_SHARE: Final = 0.8
"""With fewer of its random rows labelled, a person may have picked them, as by sorting."""

_REVIEW: Final = re.compile(r"(?i)[0-9a-f-]+")
_COLUMN: Final = {name: Column(name, name) for name in QUEUE_COLUMNS}


@dataclass(frozen=True)
class ReviewedTraffic:
    """What a review keeps in the workspace, because the next model has to score it."""

    messages: list[str]
    n_drawn_at_random: int


@dataclass(frozen=True)
class Queue:
    rows: list[Example] = field(default_factory=list)
    batches: set[str] = field(default_factory=set)
    """What its rows are known by from one search to the next: their reviews, or else its path."""
    review: str | None = None
    passed_over: list[PassedOver] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_queue(reader: Reader, location: str, workspace: Workspace) -> Queue:
    """Read the rows that have been given a label. Only `text` and `label` need be there."""
    source, columns = Source(location), [_COLUMN["text"], _COLUMN["label"]]
    table = reader.table(source, columns)
    table.move_header_to_top(columns)
    if not table.header(columns):
        table.move_header_to_top(columns := list(reader.columns))
    elif table.header(marked := [*columns, _COLUMN["sample"], _COLUMN["review"]]):
        columns = marked
    by_line = {line: [*map(unguarded, cells), "", ""][:4] for line, cells in table.select(columns)}
    rows, passed_over = list(by_line.values()), table.passed_over
    passed_over += [
        PassedOver(table.place(line), NO_TEXT, label)
        for line, (text, label, *_) in by_line.items()
        if label and not text
    ]
    labelled = [row for row in rows if row[0] and row[1]]
    # The queue suggests "oos", whatever the data calls its out-of-scope rows.
    names = (*reader.oos_label, WRITTEN_OOS_LABEL) if reader.oos_label else ()
    typed = (Example(text, label_in_cell(label, str(source))) for text, label, *_ in labelled)
    examples = replace(reader, oos_label=names).cleaned(typed, source).examples

    reviews = {each.lower() for *_, each in labelled if _REVIEW.fullmatch(each)}
    kept = filter(None, (_kept_traffic(workspace, review) for review in reviews))
    n_drawn = sum(sample.casefold() == RANDOM for _, _, sample, _ in rows)
    n_drawn = max(n_drawn, sum(each.n_drawn_at_random for each in kept))
    is_fair = sum(row[2].casefold() == RANDOM for row in labelled) >= MIN_FILLED_SHARE * n_drawn
    origins = {"": Origin.FIX, RANDOM: Origin.DRAWN if is_fair else Origin.CHOSEN}
    path = absolute(location)
    reviewed = [
        replace(
            example,
            origin=origins.get(sample.casefold(), Origin.CHOSEN),
            batch=review.lower() if _REVIEW.fullmatch(review) else path,
        )
        for example, (_, _, sample, review) in zip(examples, labelled, strict=True)
    ]
    return Queue(reviewed, {*reviews, path}, max(reviews, default=None), passed_over)


def refuse_queue(reader: Reader, location: str) -> None:
    """A rate that was calibrated on a queue would not hold."""
    if (source := Source(location)).suffix not in (".csv", ".tsv", ".xlsx"):
        return
    table = reader.table(source, reader.columns)
    for names in (("text", "suggestion", "why"), ("text", "sample", "review")):
        columns = [_COLUMN[name] for name in names]
        table.move_header_to_top(columns)
        if table.header(columns):
            raise InputError(
                f"{source} is a queue of `review`, and so no fair sample of traffic. Give it to "
                "`launch --reviewed`, and then run `calibrate` with no file."
            )


def read_queues(reader: Reader, locations: Sequence[str], workspace: Workspace) -> list[Queue]:
    """Each location is a queue, or a folder of them."""
    queues = [queue for each in locations for queue in _queues_at(each, reader, workspace)]
    if locations and not any(queue.rows for queue in queues):
        queues.append(
            Queue(
                warnings=[
                    "No row of the --reviewed files has a label. Fill in their column `label`."
                ]
            )
        )
    return queues


def with_queues(
    splits: Splits, champion: Splits | None, queues: Sequence[Queue], workspace: Workspace
) -> Splits:
    """The newest review's traffic counts."""
    has_several = have_several_labels(splits.rows + (champion.rows if champion else []))
    given = labelled_for(splits.classes, has_several, (row for each in queues for row in each.rows))
    rows = usable(Use.RECALL, given)
    warnings = [
        *splits.warnings,
        *warnings_of(each for queue in queues for each in queue.passed_over),
        *(warning for queue in queues for warning in queue.warnings),
        *_new_labels(rows, splits.classes),
    ]
    batches = [batch for queue in queues for batch in queue.batches]
    splits = merged(replace(splits, warnings=warnings), given, champion, batches)
    check_splits(splits)
    queued = usable(Use.LIVE, splits.reviewed)
    reviews = (each.review for each in (*queues, champion) if each and each.review and queued)
    splits = with_messages(replace(splits, review=max(reviews, default=None)), workspace)
    if (rows or queued) and not splits.has_live_estimate:
        needs = f"{MIN_LABELS} labels, in a queue that has its columns `sample` and `review`"
        if splits.review and not splits.traffic:
            needs = "a label on each row whose `sample` is random, or the workspace of their review"
        splits.warnings.append(
            "The reviewed rows teach the model, but cannot set its threshold or measure it. "
            f"That needs {needs}."
        )
    return splits


def with_messages(splits: Splits, workspace: Workspace) -> Splits:
    """Add the messages that the splits' review kept, if the workspace has them."""
    kept = _kept_traffic(workspace, splits.review) if splits.review else None
    return replace(splits, traffic=kept.messages if kept else [])


def _queues_at(location: str, reader: Reader, workspace: Workspace) -> list[Queue]:
    """A folder's queues come oldest first: by their reviews, or else the numbers in their names."""
    if (files := files_under(location)) is None:
        return [read_queue(reader, location, workspace)]
    tables = sorted((file for file in files if Source(file).suffix in TABLES), key=_by_numbers)
    queues = [read_queue(reader, file, workspace) for file in tables]
    # A file that no review wrote is most likely one of corrections, so it comes last.
    queues.sort(key=lambda queue: (queue.review is None, queue.review or ""))
    others = (file for file in files if file not in tables and not file.endswith(PAGE))
    passed_over = [PassedOver(str(Source(file)), "as it is no table") for file in others]
    if not files:
        passed_over.append(PassedOver(str(Source(location)), "as the folder is missing or empty"))
    return [*queues, Queue(passed_over=passed_over)]


def _by_numbers(name: str) -> str:
    """It sorts week9 before week10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())


def _kept_traffic(workspace: Workspace, review: str) -> ReviewedTraffic | None:
    """None if the review was made in another workspace."""
    path = workspace.messages(review)
    return records.read(path, ReviewedTraffic) if path.exists() else None


def _new_labels(rows: Sequence[Example], classes: Sequence[str]) -> Iterator[str]:
    yield from slips_in_labels(rows, classes)
    if new := [label for label in classes_of(rows) if label not in classes]:
        yield f"The reviewed rows add classes: {quoted(new)}."

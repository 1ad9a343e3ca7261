"""Merges the rows of the data files, of queues and fixes, and of the champion, into one list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from oos_trainers.core.labels import Label, as_text
from oos_trainers.core.origins import FAIR_SAMPLE, REVIEWED, Origin, Use
from oos_trainers.core.rows import Example, classes_of, keys_of, labels_of, usable
from oos_trainers.errors import quoted
from oos_trainers.model_selection.splits import Splits, without_twins

SEEN, CARRIED, NEWLY_REVIEWED, NEW_IN_DATA = range(4)
"""Of the labels that one text has, the highest of these wins, and then the latest."""
SHOWN_CONFLICTS: Final = 5
MIN_CHECKED, MIN_AGREEMENT = 10, 0.4
MAX_TAUGHT: Final = 3000


def merged(
    files: Splits,
    reviewed: Sequence[Example],
    champion: Splits | None = None,
    batches: Sequence[str] = (),
) -> Splits:
    """A reviewed text becomes one row, with its newest label. Its twins in `files` give way.

    `batches` are the queues that were read for `reviewed`. A row that they no longer hold was
    deleted, and does not carry over.
    """
    earlier, of_teacher = (
        champion or Splits([]),
        [r for r in reviewed if not r.origin.may(Use.RECALL)],
    )
    reviewed = usable(Use.RECALL, reviewed)
    given = set(zip(keys_of(reviewed), (row.batch for row in reviewed), strict=True))
    held = earlier.reviewed
    carried = [
        row
        for row, key in zip(held, keys_of(held), strict=True)
        if row.batch not in batches or (key, row.batch) in given
    ]
    # What has lost before is remembered, so that giving its queue again does not make it new.
    superseded = [
        row for row in usable(REVIEWED, earlier.superseded or ()) if row.batch not in batches
    ]
    claims = defaultdict[int, list[tuple[int, Example]]](list)
    for key, row in zip(keys_of(carried), carried, strict=True):
        claims[key].append((CARRIED, row))
    seen = set(
        _identities([*earlier.rows, *(earlier.superseded or ())] if carried or reviewed else [])
    )
    for identity, row in zip(_identities(reviewed), reviewed, strict=True):
        claims[identity[0]].append((SEEN if identity in seen else NEWLY_REVIEWED, row))

    rows = [] if claims else files.rows
    for identity, row in zip(_identities(files.rows if claims else []), files.rows, strict=False):
        if identity[0] not in claims or row.origin in (Origin.MUST_PASS, Origin.DESCRIPTION):
            rows.append(row)
        elif row.origin is not Origin.TEST:
            is_new = identity not in seen and _may_be_new(row, champion)
            claims[identity[0]].insert(0, (NEW_IN_DATA if is_new else SEEN, row))

    conflicts, settled = [], []
    for of_text in claims.values():
        _, winner = max(reversed(of_text), key=lambda claim: claim[0])
        twins = [row for _, row in reversed(of_text)]
        # A corrected label does not take its text out of the sample that it was drawn for.
        kept = max(
            usable(REVIEWED, twins),
            key=lambda r: (r.origin.may(FAIR_SAMPLE), r.origin.may(Use.LIVE)),
        )
        settled.append(kept := replace(kept, label=winner.label))
        superseded += [
            row
            for rank, row in of_text
            if row != kept and not (rank == CARRIED and row.batch in batches)
        ]
        if loser := next((row for row in twins if row.label != winner.label), None):
            conflicts.append((winner, loser))

    samples = usable(Use.CALIBRATE, usable(Use.CARRY_OVER, earlier.rows))
    fresh = (
        without_twins(samples, [r for r in rows + settled if r.origin is not Origin.MUST_PASS])
        if samples
        else []
    )
    warnings = [*files.warnings, *_conflict_warnings(conflicts)]
    if deleted := len(held) - len(carried):
        warnings.append(f"{deleted} reviewed rows are no longer in their queues, and are dropped.")
    if lost := len(samples) - len(fresh):
        warnings.append(
            f"{lost} of the champion's calibration rows are now in the data, and set no rate."
        )
    superseded = list(dict.fromkeys(superseded))
    splits = replace(files, rows=rows + settled + fresh, superseded=superseded, warnings=warnings)
    held = [
        row
        for row in usable(Use.TRAIN | Use.CARRY_OVER, earlier.rows)
        if not row.origin.may(Use.RECALL)
    ]
    checked = [row for row in earlier.superseded or () if row.origin is Origin.TAUGHT]
    return _with_teachers_rows(
        splits, [r for r in held if r.batch not in batches] + of_teacher, checked
    )


def _with_teachers_rows(splits: Splits, rows: list[Example], checked: list[Example]) -> Splits:
    """A person's label outranks a teacher's, which is then kept only to measure the teacher."""
    if not (rows or checked):
        return splits
    own, known, warnings = set(keys_of(splits.rows)), set(splits.classes), list(splits.warnings)
    if unknown := sorted(set(classes_of(rows)) - known):
        warnings.append(
            f"A teacher's rows are passed over where the label is no class: {quoted(unknown)}."
        )
    latest = {
        key: row
        for key, row in zip(keys_of(rows), rows, strict=True)
        if known.issuperset(row.classes)
    }
    opinions = dict(zip(keys_of(checked), checked, strict=True)) | latest
    checked = [row for key, row in opinions.items() if key in own and row.origin is Origin.TAUGHT]
    rows = [row for key, row in latest.items() if key not in own]
    written, taught = (
        [r for r in rows if r.origin is kind] for kind in (Origin.WRITTEN, Origin.TAUGHT)
    )
    splits = replace(splits, superseded=[*(splits.superseded or ()), *checked])
    agrees = [row.label == label for row, label in teachers_labels(splits, splits.reviewed)]
    if len(agrees) >= MIN_CHECKED and sum(agrees) < MIN_AGREEMENT * len(agrees):
        warnings.append(
            f"The teacher agrees with only {sum(agrees)} of {len(agrees)} labels that a person "
            "gave, so its labels are not learnt."
        )
        taught = []
    if len(taught) > MAX_TAUGHT:
        warnings.append(f"Of {len(taught)} taught rows, the last {MAX_TAUGHT} are learnt.")
    return replace(splits, rows=splits.rows + written + taught[-MAX_TAUGHT:], warnings=warnings)


def teachers_labels(splits: Splits, rows: Sequence[Example]) -> list[tuple[Example, Label]]:
    """Each of the rows that a teacher labelled too, with that label."""
    taught = [row for row in splits.superseded or () if row.origin is Origin.TAUGHT]
    label_of = dict(zip(keys_of(taught), labels_of(taught), strict=True))
    keys = keys_of(rows) if taught else []
    return [(row, label_of[key]) for row, key in zip(rows, keys, strict=False) if key in label_of]


def _identities(rows: Sequence[Example]) -> Iterator[tuple[int, Label, str | None]]:
    """A row's key and label, and its batch unless it is from the data files."""
    for row, key in zip(rows, keys_of(rows), strict=True):
        yield key, row.label, row.batch if row.origin.may(Use.CARRY_OVER) else None


def _may_be_new(row: Example, champion: Splits | None) -> bool:
    """Where the champion's record does not say what gave way, only a new class is surely new."""
    if not champion or champion.superseded is None:
        return bool(champion and set(row.classes) - set(classes_of(champion.rows)))
    return True


def _conflict_warnings(conflicts: Sequence[tuple[Example, Example]]) -> Iterator[str]:
    def shown(row: Example) -> str:
        place = "a queue or a fix" if row.origin.may(Use.CARRY_OVER) else "the data"
        return f"{as_text(row.label)!r}, as in {place}"

    for winner, loser in conflicts[:SHOWN_CONFLICTS]:
        yield (
            f"{winner.text[:60]!r} has two labels. The newer counts: {shown(winner)}, "
            f"and not {shown(loser)}."
        )
    if more := conflicts[SHOWN_CONFLICTS:]:
        yield f"{len(more)} more texts have two labels, of which the newer counts."

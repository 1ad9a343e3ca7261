"""Training, validation and test examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Final

import numpy as np

from oos_trainers.calibration.live import MIN_LABELS
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.rows import Example, Side, classes_of, labelled_among, labels_of, texts_of
from oos_trainers.core.text import normalise, twin_digests
from oos_trainers.errors import InputError
from oos_trainers.metrics.left_out import MIN_OOS_ROWS

HELD_OUT_SHARE: Final = 0.15
"""The share of the in-scope rows that goes to validation. The same share goes to test."""
MIN_GUARD_TEXTS: Final = 10


@dataclass(frozen=True)
class Splits:
    train: list[Example]
    validation: list[Example]
    test: list[Example]
    """Empty when the user gave validation rows and no test rows."""
    calibration: list[Example] = field(default_factory=list)
    """Rows that are used only to set the threshold for a target rate."""
    warnings: list[str] = field(default_factory=list)
    cut_by_hash: tuple[Side, ...] = ()
    """The sides that were cut from the training file, as opposed to given by the user."""
    is_english: bool = True
    reviewed: list[Example] = field(default_factory=list)
    """The labelled rows of queues. A model chose some of them, so they are no fair sample."""
    drawn_at_random: list[str] = field(default_factory=list)
    """The reviewed texts that are a fair sample of traffic."""
    hand_picked: list[str] = field(default_factory=list)
    """The reviewed texts that came in no queue. A person may have picked them by their label."""
    traffic: list[str] = field(default_factory=list)
    """A random sample of live messages, with their repeats."""
    review: str | None = None
    """The review that kept those messages."""
    is_calibration_live: bool = False
    """Whether the calibration rows are a sample of traffic, and were not set aside."""
    must_pass: list[Example] = field(default_factory=list)
    """Rows that a version must answer rightly to be promoted. They are not learnt for it."""

    @property
    def classes(self) -> tuple[str, ...]:
        return classes_of(self.train + self.reviewed)

    @property
    def has_live_estimate(self) -> bool:
        n_queued = len(self.reviewed) - len(self.hand_picked)
        return min(n_queued, len(self.traffic or self.drawn_at_random)) >= MIN_LABELS

    @property
    def are_alike(self) -> bool:
        """Whether the training and validation rows are samples of one file."""
        return "validation" in self.cut_by_hash


def split(
    data: Sequence[Example],
    validation: Sequence[Example] | None = None,
    test: Sequence[Example] | None = None,
    *,
    with_test: bool = True,
) -> Splits:
    """Use the splits that are given, and take the others from `data` by a hash that twins share."""
    validation = validation or [example for example in data if example.side == "validation"]
    test = test or [example for example in data if example.side == "test"]
    data = [example for example in data if example.side in (None, "train")]
    validation, test = (labelled_among(classes_of(data), side) for side in (validation, test))
    if validation:
        splits = Splits(data, validation, test)
        if labels_of(validation).count(None) < MIN_OOS_ROWS:
            splits = _with_all_oos_rows_held_out(splits)
    else:
        sides = sides_by_hash(data, with_test=with_test and not test)
        cut: tuple[Side, ...] = ("validation", "test") if sides["test"] else ("validation",)
        splits = Splits(sides["train"], sides["validation"], sides["test"] or test, cut_by_hash=cut)
    _check(splits)
    return splits


def with_reviewed_rows(splits: Splits, reviewed: Sequence[Example]) -> Splits:
    """Add the rows of queues. Their texts leave the other splits, as their labels are newer.

    Of two reviewed rows with one text, the later counts. A twin of one leaves if it is a test row,
    or has another label.
    """
    latest = {normalise(row.text): row for row in reviewed}
    train, validation, test = (
        [row for row in side if normalise(row.text) not in latest]
        for side in (splits.train, splits.validation, splits.test)
    )
    label_of = dict(zip(twin_digests(texts_of(reviewed)), labels_of(reviewed), strict=True))
    train, validation = (
        [
            row
            for row, key in zip(side, twin_digests(texts_of(side)), strict=True)
            if label_of.get(key, row.label) == row.label
        ]
        for side in (train, validation)
    )
    fair = without_twins(test, reviewed)
    if "test" in splits.cut_by_hash:
        train += without_twins(test, fair)
    splits = replace(
        splits, train=train, validation=validation, test=fair, reviewed=[*latest.values()]
    )
    _check(splits)
    return splits


def with_calibration_rows(splits: Splits, target_rate: TargetRate) -> Splits:
    """Move half of the validation rows that the target rate counts to the calibration split.

    More are moved if the target rate needs more.
    """
    if (
        target_rate.counts_oos
        and labels_of(splits.validation).count(None) < 2 * target_rate.min_rows
    ):
        splits = _with_all_oos_rows_held_out(splits)
    classes, trained = set(splits.classes), texts_of(splits.train + splits.reviewed)
    counted = [
        row for row in splits.validation if (row.label not in classes) == target_rate.counts_oos
    ]
    if not counted:  # Unseen classes will give an estimate.
        return splits
    # Use the low bits of the hash, since the high bits chose the split.
    hashes = (twin_digests(texts_of(counted)) % 2**32).tolist()
    excluded = set((twin_digests(trained) % 2**32).tolist())
    if not target_rate.counts_oos:  # One in-scope row must stay, to rank trials by.
        excluded.add(max(hashes))
    eligible = sorted(key for key in hashes if key not in excluded)
    target_rate.require(len(eligible))
    taken = set(eligible[: max(target_rate.min_rows, len(counted) // 2, 1)])
    calibration = [row for row, key in zip(counted, hashes, strict=True) if key in taken]
    return replace(
        splits,
        validation=without_twins(splits.validation, calibration),
        calibration=calibration,
    )


def without_twins(rows: Sequence[Example], others: Sequence[Example]) -> list[Example]:
    is_twin = np.isin(twin_digests(texts_of(rows)), twin_digests(texts_of(others)))
    return list(compress(rows, ~is_twin))


def _with_all_oos_rows_held_out(splits: Splits) -> Splits:
    """Move the out-of-scope training rows to validation, which has too few and needs them more."""
    return replace(
        splits,
        train=[row for row in splits.train if row.label is not None],
        validation=splits.validation + [row for row in splits.train if row.label is None],
    )


def sides_by_hash(data: Sequence[Example], with_test: bool) -> dict[Side, list[Example]]:
    positions = (twin_digests(texts_of(data)) / 2**64).tolist()
    side_of = {position: _side(position, with_test) for position in positions}

    # A class with no training row gets the row whose hash came closest, and its twins.
    trained = {row.label for row, at in zip(data, positions, strict=True) if side_of[at] == "train"}
    for example, position in sorted(
        zip(data, positions, strict=True), key=lambda it: abs(it[1] - 0.5)
    ):
        if example.label is not None and example.label not in trained:
            side_of[position] = "train"
            trained.add(example.label)

    if not any(
        row.label and side_of[at] == "validation" for row, at in zip(data, positions, strict=True)
    ):
        side_of |= dict.fromkeys(_fallback_validation_row(data, positions, side_of), "validation")

    sides: dict[Side, list[Example]] = {"train": [], "validation": [], "test": []}
    for example, position in zip(data, positions, strict=True):
        if example.label is not None:
            sides[side_of[position]].append(example)
        else:  # Out-of-scope rows are scarce, and validation rows can be learnt from too.
            sides["test" if with_test and position < 0.5 else "validation"].append(example)
    return sides


def _fallback_validation_row(
    data: Sequence[Example], positions: list[float], side_of: dict[float, Side]
) -> list[float]:
    """Pick a validation row for data whose hashes gave none, and return its position, if any.

    It is the row nearest to the validation range whose class keeps another training row.
    """
    trained = {
        (row.label, at) for row, at in zip(data, positions, strict=True) if side_of[at] == "train"
    }
    sizes = Counter(label for label, _ in trained)
    needed = {at for label, at in trained if sizes[label] == 1}
    return sorted({at for row, at in zip(data, positions, strict=True) if row.label} - needed)[-1:]


def _side(position: float, with_test: bool) -> Side:
    if position >= 1 - HELD_OUT_SHARE:
        return "validation"
    return "test" if with_test and position < HELD_OUT_SHARE else "train"


def _check(splits: Splits) -> None:
    classes = set(splits.classes)
    if not classes:
        raise InputError("Every training row is out of scope. Add texts that are in scope.")
    if len(classes) == 1:
        texts = {normalise(row.text) for row in splits.train + splits.validation if row.label}
        if len(texts) < MIN_GUARD_TEXTS:
            raise InputError(
                f"The rows have only one class, and {len(texts)} different texts to learn. "
                f"A guard needs {MIN_GUARD_TEXTS}. Add texts, or another class."
            )
    if not any(example.label in classes for example in splits.validation):
        raise InputError(
            "No validation row belongs to a trained class. Add more rows, or give --validation "
            "a file whose labels are spelt as in the training rows."
        )

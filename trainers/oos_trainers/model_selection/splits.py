"""Training, validation and test examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Final

from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.examples import Example, Side, classes_of, labels_of, texts_of
from oos_trainers.core.text import digests, normalise
from oos_trainers.errors import InputError
from oos_trainers.model_selection.held_out import MIN_OOS_ROWS

HELD_OUT_SHARE: Final = 0.15
"""Of the in-scope rows, for validation and again for test."""


@dataclass(frozen=True)
class Splits:
    train: list[Example]
    validation: list[Example]
    test: list[Example]
    """Empty when the user gave validation rows and no test rows."""
    calibration: list[Example] = field(default_factory=list)
    """They set the threshold for a named error rate, and do nothing else."""
    warnings: list[str] = field(default_factory=list)

    @property
    def classes(self) -> tuple[str, ...]:
        return classes_of(self.train)


def split(
    data: Sequence[Example],
    validation: Sequence[Example] | None = None,
    test: Sequence[Example] | None = None,
    *,
    with_test: bool = True,
) -> Splits:
    """Take the sides that are given, and cut the others from `data` by each text's hash."""
    validation = validation or [example for example in data if example.side == "validation"]
    test = test or [example for example in data if example.side == "test"]
    data = [example for example in data if example.side in (None, "train")]
    if validation:
        splits = Splits(data, list(validation), list(test))
        if labels_of(validation).count(None) < MIN_OOS_ROWS:
            splits = _with_all_oos_rows_held_out(splits)
    else:
        sides = sides_by_hash(data, with_test=with_test and not test)
        splits = Splits(sides["train"], sides["validation"], sides["test"] or list(test))
    _check(splits)
    return splits


def with_calibration_rows(splits: Splits, target_rate: TargetRate) -> Splits:
    """Half of the validation rows that the promise counts, or as many as it needs."""
    if (
        target_rate.counts_oos
        and labels_of(splits.validation).count(None) < 2 * target_rate.min_rows
    ):
        splits = _with_all_oos_rows_held_out(splits)
    classes, trained = set(splits.classes), texts_of(splits.train)
    counted = [
        row for row in splits.validation if (row.label not in classes) == target_rate.counts_oos
    ]
    if not counted:  # Held-out classes will give an estimate.
        return splits
    # By the low bits, since the high ones chose the side.
    hashes = (digests(texts_of(counted)) % 2**32).tolist()
    barred = set((digests(trained) % 2**32).tolist())
    if not target_rate.counts_oos:  # One must stay, to rank trials by.
        barred.add(max(hashes))
    free = sorted(key for key in hashes if key not in barred)
    target_rate.require(len(free))
    taken = set(free[: max(target_rate.min_rows, len(counted) // 2, 1)])
    calibration = [row for row, key in zip(counted, hashes, strict=True) if key in taken]
    gone = set(map(normalise, texts_of(calibration)))
    return replace(
        splits,
        validation=[row for row in splits.validation if normalise(row.text) not in gone],
        calibration=calibration,
    )


def _with_all_oos_rows_held_out(splits: Splits) -> Splits:
    """They do most among the validation rows, if those have too few."""
    return replace(
        splits,
        train=[row for row in splits.train if row.label is not None],
        validation=splits.validation + [row for row in splits.train if row.label is None],
    )


def sides_by_hash(data: Sequence[Example], with_test: bool) -> dict[Side, list[Example]]:
    places = (digests(texts_of(data)) / 2**64).tolist()
    side_of = {place: _side(place, with_test) for place in places}

    # A class must have a row to train on. It takes the one that came closest, with its twins.
    trained = {row.label for row, at in zip(data, places, strict=True) if side_of[at] == "train"}
    for example, place in sorted(zip(data, places, strict=True), key=lambda it: abs(it[1] - 0.5)):
        if example.label is not None and example.label not in trained:
            side_of[place] = "train"
            trained.add(example.label)

    if not any(
        row.label and side_of[at] == "validation" for row, at in zip(data, places, strict=True)
    ):
        side_of |= dict.fromkeys(_spare(data, places, side_of), "validation")

    sides: dict[Side, list[Example]] = {"train": [], "validation": [], "test": []}
    for example, place in zip(data, places, strict=True):
        if example.label is not None:
            sides[side_of[place]].append(example)
        else:  # Out-of-scope rows are scarce, and validation rows can be learnt from too.
            sides["test" if with_test and place < 0.5 else "validation"].append(example)
    return sides


def _spare(data: Sequence[Example], places: list[float], side_of: dict[float, Side]) -> list[float]:
    """For a file with no validation row: the closest that leaves its classes a training row."""
    trained = {
        (row.label, at) for row, at in zip(data, places, strict=True) if side_of[at] == "train"
    }
    sizes = Counter(label for label, _ in trained)
    needed = {at for label, at in trained if sizes[label] == 1}
    return sorted({at for row, at in zip(data, places, strict=True) if row.label} - needed)[-1:]


def _side(place: float, with_test: bool) -> Side:
    if place >= 1 - HELD_OUT_SHARE:
        return "validation"
    return "test" if with_test and place < HELD_OUT_SHARE else "train"


def _check(splits: Splits) -> None:
    classes = set(splits.classes)
    if len(classes) < 2:
        found = f"only one class, {classes.pop()!r}" if classes else "no class"
        raise InputError(f"The training rows have {found}. A search needs two or more.")
    if not any(example.label in classes for example in splits.validation):
        raise InputError(
            "No validation row belongs to a trained class. Add more rows, or give --validation "
            "a file whose labels are spelt as in the training rows."
        )

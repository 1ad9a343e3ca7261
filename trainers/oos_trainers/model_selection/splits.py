"""The rows of a search, each with its origin, and their cut into training, validation and test."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Final

import numpy as np

from oos_trainers.calibration.live import MIN_LABELS
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.labels import spelt_out
from oos_trainers.core.origins import FAIR_SAMPLE, REVIEWED, Origin, Use
from oos_trainers.core.rows import (
    Example,
    Side,
    classes_of,
    have_several_labels,
    keys_of,
    labelled_among,
    labels_of,
    texts_of,
    usable,
    with_origin,
)
from oos_trainers.core.text import normalise, twin_digests
from oos_trainers.errors import InputError
from oos_trainers.metrics.left_out import MIN_OOS_ROWS

HELD_OUT_SHARE: Final = 0.15
"""The share of the in-scope rows that goes to validation. The same share goes to test."""
MIN_GUARD_TEXTS: Final = 10
MIN_OWN_ROWS: Final = 20
"""With fewer of the user's rows to spare, written rows validate."""


@dataclass(frozen=True)
class Splits:
    rows: list[Example]
    superseded: list[Example] | None = field(default_factory=list)
    """The rows that gave way to a reviewed twin. None means that they were not recorded."""
    traffic: list[str] = field(default_factory=list)
    """A random sample of live messages, with their repeats."""
    review: str | None = None
    """The review that kept those messages."""
    warnings: list[str] = field(default_factory=list)
    is_english: bool = True

    @cached_property
    def train(self) -> list[Example]:
        return [row for row in self.rows if row.side == "train"]

    @cached_property
    def validation(self) -> list[Example]:
        return [row for row in self.rows if row.side == "validation"] + self._written[1]

    @property
    def made_up(self) -> list[Example]:
        """The descriptions and the written rows that only train."""
        return self.of(Origin.DESCRIPTION) + self._written[0]

    @cached_property
    def _written(self) -> tuple[list[Example], list[Example]]:
        """The written rows that train, and those that validate for lack of the user's own.

        An intent that has only a description also learns its name, as a second row. So do all
        intents if rows have several labels, since a name shows its intent apart from the others.
        """
        written, own = (
            self.of(Origin.WRITTEN),
            [r for r in usable(Use.VALIDATE, self.rows) if r.label],
        )
        bare = sorted(set(classes_of(self.of(Origin.DESCRIPTION))) - set(classes_of(own + written)))
        written += name_rows(bare)
        has_several = have_several_labels(usable(Use.RECALL, self.rows))
        names = name_rows(name for name in self.classes if has_several and name not in bare)
        if len(own) >= len(classes_of(own)) + MIN_OWN_ROWS:
            return written + names, []
        stand_ins = with_origin(Origin.STAND_IN, (row for row in written if row.label))
        return [row for row in written if not row.label] + names, stand_ins

    @property
    def taught(self) -> list[Example]:
        return self.of(Origin.TAUGHT)

    def of(self, origin: Origin) -> list[Example]:
        return [row for row in self.rows if row.origin is origin]

    @cached_property
    def test(self) -> list[Example]:
        """Empty when the user gave validation rows and no test rows."""
        return [row for row in self.rows if row.side == "test"]

    @property
    def reviewed(self) -> list[Example]:
        return usable(REVIEWED, self.rows)

    @property
    def calibration(self) -> list[Example]:
        return usable(Use.CALIBRATE, self.rows)

    @property
    def must_pass(self) -> list[Example]:
        return self.of(Origin.MUST_PASS)

    @property
    def classes(self) -> tuple[str, ...]:
        return classes_of(self.train + self.reviewed + self.of(Origin.DESCRIPTION))

    @property
    def n_messages(self) -> int:
        """Of live traffic. Without a review's messages, its random rows stand in for them."""
        return len(self.traffic or usable(FAIR_SAMPLE | Use.TRAIN, self.rows))

    @property
    def has_live_estimate(self) -> bool:
        return min(len(usable(Use.LIVE | Use.TRAIN, self.rows)), self.n_messages) >= MIN_LABELS

    @property
    def has_users_texts(self) -> bool:
        """Whether any row is from outside the data files. Such rows are kept private."""
        return any(row.origin is not Origin.WRITTEN for row in usable(Use.CARRY_OVER, self.rows))

    @property
    def are_alike(self) -> bool:
        """Whether the training and validation rows are samples of one file."""
        return all(row.origin is not Origin.VALIDATION for row in self.validation)


def name_rows(classes: Iterable[str]) -> list[Example]:
    return [Example(spelt_out(name), name, origin=Origin.WRITTEN) for name in classes]


def split(
    data: Sequence[Example],
    validation: Sequence[Example] | None = None,
    test: Sequence[Example] | None = None,
    *,
    with_test: bool = True,
    is_traffic: bool = False,
    descriptions: Sequence[Example] = (),
) -> Splits:
    """Use the splits that are given, and take the others from `data` by a hash that twins share."""
    validation = validation or [example for example in data if example.side == "validation"]
    test = test or [example for example in data if example.side == "test"]
    if is_traffic and validation:
        raise InputError(
            "--data-is-traffic measures on the data's own rows. Give no validation rows."
        )
    data = [example for example in data if example.side in (None, "train")]
    validation, test = (
        labelled_among(classes_of([*data, *descriptions]), side) for side in (validation, test)
    )
    sides: dict[Side, list[Example]] = (
        {"train": data} if validation else sides_by_hash(data, with_test and not test, is_traffic)
    )
    origin = Origin.TRAFFIC if is_traffic else Origin.DATA
    splits = Splits(
        [
            *(Example(row.text, row.label, side, origin) for side in sides for row in sides[side]),
            *(Example(row.text, row.label, "validation", Origin.VALIDATION) for row in validation),
            *(Example(row.text, row.label, "test", Origin.TEST) for row in test),
            *descriptions,
        ]
    )
    if labels_of(splits.validation).count(None) < MIN_OOS_ROWS:
        splits = _with_all_oos_rows_held_out(splits)
    check_splits(splits)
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
        row
        for row in splits.validation
        if row.side and row.is_among(classes) != target_rate.counts_oos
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
    kept = without_twins([row for row in splits.rows if row.side == "validation"], calibration)
    others = [row for row in splits.rows if row.side != "validation"]
    return replace(splits, rows=others + kept + with_origin(Origin.SET_ASIDE, calibration))


def without_twins(rows: Sequence[Example], others: Sequence[Example]) -> list[Example]:
    is_twin = np.isin(twin_digests(texts_of(rows)), twin_digests(texts_of(others)))
    return list(compress(rows, ~is_twin))


def _with_all_oos_rows_held_out(splits: Splits) -> Splits:
    """Move the out-of-scope training rows to validation, which has too few and needs them more."""
    staying = [row for row in splits.rows if row.label or row.side != "train"]
    moved = [replace(row, side="validation") for row in splits.train if not row.label]
    return replace(splits, rows=staying + moved)


def sides_by_hash(
    data: Sequence[Example], with_test: bool, keep_mix: bool = False
) -> dict[Side, list[Example]]:
    """With `keep_mix`, every side has the same share of out-of-scope rows."""
    positions = (twin_digests(texts_of(data)) / 2**64).tolist()
    side_of = {position: _side(position, with_test) for position in positions}

    # A class with no training row gets the row whose hash came closest, and its twins.
    trained = set(
        classes_of(row for row, at in zip(data, positions, strict=True) if side_of[at] == "train")
    )
    for example, position in sorted(
        zip(data, positions, strict=True), key=lambda it: abs(it[1] - 0.5)
    ):
        if not trained.issuperset(example.classes):
            side_of[position] = "train"
            trained.update(example.classes)

    if not any(
        row.label and side_of[at] == "validation" for row, at in zip(data, positions, strict=True)
    ):
        side_of |= dict.fromkeys(_fallback_validation_row(data, positions, side_of), "validation")

    sides: dict[Side, list[Example]] = {"train": [], "validation": [], "test": []}
    for example, position in zip(data, positions, strict=True):
        if example.label is not None or keep_mix:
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
        (name, at)
        for row, at in zip(data, positions, strict=True)
        if side_of[at] == "train"
        for name in row.classes
    }
    sizes = Counter(label for label, _ in trained)
    needed = {at for label, at in trained if sizes[label] == 1}
    return sorted({at for row, at in zip(data, positions, strict=True) if row.label} - needed)[-1:]


def _side(position: float, with_test: bool) -> Side:
    if position >= 1 - HELD_OUT_SHARE:
        return "validation"
    return "test" if with_test and position < HELD_OUT_SHARE else "train"


def check_splits(splits: Splits) -> None:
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
    if not any(example.is_among(classes) for example in splits.validation):
        raise InputError(
            "No validation row belongs to a trained class. Add more rows, or give --validation "
            "a file whose labels are spelt as in the training rows."
        )


def without_keys(splits: Splits, keys: set[int]) -> Splits:
    """Drop forgotten texts. Warnings are stored, so none may quote one."""
    if not keys:
        return splits

    def kept(rows: list[Example]) -> list[Example]:
        return [row for row, key in zip(rows, keys_of(rows), strict=True) if key not in keys]

    rows, messages = kept(splits.rows), kept([Example(text, None) for text in splits.traffic])
    gone = {repr(row.text[:40])[1:-1] for row in set(splits.rows) - set(rows)}
    warnings = [each for each in splits.warnings if not any(text in each for text in gone)]
    if count := len(splits.rows) - len(rows):
        warnings.append(
            f"{count} rows hold a text that this model was told to forget, and are not used. "
            "Delete them from your files."
        )
    superseded = splits.superseded and kept(splits.superseded)
    traffic = [each.text for each in messages]
    return replace(splits, rows=rows, superseded=superseded, traffic=traffic, warnings=warnings)

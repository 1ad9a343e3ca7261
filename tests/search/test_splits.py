import pytest

from oos_search.data.faults import faults_of_splits
from oos_trainers import InputError
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.model_selection.merging import merged
from oos_trainers.model_selection.splits import (
    split,
    with_calibration_rows,
    without_twins,
)

DATA = [Example(f"text {number}", ["a", "b", None][number % 3]) for number in range(600)]


def side_by_text(splits):
    sides = ("train", "validation", "test", "calibration")
    return {row.text: side for side in sides for row in getattr(splits, side)}


def test_rows_keep_their_side_as_the_file_grows():
    assert side_by_text(split(DATA[:300])).items() <= side_by_text(split(DATA[::-1])).items()


@pytest.mark.parametrize("form", [" {} {}", "{} {} !", "{}, {}?", "{}-{}", "«{}'{}»…"])
def test_twins_land_on_one_side(form):
    twins = [Example(form.format(*row.text.upper().split()), row.label) for row in DATA]
    side_of = side_by_text(split(DATA + twins))
    assert all(side_of[a.text] == side_of[b.text] for a, b in zip(DATA, twins, strict=True))


def test_no_twin_of_a_reviewed_or_calibration_row_measures_or_picks():
    splits = split(DATA + [Example(f"{row.text}!", row.label) for row in DATA])
    reviewed = merged(splits, [Example(f"{splits.test[0].text}?", "c", origin=Origin.FIX)])
    assert (len(reviewed.test), reviewed.train) == (len(splits.test) - 2, splits.train)
    calibrated = with_calibration_rows(splits, TargetRate("frr", 0.1))
    assert without_twins(calibrated.validation, calibrated.calibration) == calibrated.validation


def test_out_of_scope_rows_are_all_held_out():
    splits = split(DATA)
    assert all(row.label for row in splits.train)
    assert len(splits.train) + len(splits.validation) + len(splits.test) == len(DATA)


def test_a_class_of_one_row_is_trained():
    rare = [Example(f"rare {number}", f"rare{number}") for number in range(30)]
    assert len(split(DATA + rare).classes) == 32


def test_given_validation_rows_and_no_test_rows_everything_is_trained():
    splits = split(DATA[:300], validation=DATA[300:])
    assert (texts_of(splits.train), splits.test) == (texts_of(DATA[:300]), [])


def test_one_class_needs_enough_texts_for_a_guard():
    rows = [row for row in DATA if row.label == "a"]
    assert split(rows).classes == ("a",)
    with pytest.raises(InputError, match="A guard needs 10"):
        split(rows[:9])


def test_untrained_labels_and_shared_texts_are_reported():
    found = list(faults_of_splits(split(DATA[:300], validation=[*DATA[297:], Example("new", "c")])))
    assert "count as out of scope: 'c'" in found[0]
    assert found[1].endswith(": 3.")


def test_test_rows_that_also_pick_the_model_are_reported():
    fault, *_ = faults_of_splits(split(DATA[:300], validation=DATA[300:], test=DATA[-7:]))
    assert fault == "Texts that are both test and validation rows flatter the figures: 7."


def test_validation_rows_with_too_few_out_of_scope_rows_take_those_of_data():
    assert len(split(DATA[:300], validation=DATA[300:303]).validation) == 103


def test_out_of_scope_training_rows_count_as_seen_and_can_calibrate():
    outside = [Example(f"elsewhere {n}", None) for n in range(66)]
    splits = split(DATA[:100] + outside[6:], DATA[100:200] + outside[:6], test=outside[-3:])
    assert "both test and training rows flatter the figures: 3" in next(faults_of_splits(splits))
    assert len(with_calibration_rows(splits, TargetRate("far", 0.02)).calibration) >= 49

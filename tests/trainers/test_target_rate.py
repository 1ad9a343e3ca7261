import numpy as np
import pytest

from oos_trainers import InputError
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.label_sets import OOS
from tests.samples import labelled


def scored(scores, label):
    return labelled(np.full(len(scores), label), scores)


@pytest.mark.parametrize(("rate", "label"), [("frr", 0), ("far", OOS)])
@pytest.mark.parametrize(("rows", "errors"), [(19, 1), (38, 1), (39, 2), (100, 5)])
def test_of_exchangeable_rows_just_the_promised_share_is_wrong(rate, label, rows, errors):
    """Each row in turn is the new text, and the others calibrate."""
    scores, wrong = np.random.default_rng(rows).normal(size=rows + 1), 0
    for row, score in enumerate(scores):
        threshold = TargetRate(rate, 0.05).threshold(scored(np.delete(scores, row), label))
        wrong += (score > threshold) == (rate == "frr")
    assert wrong == errors <= 0.05 * (rows + 1)


def test_equal_scores_keep_the_promise():
    assert TargetRate("far", 0.5).threshold(scored(np.zeros(9), OOS)) < 0
    assert TargetRate("frr", 0.5).threshold(scored(np.zeros(9), 0)) >= 0


def test_too_few_rows_are_told_how_many_are_needed():
    with pytest.raises(InputError, match=r"needs 19 in-scope rows.* 18 can"):
        TargetRate("frr", 0.05).threshold(scored(np.arange(18.0), 0))

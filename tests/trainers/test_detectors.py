import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import weibull_min
from sklearn.ensemble import IsolationForest

from oos_trainers.detectors.forest_voter import TREES, Forest
from oos_trainers.detectors.open_ensemble import OpenEnsemble
from oos_trainers.detectors.openmax import OpenMax
from oos_trainers.detectors.weibull import Weibull
from oos_trainers.heads.base import Activations
from tests.samples import ROOT

LIBMR = ROOT.parent / "shared" / "reference" / "libmr_fit_high.json"
RNG = np.random.default_rng(0)


def activations(vectors):
    return Activations(*[np.asarray(vectors, dtype=np.float32)] * 2)


def ensemble(vectors, labels):
    return OpenEnsemble.fit(
        activations(vectors), labels, layer="outputs", k=3, tail_size=20, seed=0
    )


def openmax(vectors, labels):
    return OpenMax.fit(vectors, labels, tail_size=20, alpha=10)


def test_the_weibull_fit_is_scipys_on_the_shifted_tail():
    distances = RNG.gamma(4, size=200)
    tail = np.sort(distances)[-20:]
    shape, _, scale = weibull_min.fit(tail - tail[0] + 1, floc=0)
    points = np.linspace(0, 15, 30)
    expected = weibull_min.cdf(points - tail[0] + 1, shape, scale=scale)
    assert Weibull.fit(distances, 20).outlier_probability(points) == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.skipif(not LIBMR.exists(), reason="libMR's answers are not part of the project")
def test_the_weibull_fit_meets_libmr():
    for case in json.loads(LIBMR.read_bytes()):
        weibull = Weibull.fit(np.array(case["distances"]), case["tail_size"])
        found = weibull.outlier_probability(np.array(case["probes"]))
        assert found == pytest.approx(case["outlier_probability"], abs=1e-6), case["name"]


@pytest.mark.parametrize("distances", [[2.0] * 30, [2.0], 2 + np.arange(30) * 1e-5])
def test_a_tail_with_no_spread_is_a_step(distances):
    below, above = Weibull.fit(np.array(distances), 20).outlier_probability(np.array([1.9, 2.3]))
    assert below < 0.01
    assert above > 0.99


def test_a_stored_forest_orders_rows_as_scikit_learn_does():
    rows, probes = RNG.normal(size=(100, 5)), RNG.normal(size=(200, 5)) * 2
    theirs = IsolationForest(n_estimators=TREES, random_state=0).fit(rows).score_samples(probes)
    assert np.corrcoef(Forest.fit(rows, seed=0)(probes), -np.log2(-theirs))[0, 1] > 0.999


def test_openmax_revises_logits_by_rank():
    step = Weibull(least=-5.0, scale=1.0, shape=50.0)  # Calls every text an outlier.
    scores = OpenMax(np.eye(3), (step,) * 3, alpha=2)(activations([[4, 2, 1]]))
    assert scores.oos == pytest.approx(1 - softmax([0, 1, 1, 5])[1])


def test_the_ensembles_score_is_positive_just_when_most_voters_say_unknown():
    labels = np.arange(90) % 3
    detector = ensemble(5 * np.eye(3)[labels] + RNG.normal(size=(90, 3)), labels)
    probes = RNG.normal(size=(300, 3)) * 3 + 1
    unknown = sum(voter(probes.astype(np.float32)).margin > 0 for voter in detector.voters)
    assert set(unknown) == {0, 1, 2, 3}
    assert np.array_equal(detector(activations(probes)).oos > 0, unknown >= 2)


def test_the_label_is_the_majoritys_and_eucos_breaks_ties():
    labels = np.arange(90) % 3
    detector = ensemble(np.eye(3)[labels] + RNG.normal(size=(90, 3)), labels)
    probes = activations(RNG.normal(size=(300, 3)))
    eucos, second, third = (
        replace(detector, voters=(voter,))(probes).classes.argmax(1) for voter in detector.voters
    )
    assert ((eucos != second) & (second != third) & (eucos != third)).any()
    expected = np.where(second == third, second, eucos)
    assert np.array_equal(detector(probes).classes.argmax(1), expected)


NOISE = RNG.normal(0, 0.3, (60, 3))
THIRDS = np.arange(60) % 3
AWKWARD = {
    "singular covariance": (5 * np.eye(3)[THIRDS] + NOISE[:, :1], THIRDS),
    "fewer rows than k and the tail": (5 * np.eye(3)[[0, 0, 1, 2]] + NOISE[:4], [0, 0, 1, 2]),
    "constant tails": (5 * np.eye(3)[THIRDS], THIRDS),
    "a class that is never right": (5 * np.eye(3)[THIRDS % 2] + NOISE, THIRDS),
}


@pytest.mark.parametrize("fit", [ensemble, openmax])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_classes_get_finite_sensible_scores(fit, case):
    vectors, labels = AWKWARD[case]
    scores = fit(vectors, np.array(labels))(activations([vectors[0], [3, 3, 3], [0, 0, 0]]))
    assert np.isfinite(scores.oos).all()
    assert np.isfinite(scores.classes).all()
    assert scores.oos[0] < scores.oos[1]

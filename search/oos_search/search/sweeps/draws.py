"""The second paper's protocol: draw some classes, train on a share of them, and test on all."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from oos_search.search.sweeps.grid import recommendation
from oos_search.tuning.trial import Proposal, Step, TrialRecord
from oos_trainers.calibration.threshold import threshold_rejecting
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.base import Detector
from oos_trainers.errors import InputError
from oos_trainers.heads.base import Activations
from oos_trainers.methods.open_set import HEADS
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class Draw:
    """One random choice of known and unknown classes. The unknown ones appear only in `test`."""

    problem: Problem
    test: Rows
    frr: float

    @classmethod
    def of(cls, whole: Problem, test: Rows, proposal: Proposal, frr: float) -> "Draw":
        order = np.random.default_rng(proposal.seed).permutation(whole.n_classes)
        drawn, known = order[: proposal.params["classes"]], order[: proposal.params["known"]]
        test = test[np.isin(test.labels, drawn) | test.is_oos].with_known_classes(np.sort(known))
        in_scope = replace(
            whole, validation=whole.validation[~whole.validation.is_oos], negatives=None
        )
        return cls(in_scope.with_known_classes(np.sort(known)), test, frr)

    def train(self, head: str, seed: int) -> "TrainedHead":
        *_, classifier = HEADS[head]().fit(self.problem, seed)
        sides = (self.problem.train, self.problem.validation, self.test)
        return TrainedHead(
            self, classifier, *(classifier.activations(rows.inputs) for rows in sides)
        )

    def step(
        self,
        classifier: Classifier,
        validation: LabelledScores,
        test: LabelledScores,
        vote: bool = False,
    ) -> Step:
        """Measure a detector on the test rows.

        With `vote`, the ensemble's own vote replaces the threshold for `frr`. If no test row is
        unknown, nothing is rejected.
        """
        threshold = 0.0 if vote else threshold_rejecting(validation.oos_score, self.frr)
        metrics = test.rates(threshold if test.is_oos.any() else math.inf).rates()
        loss = float(validation.mislabelled.mean())
        return Step(metrics | {"loss": loss}, self.problem.classes, classifier.codes)


@dataclass(frozen=True)
class TrainedHead:
    """A head with its activations on a draw's rows, on which many detectors can be tried."""

    draw: Draw
    classifier: Classifier
    train: Activations
    validation: Activations
    test: Activations

    def step(self, detector: Detector, vote: bool = False) -> Step:
        validation = detector(self.validation).against(self.draw.problem.validation.labels)
        test = detector(self.test).against(self.draw.test.labels)
        return self.draw.step(self.classifier, validation, test, vote)


def known_classes(classes: int, percent: int) -> int:
    """The number of known classes: rounded down, as in the paper, but at least two."""
    if percent > 100 or classes < 2:
        raise InputError(
            f"Cannot know {percent} % of {classes} classes. Mend --known or --classes."
        )
    return max(2, classes * percent // 100)


def summarise_draws(rows: Sequence[dict[str, object]], settings: Sequence[str]) -> pd.DataFrame:
    """The mean and standard deviation of each metric, for each combination of the settings."""
    metrics = ["macro_f1", "pooled_f1", "eer"]
    groups = pd.DataFrame(rows, columns=[*settings, *metrics]).groupby(list(settings), sort=False)
    table = groups[metrics].agg(["mean", "std"])
    table.columns = pd.Index(f"{metric}_{kind}" for metric in metrics for kind in ("mean", "std"))
    return table.assign(draws=groups.size()).reset_index()


def recommend(rows: Sequence[dict[str, object]], names: Sequence[str]) -> str:
    """Name the choice with the best macro-F1. Rivals are paired by draw, in a t-test at 5 %."""
    table = pd.DataFrame(rows)
    choices = [", ".join(f"{name.replace('_', ' ')} {row[name]}" for name in names) for row in rows]
    by_draw = table.assign(choice=choices).pivot_table("macro_f1", "draw", "choice")
    best, *others = by_draw.mean().sort_values(ascending=False, kind="stable").index
    gaps = by_draw[others].rsub(by_draw[best], axis=0)
    is_worse = gaps.mean() > gaps.sem() * float(stdtrit(len(gaps) - 1, 0.975))
    return recommendation(best, "macro-F1", by_draw[best].mean(), list(gaps.columns[~is_worse]))


def with_settings(
    records: Sequence[TrialRecord], settings: Sequence[dict[str, object]]
) -> Iterator[dict[str, object]]:
    """A row for each step of each trial. A trial's steps go through `settings` in order."""
    for record in records:
        for setting, metrics in zip(settings, record.history, strict=True):
            yield {"draw": record.proposal.seed, **record.proposal.params, **setting, **metrics}

"""Measures the effect of the Weibull models' tail size, distance and number of medoids."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from oos_search.results.schema import SweepResult
from oos_search.settings.sweeps import TailSizeSettings
from oos_search.sweeps.draws import Draw, known_classes, summarise_draws, with_settings
from oos_search.sweeps.grid import require_test_rows, run_grid, write_results
from oos_search.tuning.context import SearchContext
from oos_search.tuning.trial import Proposal, Step
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.medoid_voter import MedoidVoter
from oos_trainers.detectors.open_ensemble import OpenEnsemble
from oos_trainers.methods.detector_method import HEADS
from oos_trainers.model_selection.splits import Splits
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class TailSizes:
    """Runs one draw per trial: trains one head, and reports a step for each detector setting."""

    problem: Problem
    test: Rows
    settings: TailSizeSettings

    def steps(self, proposal: Proposal) -> Iterator[Step]:
        draw = Draw.of(self.problem, self.test, proposal, self.settings.frr)
        head = draw.train(self.settings.head, proposal.seed)
        classes = head.train.by_class("outputs", draw.problem.train.labels)
        for distance, k in product(self.settings.distance, self.settings.k):
            voter = MedoidVoter.fit(classes, distance, k=k, tail_size=1, seed=proposal.seed)
            for tail_size in self.settings.tail_size:
                yield head.step(OpenEnsemble("outputs", (voter.with_tail_size(tail_size),)))


def sweep_tail_size(
    settings: TailSizeSettings, splits: Splits, context: SearchContext
) -> SweepResult:
    require_test_rows(splits)
    classes = len(splits.classes)
    params = {"classes": classes, "known": known_classes(classes, settings.known)}
    proposals = [Proposal(n, "tail-size", params, settings.seed + n) for n in range(settings.draws)]
    names = ("distance", "k", "tail_size")
    grid = product(settings.distance, settings.k, settings.tail_size)
    problem, test = context.sweep_rows(splits, [HEADS[settings.head].name])
    task = TailSizes(problem, test, settings)
    records = run_grid(context, proposals, task)
    rows = with_settings(records, [dict(zip(names, values, strict=True)) for values in grid])
    return write_results(context, summarise_draws(list(rows), names), settings.kind)

"""Measures detectors as more and more of the classes are unknown."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from oos_search.results.schema import SweepResult
from oos_search.settings.sweeps import DETECTORS, OpennessSettings
from oos_search.sweeps.draws import Draw, known_classes, summarise_draws, with_settings
from oos_search.sweeps.grid import require_test_rows, run_grid, write_results
from oos_search.tuning.context import SearchContext
from oos_search.tuning.trial import Proposal, Step
from oos_trainers.core.rows import Rows
from oos_trainers.errors import InputError
from oos_trainers.methods.detector_method import HEADS
from oos_trainers.methods.open_ensemble import OpenEnsembleMethod
from oos_trainers.methods.openmax import OpenMaxMethod
from oos_trainers.methods.table import METHODS
from oos_trainers.model_selection.splits import Splits
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class Openness:
    """Runs one draw per trial. The steps are `DETECTORS` on one head, then the other methods."""

    problem: Problem
    test: Rows
    settings: OpennessSettings

    def steps(self, proposal: Proposal) -> Iterator[Step]:
        draw, seed = Draw.of(self.problem, self.test, proposal, self.settings.frr), proposal.seed
        head, labels = draw.train(self.settings.head, seed), draw.problem.train.labels
        ensemble = OpenEnsembleMethod().detector(head.train, labels, seed)
        yield head.step(head.classifier.detector)
        yield head.step(OpenMaxMethod().detector(head.train, labels, seed))
        yield from (head.step(replace(ensemble, voters=(voter,))) for voter in ensemble.voters)
        yield head.step(ensemble)
        yield head.step(ensemble, vote=True)
        for name in self.settings.method:
            *_, other = METHODS[name]().candidates(draw.problem, seed)
            yield draw.step(other.classifier, other.validation, other.classifier.score(draw.test))


def openness(known: int, classes: int) -> float:
    """Scheirer's openness, for a model whose target classes are its training classes."""
    return 1 - math.sqrt(2 * known / (known + classes))


def sweep_openness(
    settings: OpennessSettings, splits: Splits, context: SearchContext
) -> SweepResult:
    require_test_rows(splits)
    proposals = _proposals(settings, len(splits.classes))
    problem, test = context.sweep_rows(splits, [HEADS[settings.head].name, *settings.method])
    task = Openness(problem, test, settings)
    records = run_grid(context, proposals, task)
    rows = with_settings(records, [{"detector": d} for d in (*DETECTORS, *settings.method)])
    table = summarise_draws(list(rows), ("classes", "known", "openness", "detector"))
    return write_results(context, table, settings.kind)


def _proposals(settings: OpennessSettings, available: int) -> list[Proposal]:
    if max(settings.classes, default=0) > available:
        raise InputError(f"--classes: the data has only {available}. Ask for no more than that.")
    sizes = dict.fromkeys(
        (classes, known_classes(classes, percent))
        for classes, percent in product(settings.classes or [available], settings.known)
    )
    grid = product(sizes, range(settings.draws))
    return [
        Proposal(
            number,
            "openness",
            {"classes": classes, "known": known, "openness": openness(known, classes)},
            settings.seed + draw,
        )
        for number, ((classes, known), draw) in enumerate(grid)
    ]

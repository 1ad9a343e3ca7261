"""The second paper's studies: the Weibull models' settings, and detectors as openness grows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from oos_search.results import SweepResult
from oos_search.search.context import SearchContext
from oos_search.search.sweeps.draws import (
    Draw,
    known_classes,
    recommend,
    summarise_draws,
    with_settings,
)
from oos_search.search.sweeps.grid import require_test_rows, run_grid, write_results
from oos_search.settings.sweeps import DETECTORS, OpennessSettings, TailSizeSettings
from oos_search.tuning.trial import Proposal, Step
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.medoid_voter import MedoidVoter
from oos_trainers.detectors.open_ensemble import OpenEnsemble
from oos_trainers.errors import InputError
from oos_trainers.methods.open_set import HEADS, OpenEnsembleMethod, OpenMaxMethod
from oos_trainers.methods.table import METHODS
from oos_trainers.model_selection.openness import openness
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
    proposals = [
        Proposal(
            n, "tail-size", params, settings.seed + n, uses_gpu=HEADS[settings.head]().uses_gpu
        )
        for n in range(settings.draws)
    ]
    names = ("distance", "k", "tail_size")
    grid = product(settings.distance, settings.k, settings.tail_size)
    problem, test = context.sweep_rows(splits, [HEADS[settings.head].name])
    task = TailSizes(problem, test, settings)
    records = run_grid(context, proposals, task)
    rows = list(with_settings(records, [dict(zip(names, each, strict=True)) for each in grid]))
    table = summarise_draws(rows, names)
    return write_results(context, table, settings.kind, recommend(rows, names))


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
            *_, other = METHODS[name]().fit(draw.problem, seed)
            yield draw.step(other, other.score(draw.problem.validation), other.score(draw.test))


def sweep_openness(
    settings: OpennessSettings, splits: Splits, context: SearchContext
) -> SweepResult:
    require_test_rows(splits)
    has_oos_rows = any(row.label not in splits.classes for row in splits.test)
    proposals = _proposals(settings, len(splits.classes), has_oos_rows)
    problem, test = context.sweep_rows(splits, [HEADS[settings.head].name, *settings.method])
    task = Openness(problem, test, settings)
    records = run_grid(context, proposals, task)
    rows = list(with_settings(records, [{"detector": d} for d in (*DETECTORS, *settings.method)]))
    table = summarise_draws(rows, ("classes", "known", "openness", "detector"))
    return write_results(context, table, settings.kind, recommend(rows, ["detector"]))


def _proposals(settings: OpennessSettings, available: int, has_oos_rows: bool) -> list[Proposal]:
    if max(settings.classes, default=0) > available:
        raise InputError(f"--classes: the data has only {available}. Ask for no more than that.")
    sizes = dict.fromkeys(
        (classes, known_classes(classes, percent))
        for classes, percent in product(settings.classes or [available], settings.known)
    )
    methods = HEADS[settings.head], *(METHODS[name] for name in settings.method)
    grid = product(sizes, range(settings.draws))
    return [
        Proposal(
            number,
            "openness",
            {
                "classes": classes,
                "known": known,
                "openness": openness(known, classes, has_oos_rows),
            },
            settings.seed + draw,
            uses_gpu=any(method().uses_gpu for method in methods),
        )
        for number, ((classes, known), draw) in enumerate(grid)
    ]

"""The flow of a search, in one direction:

read -> split -> embed -> screen -> trials -> pick -> threshold -> test -> register -> promote
"""

from typing import Final

from oos_search import stored
from oos_search.bench import Bench, open_bench
from oos_search.calibration import Calibration
from oos_search.data.faults import faults, some
from oos_search.data.splits import Splits
from oos_search.errors import SearchFailedError
from oos_search.finalist import Finalist, finalist
from oos_search.progress import Progress
from oos_search.promotion import challenge
from oos_search.result import (
    Baseline,
    Figures,
    RankedTrial,
    RegisteredModel,
    SearchResult,
    TrialCounts,
)
from oos_search.screening import screen_encodings
from oos_search.settings import SearchSettings
from oos_search.tracking.registry import Registry
from oos_search.trials.sampling import Sampling
from oos_search.trials.training import Training
from oos_search.trials.trial import TrialRecord
from oos_trainers.intervals import lead
from oos_trainers.metrics import Scored
from oos_trainers.model import Model
from oos_trainers.objective import Objective
from oos_trainers.problem import Problem
from oos_trainers.rows import Rows
from oos_trainers.stand_ins import needs_stand_ins, rehearsal

LEADERBOARD: Final = 5


def run_search(settings: SearchSettings, splits: Splits, progress: Progress) -> SearchResult:
    for fault in faults(splits):
        progress.warn(fault)
    with open_bench(settings, progress) as bench:
        problem = bench.problem(splits, settings.methods)
        work = _training(problem, settings, progress)
        stand_ins = sorted(set(problem.classes) - set(work.problem.classes))

        progress.stage("Screening encodings")
        screened = screen_encodings(work, settings, bench.folder.artifacts)

        plan = Sampling(settings, screened)
        bench.run_trials(plan, work, expected=settings.most_trials, seconds=settings.most_seconds)
        ranked = bench.journal.ranked(settings.methods)
        if not ranked:
            raise SearchFailedError(f"Every trial failed. See {bench.folder.log}.")

        progress.stage("Finishing the winner")
        winner = finalist(ranked[0], bench.journal, problem, rehearsed=bool(stand_ins))
        record = bench.journal.baseline()
        baseline = finalist(record, bench.journal, problem, bool(stand_ins)) if record else None

        # The model is final. Only now do the test rows come in.
        progress.stage("Measuring the winner")
        test = bench.rows(splits.test, splits.classes, "test") if splits.test else None
        on_test = winner.classifier.score(test) if test else None
        result = SearchResult(
            search=bench.folder.id,
            state="finished",
            objective=settings.objective,
            run_id=bench.runs.parent_id,
            trials=TrialCounts(**bench.journal.counts()),
            encodings_screened=len(screened),
            stand_in_classes=stand_ins,
            best=_ranked(bench, winner.record),
            leaderboard=[_ranked(bench, record) for record in ranked[:LEADERBOARD]],
            baseline=_beside(bench, baseline, winner, test, on_test, settings.objective),
            validation=Figures.of(winner.judged, winner.record.metrics["threshold"]),
            test=Figures.of(on_test, winner.fitted.threshold) if on_test else None,
            warnings=progress.warnings,
        )
        bench.runs.log_metrics(result.metrics())

        progress.stage("Registering the model")
        result.model = _register(bench, Model(bench.embedders, winner.fitted), splits, settings)
        stored.write(bench.folder.result, result)
    return result


def _training(problem: Problem, settings: SearchSettings, progress: Progress) -> Training:
    if not needs_stand_ins(problem.validation):
        return Training(problem)
    smaller = rehearsal(problem, settings.seed)
    held_out = some(name for name in problem.classes if name not in smaller.problem.classes)
    progress.warn(
        f"There are too few out-of-scope rows to rank trials by, so whole classes stand in for "
        f"them: {held_out}. The winner is then fitted on all classes."
    )
    return Training(smaller.problem, stand_ins=smaller.stand_ins)


def _ranked(bench: Bench, record: TrialRecord) -> RankedTrial:
    proposal = record.proposal
    return RankedTrial(
        trial=proposal.number,
        method=proposal.method,
        params=proposal.params,
        run_id=bench.runs.run_ids[proposal.number],
        metrics=record.metrics,
    )


def _beside(
    bench: Bench,
    baseline: Finalist | None,
    winner: Finalist,
    test: Rows | None,
    winner_on_test: Scored | None,
    objective: Objective,
) -> Baseline | None:
    if baseline is None:
        return None
    on_test = baseline.classifier.score(test) if test else None
    if on_test and winner_on_test and on_test.has_both_kinds:
        winner_lead = lead(winner_on_test, on_test, objective)
    else:
        winner_lead = lead(winner.judged, baseline.judged, objective)
    return Baseline(
        **dict(_ranked(bench, baseline.record)),
        test=Figures.of(on_test, baseline.fitted.threshold) if on_test else None,
        winner_lead=winner_lead,
    )


def _register(
    bench: Bench, model: Model, splits: Splits, settings: SearchSettings
) -> RegisteredModel:
    registry = Registry(bench.store)
    calibration = Calibration(settings.objective, splits.validation)
    version = registry.register(model, calibration, settings.model_name, bench.runs.parent_id)
    verdict = challenge(registry, version, calibration)
    return RegisteredModel(
        name=version.name,
        version=version.number,
        promoted=verdict.promoted,
        reason=verdict.reason,
        threshold=model.threshold,
        path=registry.folder(version),
    )

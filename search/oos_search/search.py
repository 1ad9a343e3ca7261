"""The flow of a search, in one direction:

read -> split -> embed -> screen -> trials -> pick -> threshold -> test -> register -> promote
"""

from typing import Final

from oos_search import stored
from oos_search.bench import Bench, open_bench
from oos_search.data.faults import faults
from oos_search.data.splits import Splits
from oos_search.errors import SearchFailedError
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
from oos_search.trials.training import Training, as_metrics
from oos_search.trials.trial import TrialRecord
from oos_trainers.intervals import lead
from oos_trainers.metrics import Scored
from oos_trainers.model import Fitted, Model
from oos_trainers.problem import Problem
from oos_trainers.rows import Rows
from oos_trainers.text import digests

LEADERBOARD: Final = 5


def run_search(settings: SearchSettings, splits: Splits, progress: Progress) -> SearchResult:
    for fault in faults(splits):
        progress.warn(fault)
    with open_bench(settings, progress) as bench:
        problem = bench.problem(splits)

        progress.stage("Screening encodings")
        screened = screen_encodings(problem, settings, bench.folder.artifacts)

        plan = Sampling(settings, screened)
        bench.run_trials(
            plan, Training(problem), expected=settings.most_trials, seconds=settings.most_seconds
        )
        ranked = bench.journal.ranked(settings.methods)
        if not ranked:
            raise SearchFailedError(f"Every trial failed. See {bench.folder.log}.")

        winner = bench.journal.candidate(ranked[0])
        classifier, on_validation = winner.classifier, winner.validation
        threshold = problem.objective.threshold(on_validation.curve)
        fitted = Fitted(
            splits.classes,
            classifier,
            threshold,
            trained_on=digests(problem.train.inputs.texts),
            validated_on=digests(problem.validation.inputs.texts),
            validation_scores=on_validation.oos_score,
        )

        # The model is final. Only now do the test rows come in.
        progress.stage("Measuring the winner")
        test = bench.rows(splits.test, splits.classes) if splits.test else None
        on_test = classifier.score(test) if test else None
        for side, scored in (("validation", on_validation), ("test", on_test)):
            if scored:
                bench.runs.log_metrics(as_metrics(scored.rates(threshold), f"{side}_"))

        progress.stage("Registering the model")
        result = SearchResult(
            search=bench.folder.id,
            state="finished",
            objective=settings.objective,
            run_id=bench.runs.parent_id,
            trials=TrialCounts(**bench.journal.counts()),
            encodings_screened=len(screened),
            best=_ranked(bench, ranked[0]),
            leaderboard=[_ranked(bench, record) for record in ranked[:LEADERBOARD]],
            baseline=_baseline(bench, problem, test, on_test or on_validation),
            validation=Figures.of(on_validation, threshold),
            test=Figures.of(on_test, threshold) if on_test else None,
            model=_register(bench, Model(bench.embedders, fitted), splits, settings),
            warnings=progress.warnings,
        )
        stored.write(bench.folder.result, result)
    return result


def _ranked(bench: Bench, record: TrialRecord) -> RankedTrial:
    proposal = record.proposal
    return RankedTrial(
        trial=proposal.number,
        method=proposal.method,
        params=proposal.params,
        run_id=bench.runs.run_ids[proposal.number],
        metrics=record.metrics,
    )


def _baseline(bench: Bench, problem: Problem, test: Rows | None, winner: Scored) -> Baseline | None:
    """The baseline on the rows that `winner` scored: the test rows, if there are any."""
    record = next(record for record in bench.journal.records if record.proposal.is_baseline)
    if record.state == "failed":
        return None
    baseline = bench.journal.candidate(record)
    scored = baseline.classifier.score(test) if test else baseline.validation
    return Baseline(
        **dict(_ranked(bench, record)),
        test=Figures.of(scored, record.metrics["threshold"]) if test else None,
        winner_lead=lead(winner, scored, problem.objective) if scored.has_both_kinds else None,
    )


def _register(
    bench: Bench, model: Model, splits: Splits, settings: SearchSettings
) -> RegisteredModel:
    registry = Registry(bench.store)
    version = registry.register(model, settings.model_name, bench.runs.parent_id)
    verdict = challenge(registry, version, splits.validation, settings.objective)
    return RegisteredModel(
        name=version.name,
        version=version.number,
        promoted=verdict.promoted,
        reason=verdict.reason,
        threshold=model.threshold,
        path=registry.folder(version),
    )

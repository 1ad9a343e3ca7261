"""The steps of a search, in order:

choose embedders -> screen -> trials -> average or pick -> set the threshold -> measure -> refit
"""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit
from typing import Final

import numpy as np

from oos_search.errors import SearchFailedError
from oos_search.process.progress import Progress
from oos_search.ray_backend.tasks import map_on_workers
from oos_search.results import Baseline, RankedTrial, Refit, SearchResult, TrialCounts
from oos_search.search.context import SearchContext
from oos_search.search.embedders import choose_embedders
from oos_search.search.screening import screen_encodings
from oos_search.search.trials import TrainingTask
from oos_search.search.winner import choose_winner, finished_trial, optimism_of
from oos_search.settings.search import SearchSettings
from oos_search.tuning.artifacts import add_encoding_picture, write_encoding
from oos_search.tuning.journal import Journal
from oos_search.tuning.sampling import OptunaTrials
from oos_search.tuning.trial import TrialRecord
from oos_trainers.core.component import write_component
from oos_trainers.core.optional import has_gensim
from oos_trainers.core.rows import Rows, texts_of
from oos_trainers.errors import quoted
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.intervals import lead, metrics_with_intervals
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model
from oos_trainers.model.storage import save
from oos_trainers.model_selection.ensemble import Ensemble
from oos_trainers.model_selection.evaluation import Evaluation
from oos_trainers.model_selection.final_fit import FinalFit, Winner, validation_metrics
from oos_trainers.model_selection.held_out import needs_held_out_classes
from oos_trainers.model_selection.splits import Splits

LEADERBOARD: Final = 5
SCREEN_SHARE: Final = 0.3
"""The share of the time limit that the screen may take."""
TIMED_TEXTS: Final = 9


def run_search(settings: SearchSettings, splits: Splits, context: SearchContext) -> SearchResult:
    progress, journal, folder = context.progress, context.journal, context.folder
    features, embedder_choice = choose_embedders(settings, splits, context)
    problem = context.problem(splits, settings.methods, features)
    evaluation = plain_evaluation = Evaluation.of(problem, settings.seed)
    if not embedder_choice.is_from_format_2:
        methods = [METHODS[name] for name in settings.methods]
        evaluation = Evaluation.for_methods(methods, problem, settings.seed, splits.are_alike)
    stand_ins = _stand_in_classes(evaluation, settings, splits, progress)

    if not has_gensim():
        progress.warn("gensim is not installed, so the search passes over word-graph encodings.")

    progress.stage("Screening encodings")
    started, seconds = (
        time.monotonic(),
        (settings.max_seconds or math.inf) - embedder_choice.seconds,
    )
    run = partial(map_on_workers, context.workers, seconds=SCREEN_SHARE * seconds)
    screened = screen_encodings(evaluation, settings, folder.screened, run)
    seconds -= time.monotonic() - started
    source = OptunaTrials(
        settings,
        screened,
        journal.records,
        n_embedders=len(features.embedders),
        with_portfolio=evaluation.by_unseen_classes,
    )
    task = TrainingTask(evaluation, for_baseline=plain_evaluation)
    context.run_trials(source, task, expected=settings.max_trials, seconds=seconds)
    ranked = journal.ranked(settings.methods if evaluation.by_unseen_classes else settings.method)
    if not ranked:
        raise SearchFailedError(f"Every trial failed. See `oos-search logs {folder.id}`.")

    progress.stage("Finishing the winner")
    choice = choose_winner(ranked, journal, evaluation)
    words = features.embedders[0].whole_words() if features.cleaner else None
    final_fit = FinalFit(
        problem,
        evaluation,
        words,
        settings.target_rate,
        splits.calibration,
        features.cached,
        optimism_of(choice.winner, ranked, settings.objective),
    )
    measured, operating_point = final_fit.finish(choice.winner)

    # Every choice has been made. Only now are the test rows read.
    progress.stage("Measuring the winner")
    test, shipped, refit = None, measured, None
    if splits.test:
        features.warn_of_long_texts(splits.test, "test")
        test = replace(features, cleaner=measured.cleaner).rows(splits.test, splits.classes)
    if test_scores := measured.score(test) if test else None:
        write_component(replace(test_scores, class_scores=None), folder.test_scores)
    if test_scores and "test" in splits.cut_by_hash and not settings.no_refit:
        progress.stage("Fitting the winner on every row")
        rows = features.rows(splits.test, splits.classes)
        shipped, operating_point = final_fit.with_rows(rows, choice.winner, measured)
        refit = Refit(rows=len(rows), measured_threshold=measured.threshold)

    model = Model(features.embedders, shipped)
    write_encoding(problem.classes, shipped.classifier.codes, folder.artifacts)
    add_encoding_picture(folder.artifacts)
    save(model, folder.model)
    return SearchResult(
        search=folder.id,
        state="finished",
        objective=settings.objective,
        trials=TrialCounts(**journal.counts()),
        out_of_time=len(journal.records) < (settings.max_trials or 0),
        encodings_screened=len(screened),
        stand_in_classes=list(stand_ins),
        embedders=[Path(embedder.source).name for embedder in features.embedders],
        embedder_losses=embedder_choice.losses,
        milliseconds_per_text=_milliseconds_per_text(model, texts_of(splits.validation)),
        best=_ranked(choice.records[0]),
        ensemble=[_ranked(record) for record in choice.records],
        why=choice.reason,
        leaderboard=[_ranked(record) for record in ranked[:LEADERBOARD]],
        baseline=_baseline(
            journal, replace(final_fit, evaluation=plain_evaluation), choice.winner, measured, test
        ),
        validation=validation_metrics(measured),
        test=metrics_with_intervals(test_scores, measured.threshold) if test_scores else None,
        refit=refit,
        threshold=shipped.threshold,
        operating_point=operating_point,
        warnings=progress.warnings,
    )


def _stand_in_classes(
    evaluation: Evaluation, settings: SearchSettings, splits: Splits, progress: Progress
) -> tuple[str, ...]:
    """The classes that play the part of out-of-scope rows, if the data has too few of those."""
    if rows := evaluation.held_out_rows:
        classes = evaluation.held_out_classes
        how = f"whole classes stand in for them: {quoted(classes)}"
    elif needs_held_out_classes(rows := evaluation.problem.validation):
        classes, how = splits.classes, "each class in turn is left out to stand in for them"
    else:
        return ()
    progress.warn(
        f"There are too few out-of-scope rows to rank trials by, so {how}. FAR is then an "
        "estimate. The winner is fitted on all classes."
    )
    if settings.target_rate and not splits.calibration:
        settings.target_rate.require(len(rows))
    return classes


def _milliseconds_per_text(model: Model, texts: Sequence[str]) -> float:
    """The median time that this machine takes to answer one text at a time."""
    seconds = [timeit(partial(model.predict, [text]), number=1) for text in texts[:TIMED_TEXTS]]
    return 1000 * median(seconds)


def _ranked(record: TrialRecord) -> RankedTrial:
    proposal = record.proposal
    return RankedTrial(
        trial=proposal.number,
        method=proposal.method,
        params=proposal.params,
        metrics=record.metrics,
    )


def _baseline(
    journal: Journal,
    final_fit: FinalFit,
    winner: Winner,
    measured: FittedClassifier,
    test: Rows | None,
) -> Baseline | None:
    """The softmax baseline's metrics, and the winner's lead over it on the same rows."""
    if (record := journal.baseline()) is None:
        return None
    trial, evaluation = finished_trial(record, journal), final_fit.evaluation
    baseline, _ = final_fit.finish(trial)
    on_test = baseline.score(test) if test else None
    if test and on_test and on_test.has_both_kinds:
        ahead, behind = measured.score(test), on_test
    elif evaluation.held_out_rows and isinstance(winner, Ensemble):
        ahead = evaluation.completed(winner.refit(evaluation.problem)).validation
        behind = trial.candidate.validation
    else:  # The winner may have scored training rows too. They come after the validation rows.
        behind = trial.candidate.validation
        ahead = winner.candidate.validation[np.arange(len(behind.labels))]
    return Baseline(
        **dict(_ranked(record)),
        test=metrics_with_intervals(on_test, baseline.threshold) if on_test else None,
        winner_lead=lead(ahead, behind, final_fit.problem.objective),
    )

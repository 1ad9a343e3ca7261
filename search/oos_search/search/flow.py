"""The steps of a search, in order:

embed -> screen -> trials -> pick an ensemble -> fit it -> set the threshold -> measure
"""

import math
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Final

import numpy as np

from oos_search.errors import SearchFailedError
from oos_search.process.progress import Progress
from oos_search.ray_backend.tasks import map_here, map_on_workers
from oos_search.ray_backend.workers import is_ray_job
from oos_search.results import Baseline, Refit, SearchResult, TrialCounts
from oos_search.search.context import SearchContext
from oos_search.search.costs import finalist_costs
from oos_search.search.embedders import choose_embedders
from oos_search.search.last_fits import LastFits
from oos_search.search.plan import plan_trials, screen_encodings, screen_tuning
from oos_search.search.teacher_figures import teacher_figures
from oos_search.search.trials import TrainingTask
from oos_search.search.winner import FinishedTrials, ranked_trial
from oos_search.settings.search import SearchSettings
from oos_search.tuning.artifacts import add_encoding_picture, write_encoding
from oos_trainers.calibration.live import live_rates
from oos_trainers.calibration.protection import protection_costs
from oos_trainers.calibration.threshold import threshold_with_same_frr
from oos_trainers.core.component import write_component
from oos_trainers.core.optional import has_gensim
from oos_trainers.core.origins import Origin, Use, may
from oos_trainers.core.rows import Rows, labels_of, texts_of
from oos_trainers.metrics.intervals import leads_over, metrics_with_intervals
from oos_trainers.metrics.left_out import MIN_OOS_ROWS
from oos_trainers.metrics.scores import LabelledScores, NewTopics
from oos_trainers.model.ensemble import Scale
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model
from oos_trainers.model.storage import save
from oos_trainers.model_selection.ensemble import refit
from oos_trainers.model_selection.final_fit import EnsemblePlan, FinalFit
from oos_trainers.model_selection.openness import openness_curve
from oos_trainers.model_selection.splits import Splits
from oos_trainers.training.problem import Problem

LEADERBOARD: Final = 5
SCREEN_SHARE: Final = 0.3
"""The share of `--time-budget` that the screen may take."""


def run_search(settings: SearchSettings, splits: Splits, context: SearchContext) -> SearchResult:
    progress, journal, folder = context.progress, context.journal, context.folder
    features, embedder_choice = choose_embedders(settings, splits, context)
    problem = context.problem(splits, settings.methods, features)
    _check(problem, settings, splits, progress)

    progress.stage("Screening encodings")
    seconds = (settings.time_budget or math.inf) - embedder_choice.seconds
    deadline = time.monotonic() + seconds
    mapper = partial(map_on_workers, context.workers) if is_ray_job() else map_here
    run = partial(mapper, seconds=SCREEN_SHARE * seconds)
    screened = screen_encodings(problem, settings, folder.screened, run)
    targets = screen_tuning(problem, settings, screened)

    plan = plan_trials(problem, settings, screened, journal.records, targets)
    seconds = deadline - time.monotonic()
    context.run_trials(plan, TrainingTask(problem), expected=plan.n_trials, seconds=seconds)
    trials = FinishedTrials(journal, settings.contending_methods, problem)
    if not trials.ranked:
        raise SearchFailedError(f"Every trial failed. See `oos-search logs {folder.id}`.")

    # Every choice has been made. Only now are the test rows read.
    progress.stage("Finishing the winner")
    members, problems = trials.members, [problem]
    winner = EnsemblePlan.of(list(map(trials.read, members)), problem)
    test = features.rows(splits.test, problem) if splits.test else None
    if test and may(Use.TRAIN, test.origins).all() and not settings.no_refit:
        problems.append(problem.with_training_rows(test))
    fits = LastFits.run(
        winner, problems, settings.seed, features, partial(journal.last_fit, members)
    )
    final_fit = FinalFit(problem, features.cached, splits, settings.goal)
    measured = final_fit.decide(fits.ensembles[0], winner.reader)
    measured = replace(measured, optimism=trials.optimism(measured.left_out.measured))

    progress.stage("Measuring the winner")
    measured_model, test_scores = Model(tuple(features.cached), measured), None
    if splits.test:
        features.warn_of_long_texts(splits.test, "test")
        test_scores = measured_model.score(texts_of(splits.test), labels_of(splits.test))
        write_component(test_scores, folder.test_scores)

    shipped, last_fit = measured, None
    if problems[1:]:  # It keeps the FRR on the validation rows, unless traffic sets it.
        again = replace(
            final_fit, problem=problems[1], goal=replace(final_fit.goal, earlier=measured)
        )
        shipped = replace(
            again.decide(fits.ensembles[1], winner.reader), optimism=measured.optimism
        )
        last_fit = Refit(rows=len(splits.test), measured_threshold=measured.threshold)

    model = Model(features.embedders, shipped)
    write_encoding(problem.classes, shipped.ensemble.members[0].codes, folder.artifacts)
    add_encoding_picture(folder.artifacts)
    save(model, folder.model)
    costs = finalist_costs(trials, model, texts_of(splits.validation))
    return SearchResult(
        search=folder.id,
        state="finished",
        objective=settings.objective,
        trials=TrialCounts(**journal.counts()),
        out_of_time=len(journal.records) < (plan.n_trials or 0),
        encodings_screened=len(screened),
        stand_in_classes=list(problem.classes) if measured.left_out.lacks_oos_rows else [],
        embedders=[Path(embedder.source).name for embedder in features.embedders],
        embedder_losses=embedder_choice.losses,
        milliseconds_per_text=next(each.milliseconds for each in costs if each.ships),
        finalists=costs,
        best=ranked_trial(members[0]),
        ensemble=list(map(ranked_trial, members)),
        why=trials.reason,
        leaderboard=list(map(ranked_trial, trials.ranked[:LEADERBOARD])),
        comparisons=trials.comparisons(),
        screened_targets=targets,
        tuning_targets=trials.tuning_targets(),
        seconds_saved=0 if settings.time_budget else trials.seconds_saved(),
        baseline=_baseline(trials, problem, measured, test, test_scores),
        validation=measured.validation_metrics(),
        test=measured.decision.metrics(test_scores) if test_scores else None,
        live=live_rates(shipped),
        new_topics=_new_topics(measured),
        openness=openness_curve(measured, fits.draws),
        refit=last_fit,
        threshold=shipped.threshold,
        operating_point=shipped.decision.operating_point,
        precision_point=shipped.decision.precision_point,
        teacher=teacher_figures(measured_model, splits),
        protected=protection_costs(shipped),
        warnings=progress.warnings,
    )


def _check(problem: Problem, settings: SearchSettings, splits: Splits, progress: Progress) -> None:
    if (problem.validation.origins == Origin.STAND_IN).any():
        progress.warn(
            "Written rows validate, as there are too few of your own. They flatter the model."
        )
    if not has_gensim():
        progress.warn("gensim is not installed, so the search passes over word-graph encodings.")
    is_oos = problem.validation.is_oos[problem.counts_in_rates]
    if is_oos.sum() < MIN_OOS_ROWS and not settings.data_is_traffic:
        progress.warn(
            "The data has too few out-of-scope rows, so each class is left out once to stand in "
            "for them. The validation FAR is then an estimate."
        )
        if settings.target_rate and not (splits.calibration or splits.has_live_estimate):
            settings.target_rate.require(int(np.sum(~is_oos)))


def _new_topics(fitted: FittedClassifier) -> NewTopics:
    rates = fitted.left_out.with_unseen_classes.rates(fitted.threshold).rates()
    return NewTopics(eer=rates["eer"], far=rates["far"])


def _baseline(
    trials: FinishedTrials,
    problem: Problem,
    winner: FittedClassifier,
    test: Rows | None,
    winner_on_test: LabelledScores | None,
) -> Baseline | None:
    """The plain softmax network at the winner's FRR, and the winner's lead on the same rows."""
    if not (records := trials.with_role("baseline")):
        return None
    trial, metrics = trials.read(records[0]), None
    ahead, behind = winner.left_out.measured, trial.scores.measured
    if test and winner_on_test:
        scores = refit([trial.recipe], [Scale()], problem).classifier(test.inputs)
        on_test = scores.of_users_classes(winner.classes).against(
            problem.as_labelled(test).label_sets
        )
        on_test = on_test.with_classes_from(trial.scores.label_cut)
        threshold = threshold_with_same_frr(behind, ahead, winner.threshold)
        metrics = metrics_with_intervals(on_test, threshold)
        if on_test.has_both_kinds:
            ahead, behind = winner_on_test, on_test
    [winner_lead] = leads_over(behind, [ahead], problem.objective)
    return Baseline(**dict(ranked_trial(records[0])), test=metrics, winner_lead=winner_lead)

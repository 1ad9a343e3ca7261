"""The steps of a search, in order:

embed -> screen -> trials -> pick on validation -> set the threshold -> measure on test
"""

from typing import Final

from oos_search.errors import SearchFailedError
from oos_search.results.schema import Baseline, RankedTrial, SearchResult, TrialCounts
from oos_search.searches.screening import screen_encodings
from oos_search.settings.search import SearchSettings
from oos_search.tuning.artifacts import write_encoding
from oos_search.tuning.context import SearchContext
from oos_search.tuning.journal import Journal
from oos_search.tuning.sampling import OptunaTrials
from oos_search.tuning.training import TrainingTask
from oos_search.tuning.trial import TrialRecord
from oos_trainers.core.rows import Rows
from oos_trainers.errors import quoted
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.intervals import lead, metrics_with_intervals
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.model import Model
from oos_trainers.model.storage import save
from oos_trainers.model_selection.evaluation import Evaluation
from oos_trainers.model_selection.final_fit import FinalFit, ranking_scores, validation_metrics
from oos_trainers.model_selection.picking import pick_winner
from oos_trainers.model_selection.splits import Splits
from oos_trainers.model_selection.trial import FinishedTrial

LEADERBOARD: Final = 5


def run_search(settings: SearchSettings, splits: Splits, context: SearchContext) -> SearchResult:
    progress, journal, target_rate = context.progress, context.journal, settings.target_rate
    problem = context.problem(splits, settings.methods)
    evaluation = Evaluation.of(problem, settings.seed)
    if evaluation.held_out_rows:
        progress.warn(
            "There are too few out-of-scope rows to rank trials by, so whole classes stand in for "
            f"them: {quoted(evaluation.held_out_classes)}. FAR is then an estimate. "
            "The winner is fitted on all classes."
        )
        if target_rate and not splits.calibration:
            target_rate.require(len(evaluation.held_out_rows))

    progress.stage("Screening encodings")
    screened = screen_encodings(evaluation, settings, context.folder.screened)

    source, task = OptunaTrials(settings, screened, journal.records), TrainingTask(evaluation)
    context.run_trials(source, task, expected=settings.max_trials, seconds=settings.max_seconds)
    ranked = journal.ranked(settings.method)
    if not ranked:
        raise SearchFailedError(f"Every trial failed. See `oos-search logs {context.folder.id}`.")

    progress.stage("Finishing the winner")
    contenders = [r for r in ranked if r is ranked[0] or r.proposal.is_default]
    winner = pick_winner([_finished(r, journal) for r in contenders], len(ranked), evaluation)
    reserved = splits.calibration
    calibration = context.rows(reserved, splits.classes, "calibration") if reserved else None
    final_fit = FinalFit(problem, evaluation, target_rate, calibration)
    fitted, operating_point = final_fit.finish(winner.trials[0])

    # The model is final. Only now are the test rows read.
    progress.stage("Measuring the winner")
    test = context.rows(splits.test, splits.classes, "test") if splits.test else None
    write_encoding(problem.classes, fitted.classifier.codes, context.folder.artifacts)
    save(Model(context.embedders, fitted), context.folder.model)
    return SearchResult(
        search=context.folder.id,
        state="finished",
        objective=settings.objective,
        trials=TrialCounts(**journal.counts()),
        encodings_screened=len(screened),
        stand_in_classes=list(evaluation.held_out_classes),
        best=_ranked(next(r for r in ranked if r.proposal.number == winner.trials[0].number)),
        why=winner.reason,
        leaderboard=[_ranked(record) for record in ranked[:LEADERBOARD]],
        baseline=_baseline(journal, final_fit, fitted, test),
        validation=validation_metrics(fitted),
        test=metrics_with_intervals(fitted.score(test), fitted.threshold) if test else None,
        threshold=fitted.threshold,
        operating_point=operating_point,
        warnings=progress.warnings,
    )


def _finished(record: TrialRecord, journal: Journal) -> FinishedTrial:
    proposal, candidate = record.proposal, journal.candidate(record)
    method = METHODS[proposal.method](**proposal.params)
    return FinishedTrial(
        proposal.number, method, proposal.seed, record.best_step, candidate, proposal.is_default
    )


def _ranked(record: TrialRecord) -> RankedTrial:
    proposal = record.proposal
    return RankedTrial(
        trial=proposal.number,
        method=proposal.method,
        params=proposal.params,
        metrics=record.metrics,
    )


def _baseline(
    journal: Journal, final_fit: FinalFit, winner: FittedClassifier, test: Rows | None
) -> Baseline | None:
    """The softmax baseline's metrics, and the winner's lead over it."""
    if (record := journal.baseline()) is None:
        return None
    baseline, _ = final_fit.finish(_finished(record, journal))
    on_test = baseline.score(test) if test else None
    if test and on_test and on_test.has_both_kinds:
        winner_scores, baseline_scores = winner.score(test), on_test
    else:
        winner_scores, baseline_scores = ranking_scores(winner), ranking_scores(baseline)
    return Baseline(
        **dict(_ranked(record)),
        test=metrics_with_intervals(on_test, baseline.threshold) if on_test else None,
        winner_lead=lead(winner_scores, baseline_scores, final_fit.problem.objective),
    )

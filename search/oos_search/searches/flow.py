"""The flow of a search, in one direction:

embed -> screen -> trials -> pick on validation -> threshold -> measure on test
"""

from typing import Final

from oos_search.data.splits import Splits
from oos_search.errors import SearchFailedError
from oos_search.progress import Progress
from oos_search.result import Baseline, Figures, RankedTrial, SearchResult, TrialCounts
from oos_search.searches.finalist import Finalist, Finishing
from oos_search.searches.picking import pick
from oos_search.searches.screening import screen_encodings
from oos_search.settings.search import SearchSettings
from oos_search.trials.artifacts import write_encoding
from oos_search.trials.sampling import Sampling
from oos_search.trials.training import Training
from oos_search.trials.trial import TrialRecord
from oos_search.wording import some
from oos_search.workbench import Workbench
from oos_trainers.intervals import lead
from oos_trainers.metrics import Scored
from oos_trainers.model import Model
from oos_trainers.objective import Objective
from oos_trainers.problem import Problem
from oos_trainers.rows import Rows
from oos_trainers.stand_ins import hold_out_classes, needs_stand_ins
from oos_trainers.storage import save

LEADERBOARD: Final = 5


def run_search(settings: SearchSettings, splits: Splits, bench: Workbench) -> SearchResult:
    progress = bench.progress
    problem = bench.problem(splits, settings.methods)
    work = _training(problem, settings, progress)
    stand_ins = sorted(set(problem.classes) - set(work.problem.classes))

    if (promise := settings.promise) and work.stand_ins and not splits.calibration:
        promise.require(len(work.stand_ins))

    progress.stage("Screening encodings")
    screened = screen_encodings(work, settings, bench.folder.screened)

    plan = Sampling(settings, screened, bench.journal.records)
    bench.run_trials(plan, work, expected=settings.most_trials, seconds=settings.most_seconds)
    ranked = bench.journal.ranked(settings.method)
    if not ranked:
        raise SearchFailedError(f"Every trial failed. See `oos-search logs {bench.folder.id}`.")

    progress.stage("Finishing the winner")
    spared = splits.calibration
    calibration = bench.rows(spared, splits.classes, "calibration") if spared else None
    finishing = Finishing(bench.journal, problem, len(stand_ins), settings.promise, calibration)
    picked, why = pick(ranked, bench.journal, settings.objective, len(stand_ins))
    winner = finishing.finalist(picked)
    baseline = finishing.finalist(record) if (record := bench.journal.baseline()) else None

    # The model is final. Only now do the test rows come in.
    progress.stage("Measuring the winner")
    test = bench.rows(splits.test, splits.classes, "test") if splits.test else None
    on_test = winner.fitted.score(test) if test else None
    write_encoding(problem.classes, winner.fitted.classifier.codes, bench.folder.artifacts)
    save(Model(bench.embedders, winner.fitted), bench.folder.model)
    return SearchResult(
        search=bench.folder.id,
        state="finished",
        objective=settings.objective,
        trials=TrialCounts(**bench.journal.counts()),
        encodings_screened=len(screened),
        stand_in_classes=stand_ins,
        best=_ranked(winner.record),
        why=why,
        leaderboard=[_ranked(record) for record in ranked[:LEADERBOARD]],
        baseline=_beside(baseline, winner, test, on_test, settings.objective),
        validation=winner.validation_figures(),
        test=Figures.of(on_test, winner.fitted.threshold) if on_test else None,
        threshold=winner.fitted.threshold,
        operating_point=winner.operating_point,
        warnings=progress.warnings,
    )


def _training(problem: Problem, settings: SearchSettings, progress: Progress) -> Training:
    if not needs_stand_ins(problem.validation):
        return Training(problem)
    smaller = hold_out_classes(problem, settings.seed)
    held_out = some(name for name in problem.classes if name not in smaller.problem.classes)
    progress.warn(
        f"There are too few out-of-scope rows to rank trials by, so whole classes stand in for "
        f"them: {held_out}. FAR is then an estimate. The winner is fitted on all classes."
    )
    return Training(smaller.problem, stand_ins=smaller.stand_ins)


def _ranked(record: TrialRecord) -> RankedTrial:
    proposal = record.proposal
    return RankedTrial(
        trial=proposal.number,
        method=proposal.method,
        params=proposal.params,
        metrics=record.metrics,
    )


def _beside(
    baseline: Finalist | None,
    winner: Finalist,
    test: Rows | None,
    winner_on_test: Scored | None,
    objective: Objective,
) -> Baseline | None:
    if baseline is None:
        return None
    on_test = baseline.fitted.score(test) if test else None
    if on_test and winner_on_test and on_test.has_both_kinds:
        winner_lead = lead(winner_on_test, on_test, objective)
    else:
        winner_lead = lead(winner.judged, baseline.judged, objective)
    return Baseline(
        **dict(_ranked(baseline.record)),
        test=Figures.of(on_test, baseline.fitted.threshold) if on_test else None,
        winner_lead=winner_lead,
    )

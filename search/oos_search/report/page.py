"""Builds the report from a finished search's folder."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
import pandas as pd

from oos_search.plots.encoding import heat_map
from oos_search.plots.templates import render
from oos_search.report import charts
from oos_search.report.mistakes import Mistakes
from oos_search.results import SearchResult, Standing
from oos_search.settings.search import SearchSettings
from oos_search.tuning.artifacts import read_codes
from oos_search.tuning.journal import Journal
from oos_search.tuning.trial import TrialRecord
from oos_search.verdict import in_plain_words, truest_figures
from oos_search.workspace import records
from oos_search.workspace.layout import SearchFolder
from oos_trainers.core.component import read_component
from oos_trainers.core.rows import labels_of, texts_of
from oos_trainers.methods.names import trial_description
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.migrations import migrated
from oos_trainers.model.model import with_cache
from oos_trainers.model.storage import load
from oos_trainers.model_selection.splits import Splits

LEADERBOARD: Final = 10
MIN_TRIALS: Final = 5


def report_page(
    folder: SearchFolder, settings: SearchSettings, result: SearchResult, standing: Standing
) -> str:
    assert result.best and result.threshold is not None, "The search has finished."
    texts, scores, classes = _measured_rows(folder, result)
    threshold = result.refit.measured_threshold if result.refit else result.threshold
    journal = Journal(folder.trials)
    ranked = journal.ranked()
    trials = pd.DataFrame([_row(record, result) for record in ranked])
    trials = trials.sort_values("is_winner", ascending=False, kind="stable")
    is_shown = (np.arange(len(trials)) < LEADERBOARD) | trials.is_baseline | trials.is_member
    screened = pd.read_csv(folder.screened) if folder.screened.exists() else None
    compared = {each.trial for each in result.comparisons + result.tuning_targets}
    shares = importances(ranked)
    return render(
        "report.html",
        result=result,
        standing=standing,
        name=settings.model_name,
        classes=len(classes),
        threshold=threshold,
        side="test" if result.test else "validation",
        figures=result.test or result.validation,
        verdict=list(in_plain_words(*truest_figures(result))),
        truest=truest_figures(result)[0],
        pictures={
            record.proposal.number: heat_map(read_codes(journal.artifacts(record)))
            for record in ranked
            if record.proposal.number in compared and record.tags["detector"] != "openmax"
        },
        eer_by_cost=charts.eer_by_cost(result.finalists) if result.finalists[1:] else None,
        openness=charts.openness_curve(result.openness) if result.openness else None,
        default=next(iter(trials[trials.role == "default"].to_dict("records")), None),
        leaderboard=trials[is_shown].to_dict("records"),
        error_curve=charts.error_curve(scores, threshold) if scores.has_both_kinds else None,
        histograms=charts.histograms(scores, threshold),
        pareto_front=charts.pareto_front(trials),
        eer_by_dimensions=charts.eer_by_dimensions(trials, screened),
        importance=charts.importance(shares) if shares else None,
        mistakes=Mistakes(texts, scores, classes, threshold),
    )


def _measured_rows(
    folder: SearchFolder, result: SearchResult
) -> tuple[Sequence[str], LabelledScores, Sequence[str]]:
    """The test rows or, if there are none, the validation rows, with their scores and classes."""
    assert result.model, "The search has finished."
    splits = records.read(folder.splits, Splits)
    if folder.test_scores.exists():
        scores = read_component(folder.test_scores, LabelledScores, migrated)
        return texts_of(splits.test), scores, splits.classes
    model = with_cache(load(result.model.path), folder.workspace.embeddings)
    if splits.test:
        scores = model.score(texts_of(splits.test), labels_of(splits.test))
        return texts_of(splits.test), scores, model.classes
    scores = model.score_unseen(texts_of(splits.validation), labels_of(splits.validation))
    unseen = np.flatnonzero(~np.isnan(scores.oos_score))
    return [splits.validation[row].text for row in unseen], scores[unseen], model.classes


def _row(record: TrialRecord, result: SearchResult) -> dict[str, Any]:
    proposal = record.proposal
    return record.metrics | {
        "trial": proposal.number,
        "method": proposal.method,
        "encoding": trial_description(proposal.method, proposal.params).split()[0],
        "is_baseline": proposal.is_baseline,
        "role": proposal.role,
        "is_winner": bool(result.best and result.best.trial == proposal.number),
        "is_member": proposal.number in [member.trial for member in result.ensemble],
        "dimensions": int(record.tags.get("dimensions") or proposal.params.get("dimensions") or 1),
        "choices": {
            k: v for k, v in proposal.draws.items() if k not in ("method", "encoding", "rule")
        },
    }


def importances(records: Sequence[TrialRecord]) -> dict[str, float]:
    """Return the importances in a random forest fitted to the trials' losses, largest first."""
    sampled = [record for record in records if record.proposal.draws]
    draws = pd.DataFrame([record.proposal.draws for record in sampled]).astype(object)
    draws = draws.loc[:, draws.nunique() > 1]
    if len(sampled) < MIN_TRIALS or draws.empty:
        return {}
    from sklearn.ensemble import RandomForestRegressor  # It takes a second to import.

    # Fill gaps with the mode. A missing setting would only encode the trial's method again.
    filled = draws.fillna(draws.mode().iloc[0]).infer_objects()
    features = pd.get_dummies(filled, prefix_sep="=")
    forest = RandomForestRegressor(n_estimators=50, random_state=0)
    forest.fit(features.to_numpy(float), [record.metrics["loss"] for record in sampled])
    shares = pd.Series(forest.feature_importances_, features.columns.str.split("=").str[0])
    return {str(name): share for name, share in shares.groupby(level=0).sum().nlargest(10).items()}

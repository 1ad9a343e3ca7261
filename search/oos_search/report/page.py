"""Builds the report from a finished search's folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

import numpy as np
import pandas as pd

from oos_search.plots.templates import render
from oos_search.process.library_output import library_output_to
from oos_search.report import charts
from oos_search.report.importance import importances
from oos_search.report.mistakes import Mistakes
from oos_search.results.schema import SearchResult
from oos_search.runs.runner import status
from oos_search.settings.request import read_request
from oos_search.settings.search import SearchSettings
from oos_search.tracking.store import explaining_failures, store_of
from oos_search.tuning.artifacts import read_codes
from oos_search.tuning.journal import Journal
from oos_search.tuning.trial import TrialRecord
from oos_search.workspace import records
from oos_search.workspace.layout import SearchFolder
from oos_trainers.core.component import read_component
from oos_trainers.core.examples import labels_of, texts_of
from oos_trainers.errors import InputError
from oos_trainers.metrics.intervals import rate_intervals
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.metrics.summary import Metrics
from oos_trainers.model.model import Model, with_cache
from oos_trainers.model.storage import load
from oos_trainers.model_selection.splits import Splits

LEADERBOARD: Final = 12


def write_report(folder: SearchFolder, copy: Path | None) -> Path:
    """Write the report to the search's folder and MLflow run, and also to `copy` if given."""
    settings = read_request(folder)
    if not isinstance(settings, SearchSettings):
        raise InputError(f"{folder.id} is a sweep, whose report is its plot. Name a search.")
    with explaining_failures():
        result = status(folder)
        if not (isinstance(result, SearchResult) and result.run_id):
            raise InputError(f"Search {folder.id} has not finished. Wait for it, or `resume` it.")
        with library_output_to(folder.workspace.log):
            page = _page(folder, settings, result).encode()
            records.write_atomically(folder.report, page)
            store_of(folder, settings).client.log_artifact(result.run_id, str(folder.report))
    if copy:
        try:
            records.write_atomically(copy, page)
        except OSError as error:
            raise InputError(f"Cannot write {copy} ({error.strerror}). Change --output.") from None
    return copy or folder.report


def _page(folder: SearchFolder, settings: SearchSettings, result: SearchResult) -> str:
    assert result.best and result.model and result.validation, "The search has finished."
    winner = result.best.trial
    model = with_cache(load(result.model.path), folder.workspace.embeddings)
    texts, scored = _scored_texts(folder, model)
    threshold = result.refit.measured_threshold if result.refit else model.threshold
    journal = Journal(folder.trials)
    ranked = journal.ranked(settings.method)
    if (baseline := journal.baseline()) and baseline not in ranked:
        ranked.append(baseline)
    ranked.sort(key=lambda record: record.proposal.number != winner)
    trials = pd.DataFrame([_row(record, journal, result.validation) for record in ranked])
    screened = pd.read_csv(folder.screened) if folder.screened.exists() else None
    shares = importances(ranked)
    return render(
        "report.html",
        result=result,
        classes=len(model.classes),
        side="test" if result.test else "validation",
        figures=result.test or result.validation,
        leaderboard=trials[(trials.index < LEADERBOARD) | trials.is_baseline].to_dict("records"),
        error_curve=charts.error_curve(scored, threshold) if scored.has_both_kinds else None,
        histograms=charts.histograms(scored, threshold),
        pareto_front=charts.pareto_front(trials),
        eer_by_dimensions=charts.eer_by_dimensions(trials, screened),
        importance=charts.importance(shares) if shares else None,
        mistakes=Mistakes(texts, scored, model.classes, threshold),
    )


def _scored_texts(folder: SearchFolder, model: Model) -> tuple[Sequence[str], LabelledScores]:
    """Score the test rows or, if there are none, the validation rows."""
    splits = records.read(folder.splits, Splits)
    if folder.test_scores.exists():
        return texts_of(splits.test), read_component(folder.test_scores, LabelledScores)
    if splits.test:
        return texts_of(splits.test), model.score(texts_of(splits.test), labels_of(splits.test))
    scored = model.score_unseen(texts_of(splits.validation), labels_of(splits.validation))
    unseen = np.flatnonzero(~np.isnan(scored.oos_score))
    return [splits.validation[row].text for row in unseen], scored[unseen]


def _row(record: TrialRecord, journal: Journal, validation: Metrics) -> dict[str, Any]:
    proposal = record.proposal
    return record.metrics | {
        "trial": proposal.number,
        "method": proposal.method,
        "is_baseline": proposal.is_baseline,
        "dimensions": read_codes(journal.artifacts(record)).shape[1],
        "choices": {name: value for name, value in proposal.draws.items() if name != "method"},
        "intervals": rate_intervals(record.metrics, validation.rows, validation.oos_rows),
    }

"""The R(N) study of Pinhanez and Cavalin, with each minimum measured again on fresh rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, Final

import numpy as np
import pandas as pd

from oos_search.results import SweepResult
from oos_search.search.context import SearchContext
from oos_search.search.sweeps.grid import require_test_rows, run_grid, write_results
from oos_search.search.trials import TrainingTask
from oos_search.settings.sweeps import EncodingsSettings
from oos_search.tuning.trial import Proposal, TrialRecord
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.encodings.codes import paper_dimensions, random_codes
from oos_trainers.encodings.screen import screen, screen_head
from oos_trainers.errors import InputError
from oos_trainers.methods.dense_encodings import RandomEncoding
from oos_trainers.methods.table import METHODS
from oos_trainers.model.classifier import Classifier
from oos_trainers.model_selection.evaluation import Evaluation, step_metrics
from oos_trainers.model_selection.splits import Splits
from oos_trainers.training.candidate import Candidate
from oos_trainers.training.problem import Problem

RATES: Final = ("eer", "far", "iser")

Encoding = dict[str, Any]
"""One encoding's metrics, by name."""


def sweep_encodings(
    settings: EncodingsSettings, splits: Splits, context: SearchContext
) -> SweepResult:
    require_test_rows(splits)
    for examples in (splits.validation, splits.test):
        if len({example.label in splits.classes for example in examples}) < 2:
            raise InputError("This sweep needs out-of-scope rows. Add some, labelled 'oos'.")
    dimensions = sorted(set(settings.dimensions)) or paper_dimensions(len(splits.classes))
    problem, fresh = context.sweep_rows(splits, settings.method)
    records = run_grid(
        context, _proposals(settings, dimensions), TrainingTask(Evaluation(problem), fresh)
    )
    context.progress.stage("Screening encodings")
    rows = [*_trained(records), *_screened(problem, fresh, dimensions, settings)]
    table = pd.DataFrame(rows).astype({"dimensions": "Int64"})
    return write_results(context, table, settings.kind)


def _proposals(settings: EncodingsSettings, dimensions: Sequence[int]) -> list[Proposal]:
    rng = np.random.default_rng(settings.seed)
    methods = [METHODS[name]() for name in settings.method if name != RandomEncoding.name]
    methods += [
        RandomEncoding(dimensions=size, code_seed=int(rng.integers(2**31)))
        for size in dimensions
        for _ in range(settings.trained)
    ]
    return [
        Proposal(number, method.name, asdict(method), settings.seed + number)
        for number, method in enumerate(methods)
    ]


def _trained(records: Sequence[TrialRecord]) -> Iterator[dict[str, Any]]:
    groups: dict[tuple[str, int | None], list[Encoding]] = {}
    for record in records:
        method = record.proposal.method
        size = record.proposal.params["dimensions"] if method == RandomEncoding.name else None
        groups.setdefault((method, size), []).append(record.metrics)
    for (method, size), encodings in groups.items():
        yield _summary(method, size, encodings, on_fresh_rows=lambda measured: measured)


def _screened(
    problem: Problem, fresh: Rows, dimensions: Sequence[int], settings: EncodingsSettings
) -> Iterator[dict[str, Any]]:
    if not settings.screened:
        return
    head = screen_head(problem, settings.seed)

    def on_fresh_rows(encoding: Encoding) -> Encoding:
        codes = random_codes(problem.n_classes, encoding["dimensions"], encoding["seed"])
        classifier = Classifier(codes, head.toward(codes), DistanceRule(codes))
        candidate = Candidate(classifier, classifier.score(problem.validation))
        return step_metrics(candidate, problem.objective, fresh)

    screened = screen(problem, dimensions, settings.screened * len(dimensions), settings.seed)
    for size in dimensions:
        encodings = [asdict(encoding) for encoding in screened if encoding.dimensions == size]
        yield _summary("screened", size, encodings, on_fresh_rows)


def _summary(
    method: str,
    dimensions: int | None,
    encodings: Sequence[Encoding],
    on_fresh_rows: Callable[[Encoding], Encoding],
) -> dict[str, Any]:
    row: dict[str, Any] = {"method": method, "dimensions": dimensions, "encodings": len(encodings)}
    for rate in RATES:
        values = pd.Series([encoding[rate] for encoding in encodings])
        least = encodings[int(values.argmin())]
        row[f"{rate}_mean"], row[f"{rate}_std"] = values.mean(), values.std()
        row[f"{rate}_min"], row[f"{rate}_fresh"] = (
            least[rate],
            on_fresh_rows(least)[f"fresh_{rate}"],
        )
    return row

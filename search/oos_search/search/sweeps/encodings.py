"""The R(N) study of Pinhanez and Cavalin, with each minimum measured again on fresh rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Final

import numpy as np
import pandas as pd

from oos_search.results import SweepResult
from oos_search.search.context import SearchContext
from oos_search.search.sweeps.grid import recommendation, require_test_rows, run_grid, write_results
from oos_search.search.trials import propose, step_of
from oos_search.settings.sweeps import EncodingsSettings
from oos_search.tuning.trial import Proposal, Step, TrialRecord
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.encodings.codes import one_hot, paper_dimensions, random_codes
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.screen import screen
from oos_trainers.errors import InputError
from oos_trainers.heads.kernel_ridge import KernelRidge
from oos_trainers.methods.dense_encodings import RandomEncoding
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.intervals import rate_intervals
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.model.classifier import Classifier
from oos_trainers.model_selection.splits import Splits
from oos_trainers.model_selection.trial import step_metrics
from oos_trainers.training.problem import Problem

RATES: Final = ("eer", "far", "iser")

Encoding = dict[str, Any]
"""One encoding's metrics, by name."""


@dataclass(frozen=True)
class Encodings:
    """As in the paper, a trial learns the training rows alone. The fresh rows pick nothing."""

    problem: Problem
    fresh: Rows

    def steps(self, proposal: Proposal) -> Iterator[Step]:
        method = METHODS[proposal.method](**proposal.params)
        for classifier in method.fit(self.problem, proposal.seed):
            yield step_of(classifier, self.problem, self.metrics(classifier))

    def metrics(self, classifier: Classifier) -> Encoding:
        rows = self.problem.validation
        scores = LeftOutScores(classifier.score(rows), np.empty(0), rows.origins)
        metrics = step_metrics(scores, self.problem.objective)
        return metrics | classifier.score(self.fresh).rates(metrics["threshold"]).rates("fresh_")


def sweep_encodings(
    settings: EncodingsSettings, splits: Splits, context: SearchContext
) -> SweepResult:
    require_test_rows(splits)
    for examples in (splits.validation, splits.test):
        if len({example.label in splits.classes for example in examples}) < 2:
            raise InputError("This sweep needs out-of-scope rows. Add some, labelled 'oos'.")
    dimensions = sorted(set(settings.dimensions)) or paper_dimensions(len(splits.classes))
    problem, fresh = context.sweep_rows(splits, settings.method)
    task = Encodings(problem, fresh)
    records = run_grid(context, _proposals(settings, dimensions), task)

    context.progress.stage("Screening encodings")
    trained = list(_trained(records))
    table = pd.DataFrame([*trained, *_screened(task, dimensions, settings)])
    table = table.astype({"dimensions": "Int64"})
    return write_results(context, table, settings.kind, _recommend(trained, problem.validation))


def _recommend(trained: Sequence[dict[str, Any]], validation: Rows) -> str:
    """Name the best on the validation rows. A rival's mean lies in the interval of its EER."""
    eers = {
        row["method"] + (f", N = {row['dimensions']}" if row["dimensions"] else ""): row["eer_mean"]
        for row in trained
    }
    best, *others = sorted(eers, key=eers.__getitem__)
    rates = dict.fromkeys(("eer", "far", "frr", "iser"), eers[best])
    _, highest = rate_intervals(rates, len(validation), int(validation.is_oos.sum()))["eer"]
    return recommendation(
        best, "EER", eers[best], [name for name in others if eers[name] <= highest]
    )


def _proposals(settings: EncodingsSettings, dimensions: Sequence[int]) -> list[Proposal]:
    rng = np.random.default_rng(settings.seed)
    methods = [METHODS[name]() for name in settings.method if name != RandomEncoding.name]
    methods += [
        RandomEncoding(dimensions=size, code_seed=int(rng.integers(2**31)))
        for size in dimensions
        for _ in range(settings.trained)
    ]
    return [
        propose(number, method, settings.seed + number) for number, method in enumerate(methods)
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
    task: Encodings, dimensions: Sequence[int], settings: EncodingsSettings
) -> Iterator[dict[str, Any]]:
    if not settings.screened:
        return
    problem = task.problem
    head = KernelRidge.fit(problem.train, one_hot(problem.n_classes), seed=settings.seed)

    def on_fresh_rows(encoding: Encoding) -> Encoding:
        codes = random_codes(problem.n_classes, encoding["dimensions"], encoding["seed"])
        return task.metrics(Classifier(codes, head.toward(codes), DistanceRule(codes)))

    outputs, count = (
        LinearOutputs.of_head(head, problem.validation),
        settings.screened * len(dimensions),
    )
    screened = screen(outputs, problem.objective, dimensions, count, settings.seed)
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

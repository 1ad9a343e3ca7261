"""Which trials a search runs: the screen of random encodings, the opening trials, and the rest."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Final

import optuna
import pandas as pd

from oos_search.search.trials import propose
from oos_search.settings.presets import PRESETS
from oos_search.settings.search import SearchSettings
from oos_search.tuning.sampling import OptunaTrials
from oos_search.tuning.trial import Proposal, Role, TrialRecord
from oos_trainers.core.files import write_atomically
from oos_trainers.encodings.codes import paper_dimensions
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.screen import Runner, ScreenedEncoding, screen
from oos_trainers.methods.base import Method
from oos_trainers.methods.fusion import Fusion, portfolio
from oos_trainers.methods.names import BASELINE, BASELINE_PARAMS
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.methods.table import METHODS
from oos_trainers.training.problem import Problem

SMALL_ROWS: Final = 2500
"""With more rows than this, a preset samples fewer trials in proportion."""


def screen_encodings(
    problem: Problem, settings: SearchSettings, table: Path, run: Runner = map
) -> list[ScreenedEncoding]:
    """The screened encodings, best first. Empty if none of the search's methods uses them."""
    if not any(METHODS[name].uses_screen for name in settings.methods):
        return []
    if table.exists():  # The search is being resumed.
        return [ScreenedEncoding(*row) for row in pd.read_csv(table).itertuples(index=False)]
    outputs = LinearOutputs.left_out(
        Fusion().fit_head(sample := problem.sample(settings.seed)), sample
    )
    sizes, count = paper_dimensions(problem.n_classes), PRESETS[settings.preset].encodings
    screened = screen(outputs, problem.objective, sizes, count, settings.seed, run)
    write_atomically(table, pd.DataFrame(screened).to_csv(index=False).encode())
    return screened


def plan_trials(
    problem: Problem,
    settings: SearchSettings,
    screened: Sequence[ScreenedEncoding],
    earlier: Sequence[TrialRecord] = (),
) -> OptunaTrials:
    n_embedders = len(problem.train.inputs.widths) or 1

    def suggest(trial: optuna.Trial, number: int) -> Proposal:
        kind = METHODS[trial.suggest_categorical("method", settings.methods)]
        method = kind(**kind.suggest(SearchSpace(trial, screened, n_embedders)))
        return propose(number, method, settings.seed + number, draws=trial.params)

    opening = [
        propose(number, method, settings.seed, role)
        for number, (role, method) in enumerate(_opening(settings.methods, screened, n_embedders))
    ]
    return OptunaTrials(
        opening,
        suggest,
        n_trials=_n_trials(settings, len(opening), len(problem.train) + len(problem.validation)),
        sampler=settings.sampler,
        seed=settings.seed,
        earlier=earlier,
    )


def _opening(
    names: Sequence[str], screened: Sequence[ScreenedEncoding], n_embedders: int
) -> Iterator[tuple[Role, Method]]:
    """The most needed come first, because `--trials` may cut the list short."""
    yield "baseline", METHODS[BASELINE](**BASELINE_PARAMS)
    if has_default := Fusion.name in names:
        yield "default", Fusion()
    for name in (name for name in names if name != Fusion.name):
        yield from (("comparison", method) for method in METHODS[name].to_compare(screened))
    if has_default:
        yield from (("portfolio", method) for method in portfolio(n_embedders))
        yield from (("comparison", method) for method in Fusion.to_compare(screened))


def _n_trials(settings: SearchSettings, n_opening: int, n_rows: int) -> int | None:
    if settings.trials or settings.time_budget:
        return settings.max_trials
    work = fmean(METHODS[name].work for name in settings.methods) * max(1, n_rows / SMALL_ROWS)
    return n_opening + math.ceil(max(0, PRESETS[settings.preset].trials - n_opening) / work)

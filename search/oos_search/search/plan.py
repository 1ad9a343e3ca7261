"""Which trials a search runs: the screen of random encodings, the opening trials, and the rest."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Final

import optuna
import pandas as pd

from oos_search.search.trials import propose
from oos_search.settings.presets import PRESETS, characters_read
from oos_search.settings.search import SearchSettings
from oos_search.tuning.sampling import OptunaTrials
from oos_search.tuning.trial import Proposal, Role, TrialRecord
from oos_trainers.core.files import write_atomically
from oos_trainers.encodings.codes import paper_dimensions, random_codes_for
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.screen import Runner, ScreenedEncoding, screen
from oos_trainers.encodings.targets import screen_targets
from oos_trainers.methods.base import Method
from oos_trainers.methods.fine_tune import FineTune
from oos_trainers.methods.fusion import Fusion, portfolio
from oos_trainers.methods.names import BASELINE, BASELINE_PARAMS
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.left_out import MIN_OOS_ROWS
from oos_trainers.model_selection.finalists import screened_distrust
from oos_trainers.training.problem import FOLDS, Problem

SMALL_ROWS: Final = 2500
"""With more rows than this, a preset samples fewer trials in proportion."""
SAMPLED_TARGETS: Final = 3
MANY_LABELS: Final = 1.2
"""From this mean number of labels in a row, an encoder gains by learning to keep them apart."""


def screen_encodings(
    problem: Problem, settings: SearchSettings, table: Path, run: Runner = map
) -> list[ScreenedEncoding]:
    """The screened encodings, best first. Empty if none of the search's methods uses them."""
    if not any(METHODS[name].uses_screen for name in settings.methods):
        return []
    if table.exists():  # The search is being resumed.
        return [ScreenedEncoding(*row) for row in pd.read_csv(table).itertuples(index=False)]
    outputs = _left_out_outputs(problem.sample(settings.seed))
    sizes, count = paper_dimensions(problem.n_classes), PRESETS[settings.preset].encodings
    screened = screen(outputs, problem.objective, sizes, count, settings.seed, run)
    write_atomically(table, pd.DataFrame(screened).to_csv(index=False).encode())
    return screened


def plan_trials(
    problem: Problem,
    settings: SearchSettings,
    screened: Sequence[ScreenedEncoding],
    earlier: Sequence[TrialRecord] = (),
    screened_targets: Iterable[str] = (),
) -> OptunaTrials:
    """The opening trials come first, then the sampled ones, and then those that tune the encoder.

    Tuning takes longest, so a search that is cut short loses only that.
    """
    n_embedders, preset = len(problem.train.inputs.widths) or 1, PRESETS[settings.preset]
    has_several = problem.has_several_labels
    opening = [
        (role, method)
        for role, method in _opening(settings.methods, screened, n_embedders)
        if method.suits_several_labels or not has_several
    ]
    work = fmean(METHODS[name].work for name in settings.methods)
    size = max(1, len(problem.all_rows) / SMALL_ROWS)
    first_tuned = len(opening) + math.ceil(max(0, preset.trials - len(opening)) / work / size)
    targets = list(screened_targets)[: preset.targets]
    n_tuned = len(targets) + math.ceil(preset.tuned_trials / size) if targets else 0
    tuned = range(first_tuned, first_tuned + n_tuned)

    distrust = screened_distrust(problem.sample(settings.seed))

    def trusting(method: Method) -> Method:
        return replace(method, distrust=distrust) if isinstance(method, Fusion) else method

    def suggest(trial: optuna.Trial, number: int) -> Proposal:
        if number in tuned:
            space = SearchSpace(trial, screened, n_embedders, targets[:SAMPLED_TARGETS])
            method: Method = FineTune(**FineTune.suggest(space))
        else:
            kind = METHODS[trial.suggest_categorical("method", settings.methods)]
            method = kind(
                **kind.suggest(
                    SearchSpace(trial, screened, n_embedders, has_several_labels=has_several)
                )
            )
        return propose(number, trusting(method), settings.seed + number, draws=trial.params)

    fixed = [
        propose(n, trusting(method), settings.seed, role)
        for n, (role, method) in enumerate(opening)
    ]
    fixed += [
        propose(number, trusting(FineTune.toward(target, screened)), settings.seed, "target")
        for number, target in enumerate(targets, first_tuned)
    ]
    return OptunaTrials(
        fixed,
        suggest,
        n_trials=settings.max_trials if settings.trials or settings.time_budget else tuned.stop,
        sampler=settings.sampler,
        seed=settings.seed,
        earlier=earlier,
    )


def screen_tuning(
    problem: Problem, settings: SearchSettings, screened: Sequence[ScreenedEncoding]
) -> dict[str, float]:
    """The screen's loss for each target, best first. Empty if the search tunes no encoder.

    A guard tunes none, as its classes are only clusters. With fewer classes than folds, the
    adapters that give the left-out scores would be too unlike the one that ships.
    """
    preset, inputs = PRESETS[settings.preset], problem.all_rows.inputs
    pays = problem.all_rows.is_oos.sum() < MIN_OOS_ROWS or problem.labels_a_row >= MANY_LABELS
    if (
        settings.contending_methods == settings.methods
        or problem.encoder is None
        or problem.guarded_class is not None
        or problem.n_classes < FOLDS
        or not (pays or preset.always_tunes)
        or inputs.widths[0] > preset.tuned_width
        or characters_read(inputs.texts) > preset.characters
    ):
        return {}
    sample = problem.sample(settings.seed)
    codes = random_codes_for(problem, screened[0].dimensions, screened[0].seed)
    return screen_targets(sample, _left_out_outputs(sample), codes)


def _left_out_outputs(problem: Problem) -> LinearOutputs:
    return LinearOutputs.left_out(Fusion().fit_head(problem), problem)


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

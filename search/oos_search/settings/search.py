"""The settings of `launch`."""

from dataclasses import fields
from typing import Literal, TypeAlias

from pydantic import (
    PositiveInt,
)

from oos_search.data import limits
from oos_search.data.source import Source
from oos_search.data.traffic import with_queues
from oos_search.results import Requirements, SearchResult
from oos_search.settings.base import Settings
from oos_search.settings.fields import (
    Methods,
    Names,
    Rate,
    Seconds,
    Share,
)
from oos_search.settings.presets import PRESETS
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.optional import NO_GENSIM, has_gensim
from oos_trainers.errors import InputError
from oos_trainers.methods.names import BASELINE, DEFAULT_METHOD
from oos_trainers.model_selection.gate import ISER_TOLERANCE
from oos_trainers.model_selection.splits import Splits, with_calibration_rows

SamplerName: TypeAlias = Literal["tpe", "random", "qmc", "gp"]


class SearchSettings(Settings):
    kind = "search"
    result_type = SearchResult

    preset: Literal["fast", "balanced", "best"] = "balanced"
    method: Methods = ()
    sampler: SamplerName = "tpe"
    trials: PositiveInt | None = None
    time_budget: Seconds | None = None
    max_frr: Rate | None = None
    max_far: Rate | None = None
    no_refit: bool = False
    reviewed: Names = ()
    if_changed: bool = False
    iser_tolerance: Share = ISER_TOLERANCE
    require_far: Share | None = None
    require_eer: Share | None = None

    def splits(self) -> Splits:
        splits = super().splits()
        if self.reviewed:
            splits = with_queues(splits, self.reader, self.reviewed)
        if {"fusion", "fine-tune"}.intersection(self.methods):
            rows = len(splits.train) + len(splits.validation)
            limits.FUSION_WEIGHTS.check(rows * len(splits.classes), Source(self.data))
            limits.FUSION_PAIRS.check(rows * len(splits.validation), Source(self.data))
        return with_calibration_rows(splits, self.target_rate) if self.target_rate else splits

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods that may win."""
        usable = tuple(name for name in self.method if name != "word-graph" or has_gensim())
        if self.method and not usable:
            raise InputError(NO_GENSIM)
        return usable or (DEFAULT_METHOD,)

    @property
    def trial_settings(self) -> set[str]:
        from oos_trainers.methods.table import METHODS

        return {field.name for name in (BASELINE, *self.methods) for field in fields(METHODS[name])}

    @property
    def target_rate(self) -> TargetRate | None:
        return TargetRate.of(self.max_frr, self.max_far)

    @property
    def requirements(self) -> Requirements:
        return Requirements(self.require_far, self.require_eer)

    @property
    def max_trials(self) -> int | None:
        # The baseline counts as a trial. If it may not win, at least one more trial is needed.
        if self.trials:
            return max(self.trials, 1 if BASELINE in self.methods else 2)
        return None if self.time_budget else PRESETS[self.preset].trials

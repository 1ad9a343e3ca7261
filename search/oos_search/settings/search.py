"""The settings of `launch`."""

from dataclasses import fields
from typing import Literal, TypeAlias

from pydantic import (
    PositiveInt,
)

from oos_search.requirements import Requirements
from oos_search.result import SearchResult
from oos_search.settings.base import Settings
from oos_search.settings.fields import (
    Methods,
    Rate,
    Seconds,
    Share,
)
from oos_search.settings.presets import BASELINE, PRESETS
from oos_trainers.gate import ISER_TOLERANCE
from oos_trainers.promise import Promise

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
    iser_tolerance: Share = ISER_TOLERANCE
    require_far: Share | None = None
    require_eer: Share | None = None

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods that may win."""
        return self.method or PRESETS[self.preset].methods

    @property
    def trial_settings(self) -> set[str]:
        from oos_trainers.methods import METHODS

        return {field.name for name in (BASELINE, *self.methods) for field in fields(METHODS[name])}

    @property
    def english_embedders(self) -> tuple[str, ...]:
        return PRESETS[self.preset].embedders

    @property
    def promise(self) -> Promise | None:
        return Promise.of(self.max_frr, self.max_far)

    @property
    def requirements(self) -> Requirements:
        return Requirements(self.require_far, self.require_eer)

    @property
    def most_trials(self) -> int | None:
        if self.trials:  # The baseline is one of them, and may not be allowed to win.
            return max(self.trials, 1 if BASELINE in self.methods else 2)
        return None if self.time_budget else PRESETS[self.preset].trials

    @property
    def most_seconds(self) -> float | None:
        return self.time_budget or (None if self.trials else PRESETS[self.preset].seconds)

"""The settings of `launch`."""

from dataclasses import fields, replace
from typing import Literal, TypeAlias

from pydantic import (
    PositiveFloat,
    PositiveInt,
)

from oos_search.data import limits
from oos_search.data.faults import lack_of_oos_rows
from oos_search.data.queues import read_queues, with_queues
from oos_search.data.source import Source, absolute
from oos_search.data.teachers_rows import consult, read_teachers_rows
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
from oos_search.workspace.layout import Workspace
from oos_trainers.calibration.goal import Goal
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.optional import NO_GENSIM, has_gensim
from oos_trainers.core.origins import Origin, Use
from oos_trainers.core.rows import IN_SCOPE, usable, with_origin
from oos_trainers.errors import InputError
from oos_trainers.methods.names import BASELINE, DEFAULT_METHOD, TUNING_METHOD
from oos_trainers.model_selection.gate import ISER_TOLERANCE
from oos_trainers.model_selection.splits import Splits, with_calibration_rows
from oos_trainers.teaching.teacher import Teacher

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
    min_precision: Rate | None = None
    data_is_traffic: bool = False
    no_refit: bool = False
    reviewed: Names = ()
    written: Names = ()
    taught: Names = ()
    teacher: str | None = None
    teacher_url: str | None = None
    teacher_max_calls: PositiveInt | None = None
    teacher_timeout: PositiveFloat | None = None
    protect: Names = ()
    must_pass: Names = ()
    no_carry_over: bool = False
    if_changed: bool = False
    iser_tolerance: Share = ISER_TOLERANCE
    require_far: Share | None = None
    require_eer: Share | None = None

    def splits(self) -> Splits:
        splits = self.input_files().splits(self.data_is_traffic)
        if {DEFAULT_METHOD, TUNING_METHOD}.intersection(self.methods):
            limits.check_for_fusion(splits, Source(self.data))
        self._check_methods(splits)
        is_guard = splits.classes == (IN_SCOPE,)
        files = [self.reader.read(file, may_lack_labels=is_guard) for file in self.must_pass]
        must_pass = with_origin(Origin.MUST_PASS, (row for file in files for row in file.examples))
        notes = [note for file in files for note in file.notes]
        return replace(splits, rows=splits.rows + must_pass, warnings=splits.warnings + notes)

    def with_queues(
        self, splits: Splits, champion: Splits | None = None, teacher: Teacher | None = None
    ) -> Splits:
        """Add the queues, and the champion's own rows. Then set rows aside for a named rate."""
        workspace = Workspace(self.workspace)
        queues = read_queues(self.reader, self.reviewed, workspace)
        for origin, files in ((Origin.WRITTEN, self.written), (Origin.TAUGHT, self.taught)):
            queues += [read_teachers_rows(self.reader, file, origin) for file in files]
        if teacher:
            people = with_queues(splits, champion, queues, workspace)
            notes, asked = consult(teacher, people, workspace.teacher(self.model_name))
            splits, queues = replace(splits, warnings=splits.warnings + notes), queues + asked
        splits = with_queues(splits, champion, queues, workspace)
        self._check_methods(splits)
        splits = replace(splits, warnings=[*splits.warnings, *lack_of_oos_rows(splits)])
        if splits.calibration:
            return splits
        # Rows of the data file are set aside only where there is no traffic to set the rate on.
        if (target_rate := self.goal.target_rate) and not splits.has_live_estimate:
            return with_calibration_rows(splits, target_rate)
        if self.target_rate:
            self.target_rate.require(splits.n_messages)
        return splits

    def _check_methods(self, splits: Splits) -> None:
        if self.method:
            from oos_trainers.methods.table import METHODS, check_can_learn

            check_can_learn(
                (METHODS[name]() for name in self.method), usable(Use.TRAIN, splits.rows)
            )

    def arguments(self) -> list[str]:
        """What repeats this search from any folder, apart from its queues and what carries over."""
        left_out = {"data", "name", "id", "workspace", "tracking_uri", "if_changed"}
        left_out |= {
            "reviewed",
            "max_frr",
            "max_far",
            "min_precision",
            "protect",
            "no_carry_over",
            "taught",
        }
        given = self.model_dump(mode="json", exclude=left_out, exclude_defaults=True)
        words = [absolute(self.data)]
        for name, value in given.items():
            flag, is_file = (
                f"--{name.replace('_', '-')}",
                name in ("validation", "test", "must_pass", "written"),
            )
            for each in value if isinstance(value, list) else [value]:
                # Either way, a URL loses its password.
                shown = absolute(each) if is_file else str(Source(str(each)))
                words += [flag] if each is True else [flag, shown]
        return words

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods that are sampled."""
        usable = tuple(name for name in self.method if name != "word-graph" or has_gensim())
        if self.method and not usable:
            raise InputError(NO_GENSIM)
        return usable or (DEFAULT_METHOD,)

    @property
    def contending_methods(self) -> tuple[str, ...]:
        """The methods that may win. Unless the user names some, the preset may tune an encoder."""
        tunes = not self.method and PRESETS[self.preset].targets
        return (*self.methods, TUNING_METHOD) if tunes else self.methods

    @property
    def trial_settings(self) -> set[str]:
        from oos_trainers.methods.table import METHODS

        return {
            field.name
            for name in (BASELINE, *self.contending_methods)
            for field in fields(METHODS[name])
        }

    @property
    def target_rate(self) -> TargetRate | None:
        return TargetRate.of(self.max_frr, self.max_far)

    @property
    def goal(self) -> Goal:
        return Goal(
            self.objective, self.target_rate, self.protect, min_precision=self.min_precision
        )

    @property
    def requirements(self) -> Requirements:
        return Requirements(self.require_far, self.require_eer)

    @property
    def max_trials(self) -> int | None:
        # The baseline counts as a trial. If it may not win, at least one more trial is needed.
        if self.trials:
            return max(self.trials, 1 if BASELINE in self.methods else 2)
        return None if self.time_budget else PRESETS[self.preset].all_trials

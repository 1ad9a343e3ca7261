"""One validated description of a search, whether it came from flags, YAML or Python."""

import os
import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from oos_search.data.intake import Intake
from oos_search.data.languages import is_english
from oos_search.data.reading import Reader
from oos_search.data.source import Source
from oos_search.presets import BASELINE, DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, PRESETS
from oos_search.requirements import Requirements
from oos_search.workspace import is_server
from oos_trainers.errors import InputError
from oos_trainers.gate import ISER_TOLERANCE
from oos_trainers.objective import Objective
from oos_trainers.promise import Promise


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    part = r"(\d+(?:\.\d+)?)\s*(h|min|m|s|$)\s*"
    if not re.fullmatch(f"({part})+", duration := value.strip().lower()):
        raise ValueError(f"{value!r} is no duration. Write it like 90s, 10m or 1h30m")
    unit_seconds = {"h": 3600, "min": 60, "m": 60, "s": 1, "": 1}
    return sum(float(amount) * unit_seconds[unit] for amount, unit in re.findall(part, duration))


def _path(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _several(value: object) -> list[object]:
    items = value if isinstance(value, list | tuple) else [value]
    return [_path(item) for item in items]


def _known_methods(names: tuple[str, ...]) -> tuple[str, ...]:
    from oos_trainers.methods import METHODS  # With torch, which reading a file need not wait for.

    for name in names:
        if name not in METHODS:
            raise ValueError(f"there is no method {name!r}. Choose from: {', '.join(METHODS)}")
    return tuple(dict.fromkeys(names))


def listed(value: object) -> object:
    """Values, as a list or with commas between them."""
    return list(dict.fromkeys(v.strip() for item in _several(value) for v in str(item).split(",")))


Location: TypeAlias = Annotated[str, BeforeValidator(_path)]
Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_several)]
Methods: TypeAlias = Annotated[Names, AfterValidator(_known_methods)]
Counts: TypeAlias = Annotated[tuple[PositiveInt, ...], BeforeValidator(listed)]
Seconds: TypeAlias = Annotated[float, BeforeValidator(_seconds), Field(gt=0)]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Rate: TypeAlias = Annotated[float, Field(gt=0, lt=1)]
SamplerName: TypeAlias = Literal["tpe", "random", "qmc", "gp"]


class Settings(BaseModel):
    """What searches and sweeps share. Each field has the name of its flag."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: ClassVar[str]

    data: Location
    id: str | None = None
    validation: Location | None = None
    test: Location | None = None
    text_column: str | None = None
    label_column: str | None = None
    oos_label: Names = ()
    language: str | None = None
    sheet: str | None = None
    name: str | None = None
    embedder: Names = ()
    """Empty until `for_language` chooses."""
    word_vectors: Location | None = None
    objective: Objective = Objective.EER
    workers: PositiveInt | None = None
    cpus_per_trial: PositiveFloat = 1
    gpus_per_trial: Share | None = None
    cluster: str | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    workspace: Location | None = None
    tracking_uri: str | None = Field(default_factory=lambda: os.environ.get("MLFLOW_TRACKING_URI"))

    @classmethod
    def gather(cls, options: Mapping[str, Any]) -> Self:
        """From options that may name a `config` file."""
        try:
            return cls.model_validate(with_config(options), context="as typed")
        except ValidationError as error:
            raise InputError(cls._explain(error)) from None

    @property
    def model_name(self) -> str:
        """Names the registered model and the MLflow experiment."""
        return self.name or re.sub(r"[^\w.-]+", "-", Source(self.data).stem).strip(".-") or "model"

    @property
    def has_tracking_server(self) -> bool:
        return is_server(self.tracking_uri or "")

    @property
    def english_embedders(self) -> tuple[str, ...]:
        return (DEFAULT_EMBEDDER,)

    @property
    def promise(self) -> Promise | None:
        return None

    @property
    def trial_settings(self) -> set[str]:
        """The names of the settings that any of its trials may have."""
        return set()

    def intake(self) -> Intake:
        reader = Reader(
            self.text_column, self.label_column, self.oos_label, self.language, self.sheet
        )
        return Intake.read(reader, self.data, self.validation, self.test)

    def for_language(self, language: str | None) -> Self:
        """With the embedder settled, so that a later release resumes with the same one."""
        usual = self.english_embedders if is_english(language or "en") else (MULTILINGUAL_EMBEDDER,)
        return self.model_copy(update={"embedder": self.embedder or usual})

    @field_validator("name")
    @classmethod
    def _fits_a_model_uri(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"\w[\w .-]{0,199}", name):
            raise ValueError("use up to 200 letters, digits, spaces, '.', '-' and '_'")
        return name

    @field_validator("id")
    @classmethod
    def _is_a_plain_folder_name(cls, search_id: str | None) -> str | None:
        if search_id is not None and not re.fullmatch(r"(?a)(?!latest$)\w[\w.-]{0,99}", search_id):
            raise ValueError("use up to 100 letters, digits, '.', '-' and '_', and not 'latest'")
        return search_id

    @field_validator("cluster")
    @classmethod
    def _as_a_url(cls, address: str | None) -> str | None:
        if address == "auto":
            address = os.environ.get("RAY_ADDRESS", "auto")
        if address == "auto":
            address = "127.0.0.1:8265"
        return address and (address if "://" in address else f"http://{address}").rstrip("/")

    @field_validator("embedder", "word_vectors")
    @classmethod
    def _hold_from_any_folder(cls, value: Any, info: ValidationInfo) -> Any:
        """A search may be resumed from another folder than the one it was started in."""

        def anchored(location: str) -> str:
            return str(Path(location).resolve()) if Path(location).exists() else location

        if not (value and info.context):
            return value
        return anchored(value) if isinstance(value, str) else tuple(map(anchored, value))

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        fault = error.errors()[0]
        field = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            return f"There is no setting {field!r}. Choose from: {', '.join(cls.model_fields)}."
        if fault["type"] == "missing":
            return "No data file is named. Give DATA, or `data:` in the --config file."
        return f"--{field.replace('_', '-')}: {fault['msg'].removeprefix('Value error, ')}."


class SearchSettings(Settings):
    kind = "search"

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


def with_config(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are given, over those of the `config` file that they name."""
    given = {key: value for key, value in options.items() if value not in (None, ())}
    config = given.pop("config", None)
    return (_read_config(Source(os.fspath(config))) if config else {}) | given


def _read_config(source: Source) -> dict[str, Any]:
    document = source.yaml
    if not isinstance(document, dict):
        raise InputError(f"{source} holds no settings. Write a line for each, like `trials: 32`.")
    given = {key: value for key, value in document.items() if value not in ("", "~", "null")}
    return {key.lower().replace("-", "_"): value for key, value in given.items()}

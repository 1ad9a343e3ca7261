"""The settings that searches and sweeps share, and the messages for invalid ones."""

import os
import re
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from oos_search.data.input_files import InputFiles
from oos_search.data.reading import Reader
from oos_search.data.source import Source
from oos_search.results import Result, SweepResult
from oos_search.settings.fields import (
    Location,
    Names,
    Share,
    with_config,
)
from oos_search.workspace.layout import is_server
from oos_trainers.core.rows import have_several_labels
from oos_trainers.errors import InputError
from oos_trainers.metrics.objective import Objective
from oos_trainers.model_selection.splits import Splits


class Settings(BaseModel):
    """The settings common to searches and sweeps. Each field is named after its flag."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: ClassVar[str]
    result_type: ClassVar[type[Result]] = SweepResult

    data: Location
    id: str | None = None
    validation: Location | None = None
    test: Location | None = None
    text_column: str | None = None
    label_column: str | None = None
    label_separator: Annotated[str, Field(min_length=1)] | None = None
    oos_label: Names = ()
    language: str | None = None
    sheet: str | None = None
    name: str | None = None
    embedder: Names = ()
    """Empty means that the search chooses, or that a sweep takes the usual one for its texts."""
    embedder_prompt: str | None = None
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
        """Validate the options, merged with the `config` file if they name one."""
        try:
            return cls.model_validate(with_config(options), context="as typed")
        except ValidationError as error:
            raise InputError(cls._explain(error)) from None

    @property
    def model_name(self) -> str:
        """The name of the registered model and of the MLflow experiment."""
        return self.name or re.sub(r"[^\w.-]+", "-", Source(self.data).stem).strip(".-") or "model"

    @property
    def has_tracking_server(self) -> bool:
        return is_server(self.tracking_uri or "")

    @property
    def max_trials(self) -> int | None:
        return None

    @property
    def trial_settings(self) -> set[str]:
        """The names of the settings that any of its trials may have."""
        return set()

    @property
    def reader(self) -> Reader:
        return Reader(**{field.name: getattr(self, field.name) for field in fields(Reader)})

    def input_files(self) -> InputFiles:
        return InputFiles.read(self.reader, self.data, self.validation, self.test)

    def splits(self) -> Splits:
        if have_several_labels((splits := self.input_files().splits()).rows):
            raise InputError(
                "A sweep repeats a paper's study, whose methods cannot learn rows with several "
                "labels. `launch` compares the encodings and the detectors on such rows."
            )
        return splits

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
    def _make_paths_absolute(cls, value: Any, info: ValidationInfo) -> Any:
        """Make local paths absolute, because a search may be resumed from another folder."""

        def absolute(location: str) -> str:
            return str(Path(location).resolve()) if Path(location).exists() else location

        if not (value and info.context):
            return value
        return absolute(value) if isinstance(value, str) else tuple(map(absolute, value))

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        detail = error.errors()[0]
        field = str(detail["loc"][0])
        if detail["type"] == "extra_forbidden":
            return f"There is no setting {field!r}. Choose from: {', '.join(cls.model_fields)}."
        if detail["type"] == "missing":
            return "No data file is named. Give DATA, or `data:` in the --config file."
        return f"--{field.replace('_', '-')}: {detail['msg'].removeprefix('Value error, ')}."

"""What the commands return, and print with `--json`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel

from oos_trainers.calibration.protection import ProtectionCost
from oos_trainers.core.labels import Label, as_text
from oos_trainers.metrics.intervals import Lead
from oos_trainers.metrics.scores import Interval, LiveRates, Metrics, NewTopics, OpennessPoint
from oos_trainers.model.decision import OperatingPoint, PrecisionPoint

State: TypeAlias = Literal["running", "finished", "stopped", "failed"]


class TrialCounts(BaseModel):
    completed: int = 0
    stopped_early: int = 0
    failed: int = 0


class RankedTrial(BaseModel):
    """A trial at its best step, with its validation metrics."""

    trial: int
    method: str
    params: dict[str, Any]
    run_id: str | None = None
    metrics: dict[str, float]


class Baseline(RankedTrial):
    test: Metrics | None
    winner_lead: Lead
    """The winner's lead over the baseline in the objective.

    It is measured on the test rows if they include both in-scope and out-of-scope rows, and
    otherwise on the validation rows.
    """


class Comparison(RankedTrial):
    """A trial whose settings are those of the first in its list, but for one `choice`."""

    choice: str
    error: float
    """Its error in the objective, on the validation rows."""
    lead: Lead | None
    """By how much that is below the first's, with a paired interval."""

    @property
    def verdict(self) -> str:
        if self.lead is None:
            return ""
        return (
            "cannot be told apart"
            if self.lead.is_noise
            else "better"
            if self.lead.is_gain
            else "worse"
        )


class FinalistCost(BaseModel):
    """An ensemble that might have shipped."""

    trials: tuple[int, ...]
    tuned_encoders: int
    eer: float
    """On the validation rows."""
    milliseconds: float
    """The time of an answer. It is an estimate, unless this one ships."""
    ships: bool


class Refit(BaseModel):
    """The last fit of a winner, which also learnt the rows that it had been measured on."""

    rows: int
    """The number of test rows that it added."""
    measured_threshold: float
    """The threshold before that fit, at which the `validation` and `test` metrics were measured."""


class TeacherFigures(BaseModel):
    written: int
    taught: int
    distrust: float | None
    """How many times the usual ridge penalty its rows got. 10,000 means that they do not count."""
    agreement: float | None = None
    """The model's, with the taught labels, out of sample. It does not say who is right."""
    checked: int = 0
    """The number of texts that both it and a person labelled. The errors are on those."""
    errors_alone: float | None = None
    errors_by_share: list[tuple[float, float]] = []
    """The share of the texts that it is asked about, with the share of wrong decisions then."""

    def __str__(self) -> str:
        said = f"The teacher gave {self.written} written rows and {self.taught} labels."
        if self.errors_alone is not None:
            right = 1 - self.errors_alone
            return (
                f"{said} It is right on {right:.0%} of {self.checked} texts that a person labelled."
            )
        if self.agreement is not None:
            return f"{said} The model's agreement with it is {self.agreement:.0%}."
        return said


class RegisteredModel(BaseModel):
    name: str
    version: int
    promoted: bool
    reason: str
    path: Path
    """A folder that `oos_trainers.load` opens."""


@dataclass(frozen=True)
class Standing:
    """Whether a version is in use now, and why."""

    name: str
    version: int
    champion: int | None
    reason: str


class Contradiction(BaseModel):
    """A new row, and a learnt row that says nearly the same under another label."""

    text: str
    label: Label
    learnt_text: str
    learnt_label: Label
    is_replaced: bool

    def __str__(self) -> str:
        fate = "It is replaced." if self.is_replaced else "It stays: give it too, if it is wrong."
        new, learnt = (as_text(each, "out of scope") for each in (self.label, self.learnt_label))
        return (
            f"{self.text[:80]!r} ({new}) contradicts the learnt row "
            f"{self.learnt_text[:80]!r} ({learnt}). {fate}"
        )


class AddedClasses(BaseModel):
    added: tuple[str, ...]
    """The new classes, if any."""
    rows: int
    contradicted: list[Contradiction]
    before: Metrics
    """The metrics of the old version on its validation rows."""
    after: Metrics
    """The metrics of the new version on those rows and on held-out rows of the new classes."""
    threshold: float
    operating_point: OperatingPoint | None
    """How the old version's named error rate was kept, if it had one."""
    model: RegisteredModel
    missed: list[str]
    """A message for each row that must pass, and fails."""
    warnings: list[str]


class MeasuredRate(BaseModel):
    value: float
    interval: Interval
    on: str
    """The kind of rows that it is true of."""


class Recalibrated(BaseModel):
    operating_point: OperatingPoint | None
    precision_point: PrecisionPoint | None
    protected: list[ProtectionCost]
    threshold: float
    before: dict[str, MeasuredRate]
    """The rates at the old threshold, on the same rows as `after`."""
    after: dict[str, MeasuredRate]
    model: RegisteredModel
    missed: list[str]
    warnings: list[str]


class Forgotten(BaseModel):
    rows: int
    """The number of the model's rows that are, or hold, one of the texts."""
    steps: list[str]
    unreached: list[str]
    """Where the texts may still be."""
    done: bool = False
    champion: int | None = None
    failures: list[str] = []


class SweepResult(BaseModel):
    search: str
    state: State
    run_id: str | None = None
    url: str | None = None
    trials: TrialCounts
    table: list[dict[str, str | int | float | None]]
    recommendation: str = ""
    csv: Path
    plot: Path
    warnings: list[str]


class SearchResult(BaseModel):
    """The result of a search, as `launch` returns it and `--json` prints it.

    The attributes that describe the winner are None or empty until the search has finished.

    Attributes
    ----------
    search : str
        The search's id.
    state : {"running", "finished", "stopped", "failed"}
        The state of the search. A stopped or failed search can be resumed.
    objective : {"eer", "far"}
        The error rate that the search minimises.
    run_id : str or None
        The id of the search's parent run in MLflow.
    url : str or None
        The page of its trials in the MLflow UI. For a local store, run `oos-search ui` first.
    trials : TrialCounts
        How many trials completed, stopped early and failed.
    out_of_time : bool
        Whether `time_budget` ended the search before it had run all its trials.
    encodings_screened : int
        How many random encodings were screened before the trials.
    stand_in_classes : list of str
        The classes that were left out to serve as out-of-scope rows in the `validation` metrics. It
        is empty if the data had enough out-of-scope rows of its own.
    embedders : list of str
        The names of the embedders that the model uses.
    embedder_losses : dict
        For each embedder that the search tried, the validation loss with it and those before it.
    milliseconds_per_text : float or None
        The median time that the model took to answer one text, on the machine of the search.
    finalists : list of FinalistCost
        The ensembles with more and more `tuned_encoders`, each with its `trials`, its validation
        `eer`, the `milliseconds` of an answer, and whether it `ships`.
    best : RankedTrial or None
        The winning trial, with its method, parameters and validation metrics. In an ensemble it is
        the best member.
    ensemble : list of RankedTrial
        The trials whose scores the model averages, `best` first.
    why : str or None
        Why `best` won. It need not be first on the leaderboard.
    leaderboard : list of RankedTrial
        The top trials on the validation rows, best first.
    comparisons : list of Comparison
        The default, and then each other encoding, detector and method at equal settings, with its
        `choice`, its `error`, and its `lead` over the default.
    screened_targets : dict
        For each encoding that the encoder could be tuned toward, the loss that the closed-form
        screen expects. The best comes first.
    tuning_targets : list of Comparison
        For each encoding that the encoder was tuned toward, the `error` of the frozen ensemble with
        that encoder, and its `lead` over the frozen ensemble alone.
    seconds_saved : float
        About how much of the workers' time ASHA saved by stopping trials early. With
        `time_budget` it is 0, as that time goes to other trials.
    baseline : Baseline or None
        The softmax baseline's trial and test metrics, and the winner's lead over it.
    validation : Metrics or None
        The winner's validation metrics. They are optimistic, because the same rows chose it.
    test : Metrics or None
        The winner's test metrics, or None if there are no test rows.
    live : LiveRates or None
        The registered model's estimated `answered_share`, `precision`, `far`, `frr` and `eer` on
        live traffic, with `intervals` and the number of labelled `rows`. It is None with no
        labelled traffic.
    new_topics : NewTopics or None
        The winner's `eer` and `far` against out-of-scope topics that nobody has labelled.
    openness : list of OpennessPoint
        The winner's `eer` and `macro_f1` on validation rows, at each `openness` and `known_share`
        of the classes.
    refit : Refit or None
        Set if the registered model has learnt the test rows too. The metrics are then those of the
        same winner before that last fit.
    threshold : float or None
        The out-of-scope score above which the winner rejects a text.
    operating_point : OperatingPoint or None
        The outcome of calibrating to a target rate, if `max_frr` or `max_far` was given.
    precision_point : PrecisionPoint or None
        With `min_precision`: whether it `is_held`, what the model `can_hold`, and how many
        `more_labels` would tell.
    teacher : TeacherFigures or None
        With a teacher's rows: their counts, the model's `agreement` with it and, on texts that a
        person labelled too, its `errors_alone` and the `errors_by_share` that is asked.
    protected : list of ProtectionCost
        For each class in `protect`, its `right` and `wrong` answers on the validation rows, and
        those without its protection, as `right_before` and `wrong_before`.
    model : RegisteredModel or None
        The registered version: its name, number and folder, and whether and why it was promoted.
    missed : list of str
        A message for each rate in `require_far` and `require_eer` that the winner does not meet,
        and for each row of `must_pass` that it gets wrong.
    error : str or None
        The error message, if the search failed.
    warnings : list of str
        The warnings about the data and the search.

    Examples
    --------
    >>> import oos_search
    >>> result = oos_search.launch(
    ...     "examples/bike_share.csv", preset="fast", trials=2, id="first", quiet=True
    ... )
    >>> result.search, result.state
    ('first', 'finished')
    >>> result.validation.eer < 0.3
    True
    """

    search: str
    state: State
    objective: str
    run_id: str | None = None
    url: str | None = None
    trials: TrialCounts = TrialCounts()
    out_of_time: bool = False
    encodings_screened: int = 0
    stand_in_classes: list[str] = []
    embedders: list[str] = []
    embedder_losses: dict[str, float] = {}
    milliseconds_per_text: float | None = None
    finalists: list[FinalistCost] = []
    best: RankedTrial | None = None
    ensemble: list[RankedTrial] = []
    why: str | None = None
    leaderboard: list[RankedTrial] = []
    comparisons: list[Comparison] = []
    screened_targets: dict[str, float] = {}
    tuning_targets: list[Comparison] = []
    seconds_saved: float = 0
    baseline: Baseline | None = None
    validation: Metrics | None = None
    test: Metrics | None = None
    live: LiveRates | None = None
    new_topics: NewTopics | None = None
    openness: list[OpennessPoint] = []
    refit: Refit | None = None
    threshold: float | None = None
    operating_point: OperatingPoint | None = None
    precision_point: PrecisionPoint | None = None
    teacher: TeacherFigures | None = None
    protected: list[ProtectionCost] = []
    model: RegisteredModel | None = None
    missed: list[str] = []
    error: str | None = None
    warnings: list[str] = []

    def metrics(self) -> dict[str, float]:
        """Return the winner's rates under their MLflow names, such as `validation_eer`."""
        validation = self.validation.rates("validation_") if self.validation else {}
        rates = validation | (self.test.rates("test_") if self.test else {})
        for kind, figures in (("live", self.live), ("new_topics", self.new_topics)):
            rates |= {
                f"{kind}_{name}": value for name, value in figures or () if isinstance(value, float)
            }
        return rates


Result: TypeAlias = SearchResult | SweepResult


@dataclass(frozen=True)
class Requirements:
    far: float | None = None
    eer: float | None = None

    def missed_by(self, figures: Metrics | LiveRates | None, side: str) -> list[str]:
        """Describe each requirement that is not met. A rate that is unknown counts as not met."""
        if figures is None:
            return []
        rates = (("FAR", figures.far, self.far), ("EER", figures.eer, self.eer))
        return [
            f"{name} on the {side} rows is {'unknown' if rate is None else f'{rate:.3f}'}, "
            f"and at most {limit:g} is required"
            for name, rate, limit in rates
            if limit is not None and (rate is None or rate > limit)
        ]

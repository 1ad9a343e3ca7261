"""What a trial's run holds: its name, tags, parameters and metrics."""

from collections.abc import Collection, Mapping
from functools import partial
from itertools import accumulate
from operator import itemgetter
from statistics import fmean
from typing import Any, Final

from mlflow.entities import Metric, Param

from oos_search.tuning.trial import KEPT_ITS_START, TrialRecord
from oos_trainers.methods.names import encoding_kind, trial_description

NOT_APPLICABLE: Final = "n/a"
CURVES: Final = ("loss", "eer")
"""The UI sorts metrics by name, so more curves would push `eer` off its Compare page."""
CLASSIFIER_TAGS: Final = ("dimensions", "head", "detector", "ces")


def trial_name(record: TrialRecord, role: str = "") -> str:
    """The UI's list shows only the start of a name, so the EER and the encoding come first."""
    proposal, name = record.proposal, f"{record.proposal.number:03} {record.proposal.method}"
    if not (record.tags and record.history):
        return name
    eer = f"{record.metrics['eer']:.3f}" if len(record.history) > record.previews else "stopped"
    note = f" ({KEPT_ITS_START})" if record.tags.get("ces") == KEPT_ITS_START else ""
    start = f"{eer} {trial_description(proposal.method, proposal.params)}"
    return f"{'★ ' * (role == 'winner')}{start}: {name} {role}".strip() + note


def trial_tags(record: TrialRecord) -> dict[str, str]:
    proposal = record.proposal
    draws = {f"draw.{name}": str(value) for name, value in proposal.draws.items()}
    return (
        draws
        | record.tags
        | {
            "kind": "baseline" if proposal.is_baseline else "trial",
            "equal_settings": str(proposal.role in ("default", "comparison")).lower(),
            "trial": str(proposal.number),
            "method": proposal.method,
            "encoding": (encoding := encoding_kind(proposal.method, proposal.params)),
            "random_or_ces": str(encoding in ("random", "ces")).lower(),
            "state": record.state,
            "node": record.node or "",
        }
    )


def trial_params(record: TrialRecord, shared: Collection[str]) -> list[Param]:
    """MLflow's plots drop a run that lacks a parameter, so each run has all that are `shared`."""
    proposal = record.proposal
    blanks = dict.fromkeys([*shared, *CLASSIFIER_TAGS], NOT_APPLICABLE)
    drawn = {name: value for name, value in proposal.draws.items() if name in shared}
    own = drawn | proposal.params | record.tags
    return params(blanks | own | {"method": proposal.method, "seed": proposal.seed})


def trial_metrics(record: TrialRecord) -> list[Metric]:
    """The best step's metrics under their plain names, and the best so far under `curve/`.

    The UI shows a curve's last value, so each curve ends on the trial's result.
    """
    history, result = record.history, {}
    if history and record.tags:
        best_so_far = partial(accumulate, func=partial(min, key=itemgetter("loss")))
        previews, others = history[: record.previews], history[record.previews :]
        steps = *best_so_far(previews), *best_so_far(others)
        history = [{name: step[name] for name in CURVES} for step in steps]
        result = record.metrics | {"best_step": record.best_step + 1}
        if not others:  # A preview's figures must not rank among results.
            result = {f"preview_{name}": value for name, value in record.metrics.items()}
    elif history:  # A sweep's draw has a step for each setting of a grid, and none is the best.
        result = {f"mean_{name}": fmean(step[name] for step in history) for name in history[0]}
    curves = [
        metric
        for step, values in enumerate(history, start=1)
        for metric in metrics({f"curve/{k}": v for k, v in values.items()}, record.ended, step)
    ]
    return metrics(result, record.ended) + curves


def metrics(values: Mapping[str, float], when: float, step: int = 0) -> list[Metric]:
    return [Metric(key, value, milliseconds(when), step) for key, value in values.items()]


def params(values: Mapping[str, Any]) -> list[Param]:
    return [Param(key, str(value)) for key, value in values.items()]


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)

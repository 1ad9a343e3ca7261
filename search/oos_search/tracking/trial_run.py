"""What a trial's run holds: its name, tags, parameters and metrics."""

from collections.abc import Collection, Mapping
from typing import Any, Final

from mlflow.entities import Metric, Param

from oos_search.tuning.trial import TrialRecord

NOT_APPLICABLE: Final = "n/a"
CLASSIFIER_TAGS: Final = ("dimensions", "head", "detector")


def trial_name(record: TrialRecord) -> str:
    size = f" N={record.links['dimensions']}" if record.links else ""
    return f"{record.proposal.number:03} {record.proposal.method}{size}"


def trial_tags(record: TrialRecord) -> dict[str, str]:
    proposal = record.proposal
    draws = {f"draw.{name}": str(value) for name, value in proposal.draws.items()}
    return (
        draws
        | record.links
        | {
            "kind": "baseline" if proposal.is_baseline else "trial",
            "trial": str(proposal.number),
            "method": proposal.method,
            "state": record.state,
            "node": record.node or "",
        }
    )


def trial_params(record: TrialRecord, shared: Collection[str]) -> list[Param]:
    """MLflow's plots drop a run that lacks a parameter, so each run has all that are `shared`."""
    proposal = record.proposal
    blanks = dict.fromkeys([*shared, *CLASSIFIER_TAGS], NOT_APPLICABLE)
    drawn = {name: value for name, value in proposal.draws.items() if name in shared}
    own = drawn | proposal.params | record.links
    return params(blanks | own | {"method": proposal.method, "seed": proposal.seed})


def trial_metrics(record: TrialRecord) -> list[Metric]:
    """The best step's metrics under their plain names, and every step's under `curve/`."""
    if not record.history:
        return []
    curves = [
        metric
        for step, values in enumerate(record.history, start=1)
        for metric in metrics({f"curve/{k}": v for k, v in values.items()}, record.ended, step)
    ]
    return metrics(record.metrics | {"best_step": record.best_step + 1}, record.ended) + curves


def metrics(values: Mapping[str, float], when: float, step: int = 0) -> list[Metric]:
    return [Metric(key, value, milliseconds(when), step) for key, value in values.items()]


def params(values: Mapping[str, Any]) -> list[Param]:
    return [Param(key, str(value)) for key, value in values.items()]


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)

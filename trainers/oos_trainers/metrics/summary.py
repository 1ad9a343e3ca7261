"""The metrics that are reported for a classifier on a set of labelled rows."""

from typing import TypeAlias

from pydantic import BaseModel

Interval: TypeAlias = tuple[float, float]


class Metrics(BaseModel):
    """Error rates at one threshold. A rate is None if there are no rows to measure it on."""

    rows: int
    """The number of rows, in scope and out of scope together."""
    oos_rows: int
    eer: float | None
    far: float | None
    frr: float | None
    iser: float | None
    auroc: float | None
    macro_f1: float
    pooled_f1: float
    intervals: dict[str, Interval] = {}
    """The 95 % interval of each rate, by its name, if intervals were computed."""

    def rates(self, prefix: str = "") -> dict[str, float]:
        """The rates that could be measured, by name, as MLflow logs them."""
        return {prefix + name: value for name, value in self if isinstance(value, float)}

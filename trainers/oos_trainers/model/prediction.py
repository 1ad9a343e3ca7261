"""The answer of a model for one text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ranked:
    label: str
    score: float


@dataclass(frozen=True)
class Prediction:
    text: str
    label: str | None
    """None when the text is rejected."""
    out_of_scope: bool
    oos_score: float
    """Larger is more out of scope. Above `threshold`, the text is rejected."""
    threshold: float
    ranking: list[Ranked]
    """Every class, best first, also when the text is rejected."""

"""The answer of a model for one text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ranked:
    """A class with its score for one text. A larger score is a better match."""

    label: str
    score: float


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one text.

    Attributes
    ----------
    text : str
        The text that was classified.
    label : str or None
        The best class, or None if the text is rejected.
    out_of_scope : bool
        Whether the text is rejected.
    oos_score : float
        Larger is more out of scope. The scale depends on the method; it is not a probability.
    threshold : float
        The model's threshold. The text is rejected if `oos_score` is above it.
    ranking : list of Ranked
        Every class with its `label` and `score`, best first, even if the text is rejected.

    Examples
    --------
    >>> from oos_trainers import load
    >>> [prediction] = load("bike_model").predict(["a recipe for lentil soup"])
    >>> prediction.label, prediction.out_of_scope
    (None, True)
    >>> prediction.oos_score > prediction.threshold
    True
    """

    text: str
    label: str | None
    out_of_scope: bool
    oos_score: float
    threshold: float
    ranking: list[Ranked]

"""The answer of a model for one text."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Ranked:
    """A class with its score for one text. A larger score is a better match."""

    label: str
    score: float


@dataclass(frozen=True)
class Neighbour:
    """A row that the model learnt. Its label is None if it is out of scope.

    The labels of a row that has several are joined by " | ".
    """

    text: str
    label: str | None
    similarity: float


@dataclass(frozen=True)
class Request:
    """A part of a message that asks for one class."""

    text: str
    label: str
    confidence: float | None


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one text.

    `confidence`, `shortlist` and `nearest` are None if the model was saved without what they need.

    Attributes
    ----------
    text : str
        The text that was classified.
    label : str or None
        The class of the text's main request, or None if the text is rejected.
    out_of_scope : bool
        Whether the text is rejected.
    oos_score : float
        Larger is more out of scope. The scale depends on the method; it is not a probability.
    threshold : float
        The model's threshold. The text is rejected if `oos_score` is above it.
    ranking : list of Ranked
        Every class with its `label` and `score`, best first, even if the text is rejected.
        `top_k` cuts the list.
    confidence : float or None
        The chance that this answer, a label or a rejection, is right.
    shortlist : list of str or None
        Up to five classes to offer, best first. A search reports how often they hold the right one.
    nearest : list of Neighbour or None
        With `explain`, the nearest learnt rows, each with its `text`, `label` and `similarity`.
    requests : list of Request
        Each request in the text, in order, with its `text`, `label` and `confidence`. It is empty
        if the text is rejected.
    reason : str
        What decided: `score`, `learnt` (the model has this very text as a row), `unreadable`,
        `declined` (as in "don't cancel it"), `protected`, `unsure` (under a named precision) or
        `excluded` (by `only`). With a `SecondOpinion` it may be `teacher`.
    sure : bool
        Whether a program can act on the answer. Taken together, the sure labels are right with the
        model's precision, which is 0.9 unless one was named, and so are the sure rejections.
    unhandled : list of str
        The parts of the text that are neither filler nor answered.
    labels : list of str
        Every class that applies, best first, so `label` is the first. There is more than one only
        if the model learnt rows with several labels. It is empty if the text is rejected.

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
    confidence: float | None = None
    shortlist: list[str] | None = None
    nearest: list[Neighbour] | None = None
    requests: list[Request] = field(default_factory=list)
    reason: str = "score"
    sure: bool = False
    unhandled: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)

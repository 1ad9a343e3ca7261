"""The whole chain: text -> embedder -> head -> detector -> threshold -> label or out of scope."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Final, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from oos_trainers.arrays import Ints
from oos_trainers.classifier import Classifier
from oos_trainers.detectors.base import Scores
from oos_trainers.embedders import embed
from oos_trainers.embedders.base import Embedder
from oos_trainers.metrics import Scored
from oos_trainers.parts import Part
from oos_trainers.rows import Inputs, Rows, class_indices
from oos_trainers.text import digests, is_unreadable

FEW_TEXTS: Final = 256

_thread_pools = cache(ThreadpoolController)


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


@dataclass(frozen=True)
class Fitted(Part, kind="fitted"):
    """Everything in a model that a search learnt."""

    classes: tuple[str, ...]
    classifier: Classifier
    threshold: float
    trained_on: Ints
    """The digests of the training texts."""
    validated_on: Ints
    """The digests of the validation texts."""
    validation: Scored
    """Their scores, each from a classifier that had not learnt from that text."""
    calibration: Scored | None = None
    """The scores of rows that neither trained nor picked it, if it has been given any."""
    calibrated_on: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    rehearsal: Scored | None = None
    """If classes stood in for out-of-scope rows: the scores of the classifier without them."""

    @property
    def learnt_from(self) -> Ints:
        """The digests of the texts that trained or picked it."""
        return np.append(self.trained_on, self.validated_on)

    def __call__(self, inputs: Inputs) -> Scores:
        """An unreadable text embeds somewhere, and may land in a class. It is rejected by rule."""
        scores = self.classifier(inputs)
        unreadable = np.flatnonzero(list(map(is_unreadable, inputs.texts)))
        if not unreadable.size:  # `isin` would sort every digest, which takes as long as the head.
            return scores
        untaught = unreadable[~np.isin(digests(inputs[unreadable].texts), self.learnt_from)]
        beyond_all = self.validation.oos_score.max(initial=self.threshold) + 1e-3
        scores.oos[untaught] = np.maximum(scores.oos[untaught], beyond_all)
        return scores

    def calibrated(self, rows: Rows) -> Self:
        return replace(self, calibration=self.score(rows), calibrated_on=digests(rows.inputs.texts))

    def score(self, rows: Rows) -> Scored:
        return self(rows.inputs).against(rows.labels)


@dataclass(frozen=True)
class Model:
    """A classifier that can say "none of these". `oos_trainers.load` opens a saved one."""

    embedders: tuple[Embedder, ...]
    fitted: Fitted

    @property
    def classes(self) -> tuple[str, ...]:
        return self.fitted.classes

    @property
    def threshold(self) -> float:
        return self.fitted.threshold

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        """A prediction for each text, in order."""
        if isinstance(texts, str):
            raise TypeError("predict takes a list of texts: write predict([text]).")
        if len(texts) == 0:
            return []
        inputs = embed(texts, self.embedders)
        # NumPy's threads spin on after a product, and would slow torch's in the next call.
        with _thread_pools().limit(limits=1 if len(texts) < FEW_TEXTS else None, user_api="blas"):
            scores = self.fitted(inputs)
        orders = np.argsort(-scores.classes, axis=1, kind="stable")
        rows = zip(
            texts, scores.oos.tolist(), scores.classes.tolist(), orders.tolist(), strict=True
        )
        return [self._prediction(*row) for row in rows]

    def score(self, texts: Sequence[str], labels: Sequence[str | None]) -> Scored:
        """The answers on labelled texts. None, or a label the model lacks, means out of scope."""
        rows = Rows(embed(texts, self.embedders), class_indices(labels, self.classes))
        return self.fitted.score(rows)

    def score_unseen(self, texts: Sequence[str], labels: Sequence[str | None]) -> Scored:
        """Like `score`, owing nothing to having seen a text. A training text's score is NaN."""
        now, kept, hashes = self.score(texts, labels), self.fitted.validation, digests(texts)
        position = {key: len(texts) + row for row, key in enumerate(self.fitted.validated_on)}
        scored = Scored.joined([now, kept])[
            np.array([position.get(k, n) for n, k in enumerate(hashes)])
        ]
        oos_score = np.where(np.isin(hashes, self.fitted.trained_on), np.nan, scored.oos_score)
        return Scored(now.labels, scored.best_class, oos_score)

    def _prediction(
        self, text: str, oos_score: float, class_scores: list[float], order: list[int]
    ) -> Prediction:
        ranking = [Ranked(self.classes[index], class_scores[index]) for index in order]
        rejected = oos_score > self.threshold
        label = None if rejected else ranking[0].label
        return Prediction(text, label, rejected, oos_score, self.threshold, ranking)

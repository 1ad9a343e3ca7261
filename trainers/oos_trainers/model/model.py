"""The whole chain: text -> embedder -> head -> detector -> threshold -> label or out of scope."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Final

import numpy as np
from threadpoolctl import ThreadpoolController

from oos_trainers.core.rows import Rows, class_indices
from oos_trainers.core.text import digests
from oos_trainers.core.validation import check_same_length, checked_texts
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.prediction import Prediction, Ranked

FEW_TEXTS: Final = 256

_thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True)
class Model:
    """A classifier that can say "none of these". `oos_trainers.load` opens a saved one."""

    embedders: tuple[Embedder, ...]
    fitted: FittedClassifier

    @property
    def classes(self) -> tuple[str, ...]:
        return self.fitted.classes

    @property
    def threshold(self) -> float:
        return self.fitted.threshold

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """A prediction for each text, in order."""
        texts = checked_texts(texts)
        if not texts:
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

    def score(self, texts: Sequence[str], labels: Sequence[str | None]) -> LabelledScores:
        """The answers on labelled texts. None, or a label the model lacks, means out of scope."""
        texts = checked_texts(texts)
        check_same_length(texts, labels)
        return self.fitted.score(
            Rows(embed(texts, self.embedders), class_indices(labels, self.classes))
        )

    def score_unseen(self, texts: Sequence[str], labels: Sequence[str | None]) -> LabelledScores:
        """Like `score`, owing nothing to having seen a text. A training text's score is NaN."""
        now, kept, hashes = self.score(texts, labels), self.fitted.validation, digests(texts)
        position = {key: len(texts) + row for row, key in enumerate(self.fitted.validated_on)}
        scored = LabelledScores.joined([now, kept])[
            np.array([position.get(k, n) for n, k in enumerate(hashes)])
        ]
        oos_score = np.where(np.isin(hashes, self.fitted.trained_on), np.nan, scored.oos_score)
        return LabelledScores(now.labels, scored.best_class, oos_score)

    def _prediction(
        self, text: str, oos_score: float, class_scores: list[float], order: list[int]
    ) -> Prediction:
        ranking = [Ranked(self.classes[index], class_scores[index]) for index in order]
        rejected = oos_score > self.threshold
        label = None if rejected else ranking[0].label
        return Prediction(text, label, rejected, oos_score, self.threshold, ranking)


def with_cache(model: Model, folder: Path) -> Model:
    """The same model, with its embeddings kept in `folder`."""
    return replace(model, embedders=tuple(CachedEmbedder(each, folder) for each in model.embedders))

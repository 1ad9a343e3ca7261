"""The whole chain: text -> embedder -> head -> detector -> threshold -> label or out of scope."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Final

import numpy as np
from threadpoolctl import ThreadpoolController

from oos_trainers.core.rows import class_indices
from oos_trainers.core.validation import check_same_length, checked_texts
from oos_trainers.detectors.base import DetectorOutput
from oos_trainers.errors import InputError
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.embedder import Embedder
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.prediction import Prediction, Ranked, Request
from oos_trainers.model.readings import Message, Reading

FEW_TEXTS: Final = 256
BLOCK_TEXTS: Final = 8192

_thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True)
class Model:
    """A fitted text classifier that can answer "none of these".

    Get one from `load`, or as the `model_` of a fitted `OpenSetClassifier`.

    Attributes
    ----------
    classes : tuple of str
        The names of the in-scope classes.
    threshold : float
        A text whose out-of-scope score is above this is rejected.
    embedders : tuple of Embedder
        The sentence embedders, whose vectors are concatenated.
    fitted : FittedClassifier
        The classifiers, the threshold and the stored validation scores.

    Examples
    --------
    >>> from oos_trainers import load
    >>> model = load("bike_model")
    >>> "unlock_problem" in model.classes
    True
    >>> [prediction] = model.predict(["my bike will not unlock"])
    >>> prediction.oos_score > model.threshold
    False
    """

    embedders: tuple[Embedder, ...]
    fitted: FittedClassifier

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the in-scope classes, in the order of their indices."""
        return self.fitted.classes

    @property
    def threshold(self) -> float:
        """The out-of-scope score above which a text is rejected."""
        return self.fitted.threshold

    def predict(
        self, texts: Iterable[str], *, top_k: int | None = None, explain: bool = False
    ) -> list[Prediction]:
        """Label each text, or reject it as out of scope.

        Parameters
        ----------
        texts : list, array or Series of str
            The texts. Put a single text in a list.
        top_k : int, optional
            How many classes each `ranking` lists. The default is all of them.
        explain : bool, default=False
            Whether to fill in `nearest`, the learnt rows that are most like each text.

        Returns
        -------
        list of Prediction
            One prediction for each text, in order.

        Examples
        --------
        >>> from oos_trainers import load
        >>> model = load("bike_model")
        >>> predictions = model.predict(["my bike will not unlock", "a recipe for lentil soup"])
        >>> [prediction.label for prediction in predictions]
        ['unlock_problem', None]
        """
        texts = checked_texts(texts)
        if top_k is not None and top_k < 1:
            raise InputError(f"top_k is {top_k}. Give 1 or more.")
        return [
            prediction
            for block, messages in read_blocks(self, texts)
            for prediction in self._predictions(block, messages, top_k, explain)
        ]

    def score(self, texts: Sequence[str], labels: Sequence[str | None]) -> LabelledScores:
        """Score labelled texts, to measure the model's error rates.

        Parameters
        ----------
        texts : list, array or Series of str
            The texts.
        labels : list, array or Series of str or None
            The true label of each text. None, or a label not in `classes`, means out of scope.

        Returns
        -------
        LabelledScores
            An object that offers:

            - `labels`: each text's true index in `classes`, or -1 if it is out of scope.
            - `best_class`: the index of each text's best class, whatever the threshold.
            - `oos_score`: each text's out-of-scope score. Larger is more out of scope.
            - `curve.eer()`: the equal error rate. It needs in-scope and out-of-scope texts.
            - `rates(threshold)`: the metrics at a threshold, as the attributes `far`, `frr`,
              `iser`, `eer`, `auroc`, `macro_f1` and `pooled_f1`.

        Examples
        --------
        >>> from oos_trainers import load
        >>> model = load("bike_model")
        >>> texts = ["my bike will not unlock", "a recipe for lentil soup"]
        >>> scores = model.score(texts, ["unlock_problem", None])
        >>> model.classes[scores.best_class[0]]
        'unlock_problem'
        >>> float(scores.curve.eer())
        0.0
        >>> rates = scores.rates(model.threshold)
        >>> rates.far, rates.frr
        (0.0, 0.0)
        """
        texts = checked_texts(texts)
        check_same_length(texts, labels)
        return scores_of_texts(self, texts).against(class_indices(labels, self.classes))

    def score_unseen(self, texts: Sequence[str], labels: Sequence[str | None]) -> LabelledScores:
        """Score labelled texts out of sample, even if the model has seen some of them.

        A validation or reviewed text gets its stored out-of-sample score, and a training text gets
        NaN, even with other capitals or punctuation. Any other text is scored as by `score`.

        Parameters
        ----------
        texts : list, array or Series of str
            The texts.
        labels : list, array or Series of str or None
            The true label of each text. None, or a label not in `classes`, means out of scope.

        Returns
        -------
        LabelledScores
            As from `score`. Drop the rows whose `oos_score` is NaN before computing any rate.

        Examples
        --------
        >>> import numpy as np
        >>> import pandas as pd
        >>> from oos_trainers import load
        >>> rows = pd.read_csv("examples/bike_share.csv")
        >>> scores = load("bike_model").score_unseen(rows.text, rows.label)
        >>> unseen = scores[~np.isnan(scores.oos_score)]
        >>> 0 < len(unseen.labels) < len(rows)
        True
        """
        current, stored = (
            self.score(texts, labels),
            self.fitted.as_answered(self.fitted.left_out.rows),
        )
        hashes = self.fitted.digests(checked_texts(texts))
        position = {key: len(texts) + row for row, key in enumerate(self.fitted.validated_on)}
        scored = LabelledScores.concatenate([current, stored])[
            np.array([position.get(k, n) for n, k in enumerate(hashes)])
        ]
        oos_score = np.where(np.isin(hashes, self.fitted.trained_on), np.nan, scored.oos_score)
        return LabelledScores(current.labels, scored.best_class, oos_score, scored.class_scores)

    def _predictions(
        self, texts: Sequence[str], messages: list[Message], top_k: int | None, explain: bool
    ) -> Iterator[Prediction]:
        fitted, mains = self.fitted, [message.main for message in messages]
        scores = fitted.answers(mains)
        rejected, unknown = scores.oos > self.threshold, [None] * len(texts)
        confidences = self._confidences(scores)
        gap = fitted.confidence.shortlist_gap if fitted.confidence else None
        stored = fitted.stored_rows if explain else None
        nearest = (
            list(stored.nearest([m.vector for m in mains], self.classes)) if stored else unknown
        )

        for row, order in enumerate(np.argsort(-scores.classes, axis=1, kind="stable")):
            ordered = scores.classes[row, order]
            names = [self.classes[index] for index in order.tolist()]
            shortlist = names[:1] if names[0] in fitted.protected else None
            if gap is not None:
                shortlist = names[: np.sum(ordered[0] - ordered <= gap)]
            yield Prediction(
                texts[row],
                label=None if rejected[row] else names[0],
                out_of_scope=bool(rejected[row]),
                oos_score=float(scores.oos[row]),
                threshold=self.threshold,
                ranking=list(map(Ranked, names[:top_k], ordered.tolist())),
                confidence=confidences[row],
                shortlist=shortlist,
                nearest=nearest[row],
                requests=[] if rejected[row] else self._requests(messages[row], confidences[row]),
            )

    def _requests(self, message: Message, main_confidence: float | None) -> list[Request]:
        def is_accepted(part: Reading) -> bool:
            """The main request has passed its class's protection already."""
            is_main = part.best_class == message.main.best_class and part.score <= self.threshold
            return is_main or self.fitted.accepts(part)

        found = message.requests(is_accepted)
        others = self._confidences(self.fitted.answers(found)) if found[1:] else [main_confidence]
        return [
            Request(reading.part.text, self.classes[reading.best_class], confidence)
            for reading, confidence in zip(found, others, strict=True)
        ]

    def _confidences(self, scores: DetectorOutput) -> list[float | None]:
        if not self.fitted.confidence:
            return [None] * len(scores.oos)
        return list(self.fitted.confidence(scores, scores.oos > self.threshold).tolist())


def read_blocks(
    model: Model, texts: Sequence[str]
) -> Iterator[tuple[Sequence[str], list[Message]]]:
    """Read the texts a block at a time, which bounds the memory."""
    for start in range(0, len(texts), BLOCK_TEXTS):
        block = texts[start : start + BLOCK_TEXTS]
        # BLAS threads busy-wait after a matrix product, which would slow the next embedding.
        with _thread_pools().limit(limits=1 if len(block) < FEW_TEXTS else None, user_api="blas"):
            messages = model.fitted.read(block, model.embedders)
        yield block, list(map(model.fitted.with_other_request, messages))


def scores_of_texts(model: Model, texts: Sequence[str]) -> DetectorOutput:
    mains = ([message.main for message in messages] for _, messages in read_blocks(model, texts))
    nothing = DetectorOutput(np.empty((0, len(model.classes))), np.empty(0))
    return DetectorOutput.concatenate([nothing, *map(model.fitted.answers, mains)])


def with_cache(model: Model, folder: Path) -> Model:
    """The same model, with its embeddings kept in `folder`."""
    return replace(model, embedders=tuple(CachedEmbedder(each, folder) for each in model.embedders))

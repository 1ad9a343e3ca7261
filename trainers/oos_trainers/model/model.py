"""The whole chain: text -> reader -> embedder -> head -> detector -> decision -> answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Final

import numpy as np
from threadpoolctl import ThreadpoolController

from oos_trainers.core.label_sets import unpadded
from oos_trainers.core.labels import Label
from oos_trainers.core.rows import class_sets
from oos_trainers.core.validation import check_same_length, checked_texts
from oos_trainers.errors import InputError, quoted
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.embedder import Embedder
from oos_trainers.metrics.scores import LabelledScores, Reason, Scores
from oos_trainers.model.confidence import MAX_SHORTLIST
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.prediction import Prediction, Ranked, Request
from oos_trainers.reading.message import Message, Reading, scores_of
from oos_trainers.reading.requests import requests_of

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
        self,
        texts: Iterable[str],
        *,
        top_k: int | None = None,
        explain: bool = False,
        only: Iterable[str] | None = None,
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
        only : list of str, optional
            The labels that make sense now. A text that is clearly of another class is rejected.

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
        model = self if only is None else self._limited_to(only)
        return [
            prediction
            for block, messages in read_blocks(model, texts)
            for prediction in model._predictions(block, messages, top_k, explain)
        ]

    def score(self, texts: Sequence[str], labels: Sequence[Label]) -> LabelledScores:
        """Score labelled texts, to measure the model's error rates.

        Parameters
        ----------
        texts : list, array or Series of str
            The texts.
        labels : list, array or Series of str or None
            The true label of each text. None, or a label not in `classes`, means out of scope.
            A text with several labels has a list of them.

        Returns
        -------
        LabelledScores
            An object that offers:

            - `labels`: each text's true index in `classes`, or -1 if it is out of scope.
              `label_sets` has all of a text's indices, in a row that is filled up with -1.
            - `best_class`: the index of each text's best class, whatever the threshold.
            - `oos_score`: each text's out-of-scope score. Larger is more out of scope.
            - `curve.eer()`: the equal error rate. It needs in-scope and out-of-scope texts.
            - `rates(threshold)`: the metrics at a threshold, as the attributes `far`, `frr`,
              `iser`, `eer`, `auroc`, `macro_f1`, `pooled_f1`, `micro_f1` and `exact_share`.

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
        return scores_of_texts(self, texts).against(class_sets(labels, self.classes))

    def score_unseen(self, texts: Sequence[str], labels: Sequence[Label]) -> LabelledScores:
        """Score labelled texts out of sample, even if the model has seen some of them.

        A validation or reviewed text gets its stored out-of-sample score, and a training text gets
        NaN, even with other capitals or punctuation. Any other text is scored as by `score`.

        Parameters
        ----------
        texts : list, array or Series of str
            The texts.
        labels : list, array or Series of str or None
            The true label of each text. None, or a label not in `classes`, means out of scope.
            A text with several labels has a list of them.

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
        current, left_out = self.score(texts, labels), self.fitted.left_out
        keys = self.fitted.keys(checked_texts(texts))
        place = {key: len(keys) + row for row, key in enumerate(left_out.keys)}
        scored = LabelledScores.concatenate([current, self.fitted.decision(left_out.rows)])[
            np.array([place.get(key, row) for row, key in enumerate(keys)], np.int64)
        ]
        is_trained = np.isin(keys, self.fitted.trained_on)
        oos_score = np.where(is_trained, np.nan, scored.oos_score)
        return replace(scored, label_sets=current.label_sets, oos_score=oos_score)

    def _limited_to(self, only: Iterable[str]) -> "Model":
        labels = [only] if isinstance(only, str) else list(map(str, only))
        if unknown := [label for label in labels if label not in self.classes]:
            raise InputError(
                f"only: there is no class {unknown[0]!r}. Choose from: {quoted(self.classes)}."
            )
        decision = replace(
            self.fitted.decision, allowed=np.array([each in labels for each in self.classes])
        )
        return replace(self, fitted=replace(self.fitted, decision=decision))

    def _predictions(
        self, texts: Sequence[str], messages: list[Message], top_k: int | None, explain: bool
    ) -> Iterator[Prediction]:
        fitted, mains = self.fitted, [message.main for message in messages]
        decision, unknown = fitted.decision, [None] * len(texts)
        scores = decision(raw := scores_of(mains))
        rejected, confidences = (
            scores.is_rejected(self.threshold),
            decision.confidences(raw, scores),
        )
        gap = decision.confidence.shortlist_gap if decision.confidence else None
        stored = fitted.stored_rows if explain else None
        nearest = (
            list(stored.nearest([m.vector for m in mains], self.classes)) if stored else unknown
        )

        applying = unpadded(scores.answers(self.threshold))
        for row, order in enumerate(np.argsort(-scores.class_scores, axis=1, kind="stable")):
            order = order if decision.allowed is None else order[decision.allowed[order]]
            ordered = scores.class_scores[row, order]
            names = [self.classes[index] for index in order.tolist()]
            shortlist = names[:1] if scores.reasons[row] == Reason.PROTECTED else None
            if gap is not None:
                shortlist = names[: min(MAX_SHORTLIST, np.sum(ordered >= ordered[:1] - gap))]
            found = (
                [] if rejected[row] else self._requests(messages[row], names[0], confidences[row])
            )
            unhandled = _unhandled(messages[row], found, applying[row])
            ranked = sorted(applying[row], key=lambda at: -scores.class_scores[row, at])
            yield Prediction(
                texts[row],
                label=None if rejected[row] else names[0],
                out_of_scope=bool(rejected[row]),
                oos_score=float(scores.oos_score[row]),
                threshold=self.threshold,
                ranking=list(map(Ranked, names[:top_k], ordered.tolist())),
                confidence=confidences[row],
                shortlist=shortlist,
                nearest=nearest[row],
                requests=found,
                reason=Reason(scores.reasons[row]).public_name,
                sure=not scores.is_unsure[row],
                unhandled=unhandled,
                labels=[self.classes[index] for index in ranked],
            )

    def _requests(
        self, message: Message, label: str, main_confidence: float | None
    ) -> list[Request]:
        def is_accepted(part: Reading) -> bool:
            """The main request has passed its class's protection already."""
            reason, is_main = (
                _reason_to_reject(self, part),
                part.best_class == message.main.best_class,
            )
            return reason is None or (is_main and reason in (Reason.PROTECTED, Reason.UNSURE))

        found, decision = requests_of(message, is_accepted), self.fitted.decision
        if not found[1:]:
            return [Request(message.main.text, label, main_confidence)]
        shown = decision(raw := scores_of(found))
        labels = (self.classes[best] for best in shown.best_class)
        return list(
            map(Request, (each.text for each in found), labels, decision.confidences(raw, shown))
        )


def _unhandled(message: Message, requests: list[Request], classes: Sequence[int]) -> list[str]:
    if not requests:
        return list(filter(str.strip, message.sentences)) if message.has_request else []
    answered = [request.text for request in requests] if requests[1:] else []
    strays = (
        part.text for part in message.strays if not (classes[1:] and part.best_class in classes)
    )
    left = [text for text in strays if not any(text in each or each in text for each in answered)]
    return [text for text in left if sum(text in other for other in left) == 1]


def read_blocks(
    model: Model, texts: Sequence[str]
) -> Iterator[tuple[Sequence[str], list[Message]]]:
    """Read the texts a block at a time, which bounds the memory."""
    for start in range(0, len(texts), BLOCK_TEXTS):
        block = texts[start : start + BLOCK_TEXTS]
        # BLAS threads busy-wait after a matrix product, which would slow the next embedding.
        with _thread_pools().limit(limits=1 if len(block) < FEW_TEXTS else None, user_api="blas"):
            messages = model.fitted.read(block, model.embedders)
        if model.fitted.protected or model.fitted.decision.allowed is not None:
            for message in (each for each in messages if each.parts):
                _pass_over_protected(model, message)
        yield block, messages


def _pass_over_protected(model: Model, message: Message) -> None:
    """If the main request is rejected only for its class, another one takes its place."""
    if _reason_to_reject(model, main := message.main) in (Reason.PROTECTED, Reason.EXCLUDED):
        others = (part for part in message.parts if part.best_class != main.best_class)
        accepted = (part for part in others if _reason_to_reject(model, part) is None)
        if other := min(accepted, key=Reading.doubt, default=None):
            message.main = replace(other, has_sign_of_doubt=True)
            message.strays = [main, *(part for part in message.strays if part.text != other.text)]


def _reason_to_reject(model: Model, reading: Reading) -> Reason | None:
    shown = model.fitted.decision(scores_of([reading]))
    return Reason(shown.reasons[0]) if shown.is_rejected(model.threshold)[0] else None


def scores_of_texts(model: Model, texts: Sequence[str]) -> Scores:
    """The scores that users see."""
    mains = ([message.main for message in messages] for _, messages in read_blocks(model, texts))
    nothing = Scores.of_classifier(np.empty((0, len(model.classes))), np.empty(0))
    return model.fitted.decision(Scores.concatenate([nothing, *map(scores_of, mains)]))


def with_cache(model: Model, folder: Path) -> Model:
    """The same model, with its embeddings kept in `folder`."""
    return replace(model, embedders=tuple(CachedEmbedder(each, folder) for each in model.embedders))

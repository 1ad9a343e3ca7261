"""Asks a teacher about the answers that a model is not sure of."""

import threading
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Final

import numpy as np

from oos_trainers.core.labels import Label, names_in
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example, named
from oos_trainers.errors import InputError
from oos_trainers.features.embedding import embed
from oos_trainers.model.decision import MARGIN
from oos_trainers.model.model import Model
from oos_trainers.model.prediction import Prediction, Request
from oos_trainers.teaching.intents import Intent, intents_of
from oos_trainers.teaching.labelling import label_texts
from oos_trainers.teaching.teacher import Teacher, TeacherLike

CANDIDATES: Final = 5
RECENT_TEXTS: Final = 1000


class SecondOpinion:
    """A model together with a teacher, which answers where the model is not sure.

    Parameters
    ----------
    model : Model
        The model, as `load` gives it.
    teacher : str or function
        The name of a model on a server that speaks OpenAI's chat protocol, or any function that
        takes a prompt and returns the reply.
    teacher_url : str, optional
        The server's address, such as "http://localhost:11434/v1". The default is OpenAI's.
    ask_share : float, optional
        The largest share of the texts to ask about. The least sure go first.
    teacher_max_calls : int, optional
        After this many calls, the model answers alone.
    teacher_timeout : float, default=120
        The seconds that a call may take. After them the model's own answer stands.

    Examples
    --------
    >>> from oos_trainers import SecondOpinion, load
    >>> def teacher(prompt):
    ...     return '{"answers": [{"id": 0, "intent": null}]}'
    >>> model = SecondOpinion(load("bike_model"), teacher)
    >>> [answer] = model.predict(["I decided not to cancel my membership"])
    >>> answer.label, answer.reason
    (None, 'teacher')
    """

    def __init__(
        self,
        model: Model,
        teacher: TeacherLike,
        *,
        teacher_url: str | None = None,
        ask_share: float | None = None,
        teacher_max_calls: int | None = None,
        teacher_timeout: float | None = None,
    ) -> None:
        self.model = model
        self.asker = Asker(
            Teacher(teacher, teacher_url, teacher_max_calls, teacher_timeout), ask_share
        )

    def predict(
        self, texts: Iterable[str], *, top_k: int | None = None, **options: Any
    ) -> list[Prediction]:
        """Answer as `Model.predict` does, whose arguments it takes.

        Returns
        -------
        list of Prediction
            The teacher's answers have the `reason` "teacher", and no `confidence`.
        """
        return self.asker.revised(self.model, self.model.predict(texts, **options), top_k)


class Asker:
    """It outlives a model, so that a server's budgets hold when the champion changes."""

    def __init__(self, teacher: Teacher, share: float | None) -> None:
        if share is not None and not 0 <= share <= 1:
            raise InputError(f"--ask-share is {share:g}. Give a share from 0 to 1.")
        self.teacher, self._share, self._lock = (
            teacher,
            1 if share is None else share,
            threading.Lock(),
        )
        self._recent: deque[float] = deque(maxlen=RECENT_TEXTS)
        self._credit = 0.0

    def revised(
        self,
        model: Model,
        answers: Sequence[Prediction],
        top_k: int | None,
        seconds: float | None = None,
    ) -> list[Prediction]:
        """The `answers` must rank every class. `seconds` limits the time for all of them."""
        asked, revised = self.chosen(answers), list(answers)
        texts = [answers[at].text for at in asked]
        # Each text has a call of its own, so that it cannot sway another's answer.
        labels = label_texts(
            self.teacher,
            texts,
            lambda call: _candidates(model, answers[asked[call[0]]]),
            model.fitted.reader.has_several_labels,
            seconds,
            1,
        )
        for place, label in labels.items():
            revised[asked[place]] = _with_opinion(answers[asked[place]], label, model)
        return [replace(each, ranking=each.ranking[:top_k]) for each in revised]

    def chosen(self, answers: Sequence[Prediction]) -> list[int]:
        """Texts may come one at a time, so recent ones show which count as the least sure."""
        doubts = [-1.0 if each.sure else 1 - (each.confidence or 0) for each in answers]
        with self._lock:
            pooled = [*self._recent, *doubts]
            self._recent += doubts
            least = max(0.0, float(np.quantile(pooled or [0], 1 - self._share)))
            self._credit = min(self._credit, self._share * RECENT_TEXTS) + self._share * len(
                answers
            )
            order = sorted(range(len(answers)), key=lambda at: -doubts[at])
            chosen = [at for at in order if doubts[at] >= least][: int(self._credit + 1e-9)]
            self._credit -= len(chosen)
        return chosen


def opinion_wins(best_class: str, is_rejected: bool, opinion: Label) -> bool:
    """Teachers accept too much, so one overturns a rejection only for the best class."""
    return not opinion or best_class in names_in(opinion) or not is_rejected


def _with_opinion(answer: Prediction, opinion: Label, model: Model) -> Prediction:
    if not opinion_wins(answer.ranking[0].label, answer.out_of_scope, opinion):
        return answer
    ranking = sorted(answer.ranking, key=lambda each: each.label not in names_in(opinion))
    labels = [each.label for each in ranking[: len(names_in(opinion))]]
    if model.fitted.protected.keys() & set(labels) - set(answer.labels):
        return answer  # A protected class needs the model's evidence.
    label = next(iter(labels), None)
    is_same, threshold = label == answer.label, answer.threshold
    return replace(
        answer,
        label=label,
        labels=labels,
        out_of_scope=label is None,
        oos_score=min(answer.oos_score, threshold)
        if label
        else max(answer.oos_score, threshold + MARGIN),
        ranking=ranking,
        confidence=None,
        requests=answer.requests
        if is_same
        else [Request(answer.text, label, None)]
        if label
        else [],
        unhandled=answer.unhandled if is_same else [] if label else [answer.text],
        reason="teacher",
    )


def _candidates(model: Model, answer: Prediction) -> list[Intent]:
    """The likeliest classes, each with its description and its rows that are nearest the text."""
    count = CANDIDATES + len(answer.labels[1:])
    names, found = [each.label for each in answer.ranking[:count]], {}
    if stored := model.fitted.stored_rows:
        [vector] = embed([answer.text], model.embedders, model.fitted.reader.speller).vectors
        rows = np.flatnonzero(
            np.isin(stored.label_sets, list(map(model.classes.index, names))).any(axis=1)
        )
        rows = rows[np.argsort(-stored.vectors[rows] @ vector)]
        found = intents_of(
            Example(stored.texts[at], label, origin=Origin(stored.origins[at]))
            for at, label in zip(rows, named(stored.label_sets[rows], model.classes), strict=True)
        )
    return [found.get(name, Intent(name)) for name in names]

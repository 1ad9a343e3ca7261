"""Answers waiting requests together, and lets large requests take turns with small ones."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, Final

from oos_trainers.model.model import Model
from oos_trainers.model.prediction import Prediction
from oos_trainers.serving.served_model import Answers, ServedModel

TURN_TEXTS: Final = 32
TURN_CHARACTERS: Final = 4000
MAX_WAITING_TEXTS: Final = 10_000


class OverloadedError(Exception):
    """More than `MAX_WAITING_TEXTS` texts would be waiting."""


@dataclass(eq=False)
class _Request:
    texts: list[str]
    model: Model
    options: dict[str, Any]
    done: asyncio.Future[list[Prediction]]
    predictions: list[Prediction] = field(default_factory=list)


class Batcher:
    """A round robin. Each turn takes texts from the front, and what is left goes to the back.

    One thread computes, because one batch already fills every core that it may use.
    """

    def __init__(self, served: ServedModel) -> None:
        self._served, self._thread = served, ThreadPoolExecutor(1)
        self._queue: deque[_Request] = deque()
        self._worker: asyncio.Task[None] | None = None
        self.waiting_texts = 0

    async def answer(self, texts: list[str], **options: Any) -> Answers:
        """If the caller is cancelled, the texts that have not had their turn are dropped."""
        identity, model = self._served.current
        if self.waiting_texts + len(texts) > MAX_WAITING_TEXTS:
            raise OverloadedError
        request = _Request(texts, model, options, asyncio.get_running_loop().create_future())
        self._queue.append(request)
        self.waiting_texts += len(texts)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return Answers(identity, await request.done)
        finally:
            self.waiting_texts -= len(texts)

    async def _work(self) -> None:
        while turn := self._next_turn():
            first, texts = turn[0][0], [text for _, taken in turn for text in taken]
            predict = partial(first.model.predict, texts, **first.options)
            try:
                answers = iter(
                    await asyncio.get_running_loop().run_in_executor(self._thread, predict)
                )
            except Exception as error:
                for request, _ in turn:
                    if not request.done.done():
                        request.done.set_exception(error)
                continue
            for request, taken in turn:
                request.predictions += islice(answers, len(taken))
                if len(request.predictions) < len(request.texts):
                    self._queue.append(request)
                elif not request.done.done():
                    request.done.set_result(request.predictions)

    def _next_turn(self) -> list[tuple[_Request, list[str]]]:
        """Take texts from the first requests, for as long as they have one model and options."""
        turn: list[tuple[_Request, list[str]]] = []
        count = characters = 0
        while self._queue and count < TURN_TEXTS and characters < TURN_CHARACTERS:
            first, request = turn[0][0] if turn else self._queue[0], self._queue[0]
            if request.model is not first.model or request.options != first.options:
                break
            if self._queue.popleft().done.cancelled():
                continue
            taken, start = [], len(request.predictions)
            for text in request.texts[start : start + TURN_TEXTS - count]:
                if characters < TURN_CHARACTERS:
                    taken.append(text)
                    count, characters = count + 1, characters + len(text)
            turn.append((request, taken))
        return turn

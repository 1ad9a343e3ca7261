"""Answers waiting requests together, and shares the turns by the work that each has had."""

import asyncio
import heapq
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, Final

from oos_trainers.model.model import Model
from oos_trainers.model.prediction import Prediction
from oos_trainers.serving.served_model import Answers, ServedModel

TURN_TEXTS: Final = 32
TEXT_CHARACTERS: Final = 40
"""A longer text counts as several, as it is read in more parts."""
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
    clock: float = 0
    """The work that it has had, counted on from the queue's clock when it came."""
    n_taken: int = 0

    @property
    def next_work(self) -> float:
        following = self.texts[self.n_taken : self.n_taken + 1]
        return max(1, sum(map(len, following)) / TEXT_CHARACTERS)


class Batcher:
    """Fair queueing: the next text is that of the request which will then have had least work.

    One thread computes, because one batch already fills every core that it may use.
    """

    def __init__(self, served: ServedModel) -> None:
        self._served, self._thread = served, ThreadPoolExecutor(1)
        self._queue: list[_Request] = []
        self._clock = 0.0
        self._worker: asyncio.Task[None] | None = None
        self.waiting_texts = 0

    async def answer(self, texts: list[str], **options: Any) -> Answers:
        """If the caller is cancelled, the texts that have not had their turn are dropped."""
        identity, model = self._served.current
        if self.waiting_texts + len(texts) > MAX_WAITING_TEXTS:
            raise OverloadedError
        request = _Request(texts, model, options, asyncio.get_running_loop().create_future())
        request.clock = self._clock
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
            first, texts = next(iter(turn)), [text for taken in turn.values() for text in taken]
            predict = partial(first.model.predict, texts, **first.options)
            try:
                answers = iter(
                    await asyncio.get_running_loop().run_in_executor(self._thread, predict)
                )
            except Exception as error:
                for request in turn:
                    if not request.done.done():
                        request.done.set_exception(error)
                continue
            for request, taken in turn.items():
                request.predictions += islice(answers, len(taken))
                if len(request.predictions) == len(request.texts) and not request.done.done():
                    request.done.set_result(request.predictions)

    def _next_turn(self) -> dict[_Request, list[str]]:
        """Take texts while they fit in a turn, and their requests have one model and options."""
        self._queue = [request for request in self._queue if not request.done.done()]
        waiting = [(r.clock + r.next_work, place, r) for place, r in enumerate(self._queue)]
        heapq.heapify(waiting)
        turn, room = dict[_Request, list[str]](), float(TURN_TEXTS)
        while waiting:
            clock, place, request = heapq.heappop(waiting)
            first, room = next(iter(turn), request), room - request.next_work
            if turn and (
                room < 0 or request.model is not first.model or request.options != first.options
            ):
                break
            turn.setdefault(request, []).extend(
                request.texts[request.n_taken : request.n_taken + 1]
            )
            self._clock = max(self._clock, request.clock)
            request.clock, request.n_taken = clock, request.n_taken + 1
            if request.n_taken < len(request.texts):
                heapq.heappush(waiting, (clock + request.next_work, place, request))
        return turn

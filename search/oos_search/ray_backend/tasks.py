"""Spreads plain function calls, such as embedding a batch of texts, over the workers."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import ray

from oos_search.ray_backend.workers import Workers, keep_to_assigned_resources
from oos_trainers.core.arrays import Floats
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import open_embedder

T = TypeVar("T")
R = TypeVar("R")


def _call(function: Callable[[T], R], item: T) -> R:
    keep_to_assigned_resources()
    return function(item)


def map_on_workers(
    workers: Workers,
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    seconds: float = math.inf,
    uses_gpu: bool = False,
) -> Iterator[R]:
    """Yield the results in order. After the first, no call starts once `seconds` have passed."""
    needs, deadline = workers.resources(uses_gpu), time.monotonic() + seconds
    task: Any = ray.remote(num_cpus=needs["CPU"], num_gpus=needs.get("GPU", 0), max_calls=0)(_call)
    shared, at_once = ray.put(function), workers.at_once(needs)
    running: deque[ray.ObjectRef[R]] = deque()
    for item in items:
        running.append(task.remote(shared, item))
        if len(running) > at_once:
            yield ray.get(running.popleft())
        if time.monotonic() > deadline:
            break
    yield from map(ray.get, running)


def map_here(
    function: Callable[[T], R], items: Iterable[T], *, seconds: float = math.inf
) -> Iterator[R]:
    """The same in this process.

    Ray gives no trial to a worker that has run a task, and on one machine starting more workers
    takes longer than a short task does.
    """
    deadline = time.monotonic() + seconds
    for item in items:
        yield function(item)
        if time.monotonic() > deadline:
            break


class EmbedderName(NamedTuple):
    source: str
    revision: str | None
    prompt: str

    @classmethod
    def of(cls, embedder: Embedder) -> "EmbedderName":
        return cls(embedder.source, embedder.revision, embedder.task_prompt)


@lru_cache(maxsize=1)
def opened_on_worker(*names: EmbedderName) -> list[Embedder]:
    """A worker keeps only those of its last task, as each can take a gigabyte."""
    embedders = [open_embedder(name.source, name.revision) for name in names]
    for embedder, name in zip(embedders, names, strict=True):
        embedder.task_prompt = name.prompt
    return embedders


def _embed(name: EmbedderName, texts: list[str]) -> Floats:
    return opened_on_worker(name)[0](texts)


def embed_on_workers(
    workers: Workers, embedder: Embedder, batches: Sequence[list[str]]
) -> Iterator[Floats]:
    """The vectors of each batch, in order."""
    if len(batches) < 2:  # Embedding here is faster than loading the embedder on a worker.
        yield from map(embedder, batches)
        return
    embed = partial(_embed, EmbedderName.of(embedder))
    yield from map_on_workers(workers, embed, batches, uses_gpu=True)

"""Embedding on a cluster's workers."""

from collections.abc import Iterator, Sequence
from functools import cache

import ray

from oos_search.workers.pool import Workers
from oos_trainers.arrays import Floats
from oos_trainers.embedders import open_embedder
from oos_trainers.embedders.base import Embedder

_opened = cache(open_embedder)


def _embed(source: str, revision: str | None, texts: list[str]) -> Floats:
    return _opened(source, revision)(texts)


def spread(workers: Workers, embedder: Embedder, batches: Sequence[list[str]]) -> Iterator[Floats]:
    """The vectors of each batch, in order."""
    if len(batches) < 2:  # Done sooner than a worker could load the embedder.
        yield from map(embedder, batches)
        return
    needs = workers.resources()
    task = ray.remote(num_cpus=needs["CPU"], num_gpus=needs["GPU"], max_calls=0)(_embed)
    for vectors in [task.remote(embedder.source, embedder.revision, b) for b in batches]:
        yield ray.get(vectors)

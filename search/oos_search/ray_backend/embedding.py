"""Embedding on a cluster's workers."""

from collections.abc import Iterator, Sequence
from functools import cache

import ray

from oos_search.ray_backend.workers import Workers
from oos_trainers.core.arrays import Floats
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import open_embedder

_cached_embedder = cache(open_embedder)


def _embed(source: str, revision: str | None, texts: list[str]) -> Floats:
    return _cached_embedder(source, revision)(texts)


def embed_on_workers(
    workers: Workers, embedder: Embedder, batches: Sequence[list[str]]
) -> Iterator[Floats]:
    """The vectors of each batch, in order."""
    if len(batches) < 2:  # Embedding here is faster than loading the embedder on a worker.
        yield from map(embedder, batches)
        return
    needs = workers.resources()
    task = ray.remote(num_cpus=needs["CPU"], num_gpus=needs["GPU"], max_calls=0)(_embed)
    for vectors in [task.remote(embedder.source, embedder.revision, b) for b in batches]:
        yield ray.get(vectors)

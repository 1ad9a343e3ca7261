"""Embedding on a cluster's workers."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from oos_search.ray_backend.tasks import map_on_workers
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
    yield from map_on_workers(workers, partial(_embed, embedder.source, embedder.revision), batches)

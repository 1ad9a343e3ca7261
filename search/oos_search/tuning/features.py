"""Turns a search's examples into rows, with its embedders and the workspace's cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from oos_search.process.progress import Progress
from oos_search.ray_backend.embedding import embed_on_workers
from oos_search.ray_backend.workers import Workers, is_ray_job
from oos_trainers.core.examples import Example, texts_of
from oos_trainers.core.rows import Rows
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed_examples


@dataclass(frozen=True)
class Features:
    embedders: tuple[Embedder, ...]
    cleaner: Callable[[str], str] | None
    cache: Path
    progress: Progress
    workers: Workers

    @property
    def cached(self) -> list[CachedEmbedder]:
        run = partial(embed_on_workers, self.workers) if is_ray_job() else map
        report = self.progress.advance
        return [CachedEmbedder(embedder, self.cache, report, run) for embedder in self.embedders]

    def rows(self, examples: Sequence[Example], classes: Sequence[str]) -> Rows:
        return embed_examples(examples, classes, self.cached, self.cleaner)

    def warn_of_long_texts(self, examples: Sequence[Example], side: str) -> None:
        texts = texts_of(examples)
        if truncated := max(embedder.count_cut(texts) for embedder in self.embedders):
            self.progress.warn(
                f"{truncated} of {len(texts)} {side} texts are longer than the embedder reads. "
                "Only their beginnings count."
            )

"""What every search and sweep works with: its folder, embedders and workers."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from oos_search.data.examples import Example, texts_of
from oos_search.data.splits import Splits
from oos_search.embedding.cache import CachedEmbedder
from oos_search.embedding.rows import rows_of
from oos_search.embedding.spread import spread
from oos_search.progress import Progress
from oos_search.settings.base import Settings
from oos_search.settings.presets import DEFAULT_EMBEDDER
from oos_search.trials.controller import run_trials
from oos_search.trials.journal import Journal
from oos_search.trials.trial import Plan, Step, TrialRecord, Work
from oos_search.workers.pool import Workers, is_ray_job
from oos_search.workspace import SearchFolder
from oos_trainers.embedders import locate_embedder, open_embedder
from oos_trainers.methods import METHODS
from oos_trainers.problem import Problem
from oos_trainers.rows import Rows
from oos_trainers.text import digests
from oos_trainers.word_vectors import WordVectors


class Workbench:
    def __init__(
        self, settings: Settings, folder: SearchFolder, progress: Progress, workers: Workers
    ) -> None:
        progress.stage("Loading the embedder")
        self.embedders = tuple(map(open_embedder, settings.embedder))
        self.folder, self.progress = folder, progress
        self._settings, self._workers = settings, workers
        self.journal = Journal(folder.trials)

    def rows(self, examples: Sequence[Example], classes: Sequence[str], side: str) -> Rows:
        texts = texts_of(examples)
        if cut := max(embedder.count_cut(texts) for embedder in self.embedders):
            self.progress.warn(
                f"{cut} of {len(texts)} {side} texts are longer than the embedder reads. "
                "Only their beginnings count."
            )
        cache, report = self.folder.workspace.embeddings, self.progress.advance
        run = partial(spread, self._workers) if is_ray_job() else map
        embedders = [CachedEmbedder(embedder, cache, report, run) for embedder in self.embedders]
        return rows_of(examples, classes, embedders)

    def problem(self, splits: Splits, methods: Sequence[str]) -> Problem:
        needs_words = any(METHODS[name].uses_word_vectors for name in methods)
        needs_encoder = any(METHODS[name].uses_encoder for name in methods)
        word_vectors = self._word_vectors() if needs_words else None
        self.progress.stage("Embedding")
        train = self.rows(splits.train, splits.classes, "training")
        validation = self.rows(splits.validation, splits.classes, "validation")
        # Its twin would give away a validation row that is being left out.
        is_twin = np.isin(digests(train.inputs.texts), digests(validation.inputs.texts))
        return Problem(
            splits.classes,
            train[~train.is_oos],
            validation,
            self._settings.objective,
            word_vectors,
            negatives=train[train.is_oos & ~is_twin],
            encoder=self._encoder() if needs_encoder else None,
        )

    def _encoder(self) -> tuple[str, str | None]:
        first = self.embedders[0]
        return locate_embedder(first.source if first.trainable() else DEFAULT_EMBEDDER)

    def _word_vectors(self) -> WordVectors:
        if self._settings.word_vectors:
            return WordVectors.read(self._settings.word_vectors)
        found = self.embedders[0].word_vectors() or open_embedder(DEFAULT_EMBEDDER).word_vectors()
        assert found is not None, "The default embedder is a transformer."
        return found

    def run_trials(
        self,
        plan: Plan,
        work: Work,
        *,
        expected: int | None,
        seconds: float | None = None,
        halving: bool = True,
    ) -> None:
        def keep(record: TrialRecord, steps: Sequence[Step]) -> None:
            self.journal.add(record, steps)
            self.progress.advance(len(self.journal.records), expected, _outcome(record))

        if seconds:
            seconds = max(seconds - self.journal.seconds_spent(), 1e-9)
        self.progress.stage("Running trials")
        earlier = tuple(self.journal.records)
        run_trials(plan, work, keep, self._workers, earlier, seconds=seconds, halving=halving)
        if failed := self.journal.counts()["failed"]:
            self.progress.warn(
                f"Trials that failed: {failed}. See `oos-search logs {self.folder.id}`."
            )


def _outcome(record: TrialRecord) -> str:
    eer = record.metrics.get("eer") if record.history else None
    figure = "" if eer is None else f"EER {eer:.3f}"
    return f"{record.proposal.method} {record.state.replace('_', ' ')} {figure}"

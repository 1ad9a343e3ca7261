"""What every search and sweep works with: its folder, embedders and workers."""

from collections.abc import Sequence
from functools import partial

from oos_search.process.progress import Progress
from oos_search.ray_backend.embedding import embed_on_workers
from oos_search.ray_backend.workers import Workers, is_ray_job
from oos_search.settings.base import Settings
from oos_search.tuning.controller import run_trials
from oos_search.tuning.journal import Journal
from oos_search.tuning.trial import Step, TrialRecord, TrialSource, TrialTask
from oos_search.workspace.layout import SearchFolder
from oos_trainers.core.examples import Example, texts_of
from oos_trainers.core.rows import Rows
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.embedding import embed_examples, open_embedder
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.methods.table import METHODS
from oos_trainers.model_selection.problems import make_problem
from oos_trainers.model_selection.splits import Splits
from oos_trainers.training.problem import Problem


class SearchContext:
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
        if truncated := max(embedder.count_cut(texts) for embedder in self.embedders):
            self.progress.warn(
                f"{truncated} of {len(texts)} {side} texts are longer than the embedder reads. "
                "Only their beginnings count."
            )
        cache, report = self.folder.workspace.embeddings, self.progress.advance
        run = partial(embed_on_workers, self._workers) if is_ray_job() else map
        embedders = [CachedEmbedder(embedder, cache, report, run) for embedder in self.embedders]
        return embed_examples(examples, classes, embedders)

    def problem(self, splits: Splits, method_names: Sequence[str]) -> Problem:
        methods, settings, word_vectors = (
            [METHODS[name] for name in method_names],
            self._settings,
            None,
        )
        if settings.word_vectors and any(method.uses_word_vectors for method in methods):
            word_vectors = WordVectors.read(settings.word_vectors)
        self.progress.stage("Embedding")
        train = self.rows(splits.train, splits.classes, "training")
        validation = self.rows(splits.validation, splits.classes, "validation")
        return make_problem(
            splits.classes,
            train,
            validation,
            settings.objective,
            methods,
            self.embedders[0],
            word_vectors,
        )

    def run_trials(
        self,
        source: TrialSource,
        task: TrialTask,
        *,
        expected: int | None,
        seconds: float | None = None,
        halving: bool = True,
    ) -> None:
        def save_trial(record: TrialRecord, steps: Sequence[Step]) -> None:
            self.journal.add(record, steps)
            self.progress.advance(len(self.journal.records), expected, _progress_line(record))

        if seconds:
            seconds = max(seconds - self.journal.seconds_spent(), 1e-9)
        self.progress.stage("Running trials")
        earlier = tuple(self.journal.records)
        run_trials(
            source, task, save_trial, self._workers, earlier, seconds=seconds, halving=halving
        )
        if failed := self.journal.counts()["failed"]:
            self.progress.warn(
                f"Trials that failed: {failed}. See `oos-search logs {self.folder.id}`."
            )


def _progress_line(record: TrialRecord) -> str:
    eer = record.metrics.get("eer") if record.history else None
    eer_text = "" if eer is None else f"EER {eer:.3f}"
    return f"{record.proposal.method} {record.state.replace('_', ' ')} {eer_text}"

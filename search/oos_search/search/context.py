"""What every search and sweep works with: its folder, embedders and workers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from oos_search.process.progress import Progress
from oos_search.ray_backend.tasks import embed_on_workers
from oos_search.ray_backend.workers import Workers, is_ray_job
from oos_search.settings.base import Settings
from oos_search.tuning.controller import run_trials
from oos_search.tuning.journal import Journal
from oos_search.tuning.trial import Step, TrialRecord, TrialSource, TrialTask
from oos_search.workspace.layout import SearchFolder
from oos_trainers.core.rows import Example, Rows, texts_of
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.defaults import usual_embedder
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import open_embedder
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.methods.table import METHODS
from oos_trainers.model_selection.problems import equipped_for, make_problem
from oos_trainers.model_selection.splits import Splits
from oos_trainers.training.clusters import in_classes_of
from oos_trainers.training.problem import Problem


@dataclass(frozen=True)
class Features:
    embedders: tuple[Embedder, ...]
    cache: Path
    progress: Progress
    workers: Workers

    @property
    def cached(self) -> list[CachedEmbedder]:
        run = partial(embed_on_workers, self.workers) if is_ray_job() else map
        report = self.progress.advance
        return [CachedEmbedder(embedder, self.cache, report, run) for embedder in self.embedders]

    def rows(self, examples: Sequence[Example], problem: Problem) -> Rows:
        """More rows like the problem's own."""
        classes = problem.users_classes
        return in_classes_of(problem, problem.reader.rows_to_learn(examples, classes, self.cached))

    def warn_of_long_texts(self, examples: Sequence[Example], side: str) -> None:
        texts = texts_of(examples)
        if truncated := max(embedder.count_cut(texts) for embedder in self.embedders):
            self.progress.warn(
                f"{truncated} of {len(texts)} {side} texts are longer than the embedder reads. "
                "Only their beginnings count."
            )


class SearchContext:
    def __init__(
        self, settings: Settings, folder: SearchFolder, progress: Progress, workers: Workers
    ) -> None:
        self.folder, self.progress = folder, progress
        self._settings, self.workers = settings, workers
        self.journal = Journal(folder.trials)

    def features(self, sources: Sequence[str]) -> Features:
        prompt = self._settings.embedder_prompt
        embedders = tuple(open_embedder(source).with_prompt(prompt) for source in sources)
        return Features(embedders, self.folder.workspace.embeddings, self.progress, self.workers)

    def problem(
        self,
        splits: Splits,
        method_names: Sequence[str],
        features: Features,
        as_in_papers: bool = False,
    ) -> Problem:
        settings, methods = self._settings, [METHODS[name] for name in method_names]
        word_vectors = None
        if settings.word_vectors and any(method.uses_word_vectors for method in methods):
            word_vectors = WordVectors.read(settings.word_vectors)
        self.progress.stage("Embedding")
        features.warn_of_long_texts(splits.train + splits.made_up, "training")
        features.warn_of_long_texts(splits.validation, "validation")
        problem = make_problem(
            splits, features.cached, settings.objective, as_in_papers=as_in_papers
        )
        return equipped_for(
            methods, replace(problem, word_vectors=word_vectors), features.embedders[0]
        )

    def sweep_rows(self, splits: Splits, method_names: Sequence[str]) -> tuple[Problem, Rows]:
        """A sweep's problem and test rows. As in the papers, no text is cleaned or moved."""
        self.progress.stage("Loading the embedder")
        features = self.features(self._settings.embedder or [usual_embedder(splits.is_english)])
        problem = self.problem(splits, method_names, features, as_in_papers=True)
        features.warn_of_long_texts(splits.test, "test")
        return problem, features.rows(splits.test, problem)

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

        if seconds is not None:
            seconds = max(seconds - self.journal.seconds_spent(), 1e-9)
        self.progress.stage("Running trials")
        earlier = tuple(self.journal.records)
        run_trials(
            source,
            task,
            save_trial,
            self.workers,
            earlier,
            seconds=seconds,
            halving=halving,
        )
        if failed := self.journal.counts()["failed"]:
            self.progress.warn(
                f"Trials that failed: {failed}. See `oos-search logs {self.folder.id}`."
            )


def _progress_line(record: TrialRecord) -> str:
    eer = record.metrics.get("eer") if record.history else None
    eer_text = "" if eer is None else f"EER {eer:.3f}"
    return f"{record.proposal.method} {record.state.replace('_', ' ')} {eer_text}"

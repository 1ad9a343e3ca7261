"""The fits that follow the trials. Large ones run on the workers, and each is done only once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Final, Self, TypeAlias

from oos_search.ray_backend.tasks import EmbedderName, map_on_workers, opened_on_worker
from oos_search.ray_backend.workers import is_ray_job
from oos_search.search.context import Features
from oos_trainers.core.component import Component, read_component, write_component
from oos_trainers.features.embedder import Embedder
from oos_trainers.methods.table import METHODS
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.migrations import migrated
from oos_trainers.model_selection.final_fit import EnsemblePlan, LearntEnsemble
from oos_trainers.model_selection.openness import Draw, openness_draws
from oos_trainers.training.problem import Problem

LARGE_WORK: Final = 6000
"""In rows times trials of `fusion`. Less is done here before a worker would have started."""

Fit: TypeAlias = Callable[[Sequence[Embedder]], Component]


@dataclass(frozen=True)
class LastFits:
    ensembles: list[LearntEnsemble]
    """One for each problem."""
    draws: dict[Draw, LabelledScores]

    @classmethod
    def run(
        cls,
        plan: EnsemblePlan,
        problems: Sequence[Problem],
        seed: int,
        features: Features,
        file_of: Callable[[str], Path],
    ) -> Self:
        """Each result goes to a file, where a resumed search finds it."""
        sample = problems[0].sample(seed)
        ensembles = {file_of(f"fit-{n}"): problem for n, problem in enumerate(problems)}
        draws = {file_of(f"{d.size}-{d.seed}"): d for d in openness_draws(plan, sample, seed)}
        fits: dict[Path, Fit] = {
            **{path: partial(plan.learn, problem) for path, problem in ensembles.items()},
            **{path: partial(draw.scores, plan, sample) for path, draw in draws.items()},
        }
        missing = [path for path in fits if not path.exists()]
        work = len(problems[0].all_rows) * sum(METHODS[r.method].work for r in plan.recipes)
        results: Iterable[Component] = (fits[path](features.cached) for path in missing)
        if work >= LARGE_WORK:
            run = partial(_fit_on_worker, fits, list(map(EmbedderName.of, features.embedders)))
            # Each worker opens the embedders, so one machine runs few fits at a time.
            workers = features.workers if is_ray_job() else replace(features.workers, count=2)
            results = map_on_workers(workers, run, missing)
        for path, result in zip(missing, results, strict=True):
            write_component(result, path)
        return cls(
            [read_component(path, LearntEnsemble, migrated) for path in ensembles],
            {draw: read_component(path, LabelledScores, migrated) for path, draw in draws.items()},
        )


def _fit_on_worker(fits: Mapping[Path, Fit], names: Sequence[EmbedderName], key: Path) -> Component:
    return fits[key](opened_on_worker(*names))

"""What a trial costs the controller and the store.

The trials replay the steps of one real trial at once, so that the controller is all that is timed.
"""

import resource
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.fitting import splits_of
from benchmarks.speed.timing import cpu_seconds
from oos_search.process.library_output import library_output_to
from oos_search.process.progress import Progress
from oos_search.runs.startup import started_workers
from oos_search.settings.search import SearchSettings
from oos_search.sweeps.grid import Grid
from oos_search.tracking.runs import Runs
from oos_search.tracking.store import Store
from oos_search.tuning.context import SearchContext
from oos_search.tuning.training import TrainingTask
from oos_search.tuning.trial import Proposal, Step
from oos_search.workspace.layout import Workspace
from oos_trainers.methods.random_encoding import RandomEncoding
from oos_trainers.model_selection.evaluation import Evaluation

EXAMPLE = Path(__file__).parents[2] / "examples" / "bike_share.csv"
FEW, MANY = 15, 150


@dataclass(frozen=True)
class Replay:
    recorded: list[Step]

    def steps(self, proposal: Proposal) -> Iterator[Step]:
        return iter(self.recorded)


def controller(data: Path, out: Path) -> dict[str, float]:
    # A new process for each, so that each has its own peak of memory.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
        few, many = process.map(_costs, (FEW, MANY))
    return {
        "CPU-seconds of a trial of ten steps": many["work"],
        "of the controller, a trial": many["control"] / MANY,
        "of MLflow on SQLite, a trial": many["store"] / MANY,
        "ten times the trials: time": (many["control"] + many["store"])
        / (few["control"] + few["store"]),
        "ten times the trials: memory": many["memory"] / few["memory"],
    }


def _costs(trials: int) -> dict[str, float]:
    settings, params = SearchSettings(data=EXAMPLE).for_language(None), asdict(RandomEncoding())
    proposals = [Proposal(n, RandomEncoding.name, params, n) for n in range(trials)]
    with tempfile.TemporaryDirectory() as root, threadpool_limits(1):
        folder = Workspace(root).new_search(None)
        progress = Progress(quiet=True)
        with library_output_to(folder.log), started_workers(settings, progress) as workers:
            context = SearchContext(settings, folder, progress, workers)
            training = TrainingTask(Evaluation(context.problem(splits_of({"data": EXAMPLE}), [])))
            work, steps = cpu_seconds(lambda: list(training.steps(proposals[0])))
            plan, replay = Grid(proposals), Replay(steps)
            control, _ = cpu_seconds(
                lambda: context.run_trials(plan, replay, expected=None, halving=False)
            )
            assert context.journal.counts()["completed"] == trials, (
                "A failed trial would look cheap."
            )
            store, _ = cpu_seconds(Runs(Store(folder.workspace), folder, settings).sync)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {"work": work, "control": control, "store": store, "memory": memory}

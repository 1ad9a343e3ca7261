"""What a trial costs the controller and the store: python -m benchmarks.controller

The trials replay the steps of one real trial at once, so that the controller is all that is timed.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from oos_search.bench import Bench
from oos_search.chatter import chatter_to
from oos_search.local_ray import running_ray
from oos_search.progress import Progress
from oos_search.settings import SearchSettings
from oos_search.sweeps.grid import Grid
from oos_search.tracking.runs import Runs
from oos_search.tracking.store import Store
from oos_search.trials.training import Training
from oos_search.trials.trial import Proposal, Step
from oos_search.workspace import Workspace
from oos_trainers.methods.random_encoding import RandomEncoding

EXAMPLE = Path(__file__).parents[1] / "examples" / "bike_share.csv"


@dataclass(frozen=True)
class Replay:
    recorded: list[Step]

    def steps(self, proposal: Proposal) -> Iterator[Step]:
        return iter(self.recorded)


def cpu_seconds(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


@click.command(help=__doc__)
@click.option("--trials", default=60)
def main(trials: int) -> None:
    with tempfile.TemporaryDirectory() as root, threadpool_limits(1), running_ray(cpus=None):
        settings, workspace = SearchSettings(data=str(EXAMPLE)), Workspace(root)
        folder = workspace.new_search(None)
        with chatter_to(folder.log):
            bench = Bench(settings, folder, Progress(quiet=True))
            training = Training(
                bench.problem(settings.intake().splits(embedder_is_chosen=True), [])
            )
            params = asdict(RandomEncoding())
            proposals = [Proposal(n, RandomEncoding.name, params, n) for n in range(trials)]
            steps: list[Step] = []
            work = cpu_seconds(lambda: steps.extend(training.steps(proposals[0])))
            control = cpu_seconds(
                lambda: bench.run_trials(
                    Grid(proposals), Replay(steps), expected=None, halving=False
                )
            )
            logging = cpu_seconds(Runs(Store(workspace), folder, settings).catch_up)
    click.echo(f"a trial of ten steps: {work:.2f} CPU-seconds")
    for name, seconds in (("controller", control / trials), ("MLflow on SQLite", logging / trials)):
        click.echo(
            f"{name}: {seconds:.3f} a trial, so one core serves {work / seconds:.0f} workers"
        )


if __name__ == "__main__":
    main()

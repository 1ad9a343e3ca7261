"""Commands that run searches."""

import json
from typing import Any

import click

from oos_search.cli import options
from oos_search.workspace.layout import Workspace


@click.command()
@options.trials_on_data
@click.option(
    "--preset",
    type=click.Choice(["fast", "balanced", "best"]),
    help="Sets the budget, and the embedders to choose from. [balanced]",
)
@click.option(
    "--method",
    metavar="M",
    multiple=True,
    help="A method to search over. Repeat for several. [fusion]",
)
@click.option(
    "--sampler",
    type=click.Choice(["tpe", "random", "qmc", "gp"]),
    help="The Optuna sampler that proposes trials. [tpe]",
)
@click.option(
    "--trials", type=int, metavar="N", help="The number of trials, including the baseline."
)
@click.option(
    "--time-budget", metavar="10m", help="The time limit for trying embedders and trials."
)
@click.option(
    "--reviewed",
    metavar="F",
    multiple=True,
    help="A filled queue of `review` to learn from, or a folder of them. Repeat for several.",
)
@click.option(
    "--if-changed",
    is_flag=True,
    default=None,
    help="Do not search if the model's last search had the same rows and settings.",
)
@click.option(
    "--no-refit",
    is_flag=True,
    default=None,
    help="Ship the model that was measured, without then learning the test rows cut from DATA.",
)
@options.target_rate
@options.iser_tolerance
@options.requirements
@options.everywhere
def launch(as_json: bool, **given: Any) -> None:
    """Search for the best model of DATA, register it, and promote it if it is better."""
    from oos_search import api
    from oos_search.cli.summary import show_result

    show_result(api.launch(**given), given, as_json)


@click.command()
@click.argument("search")
@options.detach
@options.everywhere
def resume(search: str, detach: bool, as_json: bool, **given: Any) -> None:
    """Resume SEARCH, an id or `latest`, keeping every finished trial."""
    folder = Workspace(given["workspace"]).search(search)
    from oos_search.cli.summary import show_result
    from oos_search.process.progress import Progress
    from oos_search.runs import runner

    show_result(runner.resume(folder, Progress(), detach), given, as_json)


@click.command()
@click.argument("search")
@options.everywhere
def status(search: str, as_json: bool, **given: Any) -> None:
    """Show the state of SEARCH.

    If it runs on a cluster, its results so far are also copied to this machine.
    """
    folder = Workspace(given["workspace"]).search(search)
    from oos_search.cli.summary import show_result
    from oos_search.runs import runner

    show_result(runner.status(folder), given, as_json)


@click.command()
@click.argument("search")
@options.everywhere
def stop(search: str, as_json: bool, **given: Any) -> None:
    """Stop SEARCH. It can be resumed."""
    folder = Workspace(given["workspace"]).search(search)
    from oos_search.cli.summary import show_result
    from oos_search.runs import runner

    show_result(runner.stop(folder), given, as_json)


@click.command()
@click.argument("search")
@options.everywhere
def logs(search: str, as_json: bool, **given: Any) -> None:
    """Print the log of SEARCH so far, with Ray's and MLflow's messages."""
    folder = Workspace(given["workspace"]).search(search)
    from oos_search.runs import runner

    log = runner.logs(folder)
    click.echo(json.dumps({"search": folder.id, "log": log}) if as_json else log)

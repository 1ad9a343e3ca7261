"""Commands that check data, run searches, and show what they found."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from oos_search.cli import options
from oos_search.workspace.layout import Workspace
from oos_trainers.core.labels import as_text


@click.command()
@options.data_files
@click.option("--embeddings", is_flag=True, help="Also find overlapping classes and wrong labels.")
@options.embedder
@options.everywhere
def check(embeddings: bool, as_json: bool, **given: Any) -> None:
    """Count the rows of DATA, and report any problems in them."""
    from oos_search.cli.tables import show_table
    from oos_search.commands.check import check_data
    from oos_search.settings.base import Settings

    found = check_data(Settings.gather(given), embeddings)
    if as_json:
        click.echo(found.model_dump_json())
        return
    show_table(["class", "rows"], list(found.rows_by_class.items()))
    if found.passed_over:
        places = [[each.place, each.reason, each.content[:80]] for each in found.passed_over[:50]]
        show_table(["passed over", "why", "it holds"], places)
    if found.overlapping:
        pairs = [[*pair.labels, f"{pair.share:.0%}"] for pair in found.overlapping]
        show_table(["class", "overlaps with", "neighbours shared"], pairs)
    if found.mislabelled:
        rows = [
            [row.place.rpartition(", ")[2], row.text[:200], as_text(row.label), row.neighbours]
            for row in found.mislabelled
        ]
        show_table(["doubtful", "text", "label", "likelier label"], rows)
    if found.weak_classes:
        rows = [[each.label, str(each.rows), f"{each.recall:.0%}"] for each in found.weak_classes]
        show_table(["needs more rows", "rows", "left-out recall"], rows)
    click.echo(
        f"Read as {found.format}: {found.classes} classes, {found.rows} rows in scope, "
        f"{found.oos_rows} out of scope."
        + f" Descriptions: {found.descriptions}."
        * bool(found.descriptions)
    )
    for warning in found.warnings:
        click.echo(f"Warning: {warning}")


@click.command()
@options.trials_on_data
@click.option(
    "--preset",
    type=click.Choice(["fast", "balanced", "best"]),
    help="Sets the amount of work, and the embedders to choose from. [balanced]",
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
    "--no-carry-over",
    is_flag=True,
    default=None,
    help="Do not keep the champion's named rate, protected classes and extra rows.",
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
@click.option(
    "--must-pass",
    metavar="F",
    multiple=True,
    help="Rows that the model must answer rightly to be promoted. They are not learnt.",
)
@click.option(
    "--data-is-traffic",
    is_flag=True,
    default=None,
    help="DATA is a fair sample of real messages, so its rows give the live figures.",
)
@options.teacher
@click.option(
    "--written",
    metavar="F",
    multiple=True,
    help="Rows that a language model made up. Repeat for several.",
)
@click.option(
    "--taught",
    metavar="F",
    multiple=True,
    help="Real messages that a language model labelled, or a log of `serve --teacher`.",
)
@options.verbose
@options.protect
@options.target_rate
@options.iser_tolerance
@options.requirements
@options.everywhere
def launch(as_json: bool, verbose: bool, **given: Any) -> None:
    """Search for the best model of DATA, register it, and promote it if it is better."""
    from oos_search import api
    from oos_search.cli.summary import show_result

    show_result(api.launch(**given), given, as_json, verbose)


@click.command()
@click.argument("search")
@options.detach
@options.verbose
@options.everywhere
def resume(search: str, detach: bool, verbose: bool, as_json: bool, **given: Any) -> None:
    """Resume SEARCH, an id or `latest`, keeping every finished trial."""
    folder = Workspace(given["workspace"]).search(search)
    from oos_search.cli.summary import show_result
    from oos_search.lifecycle import runner
    from oos_search.process.progress import Progress

    show_result(runner.resume(folder, Progress(), detach), given, as_json, verbose)


@click.command()
@click.argument("search")
@options.verbose
@options.everywhere
def status(search: str, verbose: bool, as_json: bool, **given: Any) -> None:
    """Show the state of SEARCH.

    If it runs on a cluster, its results so far are also copied to this machine.
    """
    folder = Workspace(given["workspace"]).search(search)
    from oos_search.cli.summary import show_result
    from oos_search.lifecycle import runner

    show_result(runner.status(folder), given, as_json, verbose)


@click.command()
@click.argument("search")
@options.everywhere
def stop(search: str, as_json: bool, **given: Any) -> None:
    """Stop SEARCH. It can be resumed."""
    folder = Workspace(given["workspace"]).search(search)
    from oos_search.cli.summary import show_result
    from oos_search.lifecycle import runner

    show_result(runner.stop(folder), given, as_json)


@click.command()
@click.argument("search")
@options.everywhere
def logs(search: str, as_json: bool, **given: Any) -> None:
    """Print the log of SEARCH so far, with Ray's and MLflow's messages."""
    folder = Workspace(given["workspace"]).search(search)
    from oos_search.lifecycle import runner

    log = runner.logs(folder)
    click.echo(json.dumps({"search": folder.id, "log": log}) if as_json else log)


@click.command()
@options.port(5000)
@options.everywhere
def ui(port: int, as_json: bool, workspace: str | None, tracking_uri: str | None) -> None:
    """Open the MLflow UI on the workspace, until Ctrl-C."""
    from oos_search.tracking.ui import show_ui

    def ready(url: str) -> None:
        click.echo(json.dumps({"url": url}) if as_json else f"The MLflow UI is at {url}")
        if sys.stdout.isatty():
            click.launch(url)

    show_ui(Workspace(workspace), tracking_uri, port, ready)


@click.command()
@click.argument("search")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="F",
    help="Also write the report to this path.",
)
@options.everywhere
def report(search: str, output: Path | None, as_json: bool, **given: Any) -> None:
    """Write an HTML report on why the winner of SEARCH won, and log it to MLflow.

    SEARCH may also be a version, such as models:/NAME/2 or models:/NAME@champion.
    """
    is_version = search.startswith("models:/")
    folder = None if is_version else Workspace(given["workspace"]).search(search)
    from oos_search.commands.report import write_report, write_version_report
    from oos_search.registry.catalogue import ModelCatalogue

    path = (
        write_report(folder, output)
        if folder
        else write_version_report(ModelCatalogue(**given), search, output)
    )
    click.echo(json.dumps({"search": folder and folder.id, "path": str(path)}) if as_json else path)

"""Commands that show what searches found."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from oos_search.cli import options
from oos_search.workspace.layout import Workspace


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
    """Write an HTML report on why the winner of SEARCH won, and log it to MLflow."""
    folder = Workspace(given["workspace"]).search(search)
    from oos_search.runs.reporting import write_report

    path = write_report(folder, output)
    click.echo(json.dumps({"search": folder.id, "path": str(path)}) if as_json else path)

"""Commands that promote, roll back, export and serve a model."""

import json
import os
from pathlib import Path
from typing import Any

import click

from oos_search.cli import options


@click.command()
@click.argument("model")
@click.option("--force", is_flag=True, help="Promote it even if it is not better.")
@options.iser_tolerance
@options.everywhere
def promote(
    model: str, force: bool, iser_tolerance: float | None, as_json: bool, **store: Any
) -> None:
    """Make MODEL the champion if it is better. A bare name means that name's challenger."""
    from oos_search.cli.summary import show_version
    from oos_search.registry.catalogue import ModelCatalogue

    version = ModelCatalogue(**store).promote(model, force, iser_tolerance)
    show_version(version, store, as_json)
    if not version.promoted:
        raise click.ClickException("The champion stays. --force would replace it.")


@click.command()
@click.argument("model")
@options.everywhere
def rollback(model: str, as_json: bool, **store: Any) -> None:
    """Restore the previous champion of MODEL."""
    from oos_search.cli.summary import show_version
    from oos_search.registry.catalogue import ModelCatalogue

    show_version(ModelCatalogue(**store).rollback(model), store, as_json)


@click.command()
@click.argument("model")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@options.everywhere
def export(model: str, folder: Path, as_json: bool, **store: Any) -> None:
    """Write MODEL and its embedder to the new folder DIR, for oos_trainers.load."""
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_trainers.model import storage

    storage.export(ModelCatalogue(**store).load(model), folder)
    click.echo(json.dumps({"path": str(folder)}) if as_json else f"Exported to {folder}")


@click.command()
@click.argument("model")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@options.port(8000)
@click.option(
    "--token",
    envvar="OOS_SEARCH_TOKEN",
    help="A bearer token that /predict then requires. [OOS_SEARCH_TOKEN]",
)
@click.option(
    "--log",
    metavar="F.jsonl",
    help="Append each text and its answer to this file or s3:// URL, for `review`.",
)
@options.everywhere
def serve(
    model: str,
    host: str,
    port: int,
    token: str | None,
    log: str | None,
    as_json: bool,
    **store: Any,
) -> None:
    """Serve MODEL over HTTP, at POST /predict.

    If MODEL is a name or an alias, the server switches to whichever version it points to.
    """
    if not token and "" in (token, os.environ.get("OOS_SEARCH_TOKEN")):
        raise click.UsageError("The token is empty. Give one, or unset it to serve without.")
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_search.serving import app
    from oos_search.serving.traffic_log import TrafficLog

    def ready(url: str) -> None:
        click.echo(json.dumps({"url": url}) if as_json else f"Serving {model} at {url}/predict")

    app.serve(
        model, ModelCatalogue(**store), host, port, token, ready, TrafficLog(log) if log else None
    )

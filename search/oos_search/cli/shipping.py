"""Commands that promote, roll back, export and serve a model."""

import json
from pathlib import Path
from typing import Any

import click

from oos_search.cli import options
from oos_search.cli.files import warn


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
@click.option("--int8", is_flag=True, help="Shrink the embedder's weights, and score it again.")
@click.option("--no-texts", is_flag=True, help="Leave out the learnt texts, which --explain shows.")
@options.everywhere
def export(
    model: str, folder: Path, int8: bool, no_texts: bool, as_json: bool, **store: Any
) -> None:
    """Write MODEL and its embedder to the new folder DIR, for oos_trainers.load.

    The folder holds the texts that the model learnt, unless --no-texts is given.
    """
    from oos_search.cli.summary import show_figures
    from oos_search.commands.export import export_model
    from oos_search.registry.catalogue import ModelCatalogue

    loaded = ModelCatalogue(**store).load(model)
    result = export_model(loaded, folder, int8=int8, with_texts=not no_texts)
    warn(result.warnings)
    if as_json:
        click.echo(result.model_dump_json())
        return
    if result.before and result.after:
        show_figures({"validation, before": result.before, "validation, int8": result.after})
    click.echo(f"Exported to {folder}")


@click.command()
@click.argument("model")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@options.port(8000)
@click.option(
    "--token",
    envvar="OOS_SEARCH_TOKEN",
    help="A bearer token that requests then need. [OOS_SEARCH_TOKEN]",
)
@click.option(
    "--log",
    metavar="F.jsonl",
    help="Append each text and its answer to this file or s3:// URL, for `review`.",
)
@click.option(
    "--threads",
    type=click.IntRange(1),
    metavar="N",
    help="How many threads compute answers. [OMP_NUM_THREADS, or one for each core]",
)
@click.option("--explain", is_flag=True, help="Let any client see the nearest learnt texts.")
@options.second_opinion
@options.everywhere
def serve(
    model: str,
    host: str,
    port: int,
    token: str | None,
    log: str | None,
    threads: int | None,
    explain: bool,
    as_json: bool,
    **store: Any,
) -> None:
    """Serve MODEL over HTTP, at POST /predict.

    If MODEL is a name or an alias, the server switches to whichever version it points to.
    """
    from oos_trainers.serving.options import ServerOptions

    teacher = {name: store.pop(name) for name in list(store) if name.startswith(("teacher", "ask"))}
    server = ServerOptions(host, port, token, log, threads, explain, **teacher)
    server.apply()
    from oos_search.commands.serve import served_model
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_trainers.serving.server import serve

    def ready(url: str) -> None:
        click.echo(json.dumps({"url": url}) if as_json else f"Serving {model} at {url}/predict")

    serve(lambda: served_model(model, ModelCatalogue(**store)), server, ready)

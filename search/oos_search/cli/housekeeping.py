"""Commands that show and tidy a workspace."""

import json
import sys
from typing import Any

import click

from oos_search.cli import options
from oos_search.cli.files import pop_reader, warn


@click.command("list")
@options.everywhere
def list_(as_json: bool, **store: Any) -> None:
    """Show the workspace's searches, the newest first, and the registered models."""
    from oos_search.cli.tables import show_table
    from oos_search.commands.listing import listing
    from oos_search.registry.catalogue import ModelCatalogue

    found = listing(ModelCatalogue(**store))
    if as_json:
        click.echo(found.model_dump_json())
        return
    searches = [
        [
            s.search,
            s.name or "",
            s.state,
            s.version or "",
            "" if s.test_eer is None else f"{s.test_eer:.3f}",
        ]
        for s in found.searches
    ]
    show_table(["search", "model", "state", "version", "test EER"], searches)
    models = [[value or "" for value in dict(model).values()] for model in found.models]
    show_table(["model", "versions", "champion", "challenger"], models)


@click.command()
@click.option(
    "--older-than",
    type=click.FloatRange(0, 100_000),
    default=30,
    metavar="DAYS",
    help="Remove searches, reviews and samples of traffic that are older than this. [30]",
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask before removing.")
@options.everywhere
def clean(older_than: float, yes: bool, as_json: bool, **store: Any) -> None:
    """Remove caches, old searches and old traffic. Models and MLflow runs stay.

    It first lists what would go, and removes it only if you agree or give --yes.
    """
    from oos_search.commands.clean import removables, remove
    from oos_search.workspace.layout import Workspace

    found = removables(Workspace(store["workspace"]), older_than)
    for each in found:
        click.echo(f"{each.bytes / 1e6:8.1f} MB  {each.path} ({each.what})", err=as_json)
    can_ask = bool(found) and sys.stdin.isatty() and not as_json
    if agreed := yes or (can_ask and click.confirm("Remove these?")):
        remove(found)
    if as_json:
        listed = [each.model_dump(mode="json") for each in found]
        click.echo(json.dumps({"removable": listed, "removed": agreed}))
    elif not found:
        click.echo("There is nothing to remove.")
    else:
        click.echo("Removed." if agreed else "Nothing was removed. --yes removes them.")


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option("--file", metavar="F", help="Read the texts from plain lines or a table.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before removing.")
@options.text_file
@options.everywhere
def forget(
    model: str, texts: tuple[str, ...], file: str | None, yes: bool, as_json: bool, **given: Any
) -> None:
    """Remove each TEXT from the registered MODEL, its versions and the workspace.

    It first lists what would go, and removes it only if you agree or give --yes.
    """
    if not texts and not file:
        raise click.UsageError("Give one or more texts, or --file.")
    from oos_search.cli.summary import fail_if_any
    from oos_search.commands.forget import Forgetting
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_trainers.core.text import well_formed

    reader = pop_reader(given)
    from_file, warnings = reader.texts(file) if file else ([], [])
    warn(warnings)
    models = ModelCatalogue(**given)
    with models.opened() as store:
        forgetting = Forgetting(store, model, [*map(well_formed, texts), *filter(None, from_file)])
    result = forgetting.plan()
    steps = "".join(f"\n  {step}" for step in result.steps) or " nothing"
    click.echo(f"{result.rows} rows of {model} hold such a text. This will:{steps}", err=as_json)
    if yes or (sys.stdin.isatty() and not as_json and click.confirm("Go on?")):
        with models.taking_turns():
            result = forgetting.carry_out()
    if as_json:
        click.echo(result.model_dump_json())
    else:
        click.echo("Done." if result.done else "Nothing was removed. --yes does it.")
        click.echo("\n  ".join(["It cannot reach:", *result.unreached]))
    fail_if_any(result.failures)

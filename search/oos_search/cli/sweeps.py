"""Commands that run sweeps."""

from typing import Any

import click

from oos_search.cli import options


@click.group()
def sweep() -> None:
    """Run a grid of trials, for a table and a plot."""


@sweep.command()
@options.trials_on_data
@click.option("--dimensions", metavar="N,N,...", multiple=True, help="[the first paper's]")
@click.option("--trained", type=int, metavar="K", help="Encodings trained for each N. [20]")
@click.option("--screened", type=int, metavar="K", help="Encodings screened for each N. [500]")
@click.option("--method", metavar="M", multiple=True, help="Shown beside R(N). [the one-hot ones]")
@options.everywhere
def encodings(as_json: bool, **given: Any) -> None:
    """Random encodings R(N) of DATA's classes, by N."""
    _run("encodings", given, as_json)


def _run(kind: str, given: dict[str, Any], as_json: bool) -> None:
    from oos_search import api
    from oos_search.cli.summary import show_sweep

    result = api.sweep(kind, **given)
    if as_json:
        click.echo(result.model_dump_json())
    else:
        show_sweep(result)

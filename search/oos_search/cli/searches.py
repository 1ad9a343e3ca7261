"""Commands that run searches."""

from typing import Any

import click

from oos_search.cli import options


@click.command()
@options.trials_on_data
@click.option("--preset", type=click.Choice(["fast", "balanced", "best"]), help="[balanced]")
@click.option("--method", metavar="M", multiple=True, help="A method that may win. [the preset's]")
@click.option("--sampler", type=click.Choice(["tpe", "random", "qmc", "gp"]), help="[tpe]")
@click.option("--trials", type=int, metavar="N", help="Trials in all, the baseline among them.")
@click.option("--time-budget", metavar="10m", help="The time that trials may take.")
@options.everywhere
def launch(as_json: bool, **given: Any) -> None:
    """Search for the best model of DATA, register it, and promote it if it is better."""
    from oos_search import api
    from oos_search.cli.summary import show_search

    result = api.launch(**given)
    if as_json:
        click.echo(result.model_dump_json())
    else:
        show_search(result, given["workspace"])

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


hidden_classes = options.together(
    click.option("--head", type=click.Choice(["network", "kernel-ridge", "cnn"]), help="[network]"),
    click.option("--draws", type=int, metavar="N", help="Of the known classes. [3]"),
    click.option("--frr", type=float, metavar="X", help="Share of validation rows rejected. [0.2]"),
)


@sweep.command()
@options.trials_on_data
@click.option("--tail-size", metavar="T,T,...", multiple=True, help="[5,10,20,50,100]")
@click.option("--distance", metavar="D,D", multiple=True, help="[eucos,mahalanobis]")
@click.option("--k", metavar="K,K,...", multiple=True, help="Medoids a class. [1,3,5,10]")
@click.option("--known", type=int, metavar="PERCENT", help="Of the classes. [50]")
@hidden_classes
@options.everywhere
def tail_size(as_json: bool, **given: Any) -> None:
    """Weibull models on DATA, by tail size, distance and number of medoids."""
    _run("tail-size", given, as_json)


@sweep.command()
@options.trials_on_data
@click.option("--classes", metavar="C,C,...", multiple=True, help="How many to draw. [all]")
@click.option("--known", metavar="PERCENT,...", multiple=True, help="Of those. [25,50,75,100]")
@click.option("--method", metavar="M", multiple=True, help="Shown beside the detectors.")
@hidden_classes
@options.everywhere
def openness(as_json: bool, **given: Any) -> None:
    """Detectors on DATA, by the share of the classes that is known."""
    _run("openness", given, as_json)


def _run(kind: str, given: dict[str, Any], as_json: bool) -> None:
    from oos_search import api
    from oos_search.cli.summary import show_result

    show_result(api.sweep(kind, **given), given, as_json)

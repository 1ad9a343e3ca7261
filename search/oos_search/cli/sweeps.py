"""Commands that run sweeps."""

from typing import Any

import click

from oos_search.cli import options


@click.group()
def sweep() -> None:
    """Run a grid of trials, and write a table and a plot of the results."""


@sweep.command()
@options.trials_on_data
@click.option(
    "--dimensions",
    metavar="N,N,...",
    multiple=True,
    help="The code lengths N to try. [the first paper's]",
)
@click.option("--trained", type=int, metavar="K", help="Encodings trained for each N. [20]")
@click.option("--screened", type=int, metavar="K", help="Encodings screened for each N. [500]")
@click.option(
    "--method", metavar="M", multiple=True, help="A method to compare with R(N). [the one-hot ones]"
)
@options.everywhere
def encodings(as_json: bool, **given: Any) -> None:
    """Compare random encodings R(N) of DATA's classes across code lengths N."""
    _run("encodings", given, as_json)


hidden_classes = options.together(
    click.option(
        "--head",
        type=click.Choice(["network", "kernel-ridge", "cnn"]),
        help="The classifier that the detectors are fitted on. [network]",
    ),
    click.option(
        "--draws", type=int, metavar="N", help="How many random sets of known classes to draw. [3]"
    ),
    click.option(
        "--frr", type=float, metavar="X", help="The share of validation rows to reject. [0.2]"
    ),
)


@sweep.command()
@options.trials_on_data
@click.option(
    "--tail-size",
    metavar="T,T,...",
    multiple=True,
    help="The Weibull tail sizes to try. [5,10,20,50,100]",
)
@click.option(
    "--distance", metavar="D,D", multiple=True, help="The distances to try. [eucos,mahalanobis]"
)
@click.option(
    "--k",
    metavar="K,K,...",
    multiple=True,
    help="The numbers of medoids per class to try. [1,3,5,10]",
)
@click.option(
    "--known", type=int, metavar="PERCENT", help="The percentage of classes to train on. [50]"
)
@hidden_classes
@options.everywhere
def tail_size(as_json: bool, **given: Any) -> None:
    """Compare Weibull models on DATA by tail size, distance and number of medoids."""
    _run("tail-size", given, as_json)


@sweep.command()
@options.trials_on_data
@click.option(
    "--classes",
    metavar="C,C,...",
    multiple=True,
    help="The numbers of classes to draw from DATA. [all]",
)
@click.option(
    "--known",
    metavar="PERCENT,...",
    multiple=True,
    help="The percentages of the drawn classes to train on. [25,50,75,100]",
)
@click.option(
    "--method", metavar="M", multiple=True, help="A method to compare with the detectors."
)
@hidden_classes
@options.everywhere
def openness(as_json: bool, **given: Any) -> None:
    """Compare detectors on DATA as the share of known classes varies."""
    _run("openness", given, as_json)


def _run(kind: str, given: dict[str, Any], as_json: bool) -> None:
    from oos_search import api
    from oos_search.cli.summary import show_result

    show_result(api.sweep(kind, **given), given, as_json)

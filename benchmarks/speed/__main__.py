"""Every speed ratio: python -m benchmarks.speed DATA"""

from functools import partial
from pathlib import Path

import click

from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.speed.answering import predict, review
from benchmarks.speed.commands import commands
from benchmarks.speed.serving import serving
from benchmarks.speed.training import scale, workers

PARTS = {part.__name__: part for part in (commands, predict, serving, workers, review, scale)}


@click.command(help=__doc__)
@data_argument
@out_option
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=list(PARTS))
def main(data: Path, out: Path, parts: list[str]) -> None:
    for part in parts:
        for name, figure in remembered(
            out, {"speed": part}, partial(PARTS[part], data, out)
        ).items():
            click.echo(f"{part}: {name}: {figure:.4g}")


if __name__ == "__main__":
    main()

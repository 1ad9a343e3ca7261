"""Every speed ratio: python -m benchmarks.speed DATA"""

from functools import partial
from pathlib import Path

import click

from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.speed.budget import budget
from benchmarks.speed.controller import controller
from benchmarks.speed.encodings import encodings
from benchmarks.speed.latency import command_line, predict
from benchmarks.speed.peer import peer
from benchmarks.speed.review import review
from benchmarks.speed.scale import scale
from benchmarks.speed.serving import serving
from benchmarks.speed.workers import workers

PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (
        encodings,
        workers,
        predict,
        serving,
        review,
        command_line,
        peer,
        scale,
        controller,
        budget,
    )
}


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

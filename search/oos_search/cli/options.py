"""Flags that several commands take. Their defaults and checks are in `oos_search.settings`."""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import click

Command: TypeAlias = Callable[..., Any]


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


everywhere = together(
    click.option("--workspace", metavar="DIR", help="Searches, cache and store. [./oos-workspace]"),
    click.option(
        "--tracking-uri", metavar="URI", help="An MLflow store instead of the workspace's."
    ),
    click.option("--json", "as_json", is_flag=True, help="Write only JSON to standard output."),
)

text_file = together(
    click.option(
        "--language", metavar="L", help="Of the rows to read, or of a table. [the file's]"
    ),
    click.option("--sheet", metavar="NAME", help="Of a workbook."),
    click.option("--text-column", metavar="C", help="Its name or, with no header, number from 1."),
)

labelled_file = together(
    text_file,
    click.option("--label-column", metavar="C", help="Likewise."),
    click.option(
        "--oos-label",
        metavar="L",
        multiple=True,
        help="Means out of scope. [oos, out_of_scope, nlu_fallback, NO_NODES_DETECTED]",
    ),
)

SHARE = click.FloatRange(0, 1)

iser_tolerance = click.option(
    "--iser-tolerance",
    type=SHARE,
    metavar="X",
    help="How much worse a new champion's may be. [0.02]",
)

RATE = click.FloatRange(0, 1, min_open=True, max_open=True)

target_rate = together(
    click.option("--max-frr", type=RATE, metavar="X", help="In-scope texts to reject, at most."),
    click.option(
        "--max-far", type=RATE, metavar="X", help="Out-of-scope texts to accept, at most."
    ),
)

requirements = together(
    click.option("--require-far", type=SHARE, metavar="X", help="Exit with 1 if FAR is higher."),
    click.option("--require-eer", type=SHARE, metavar="X", help="Likewise."),
)


def port(default: int) -> Callable[[Command], Command]:
    kind = click.IntRange(0, 65535)
    return click.option("--port", type=kind, default=default, help=f"0 takes any. [{default}]")


detach = click.option("--detach", is_flag=True, help="Leave the cluster to it, and print the id.")

data_files = together(
    click.argument("data", required=False),
    click.option("--validation", metavar="F", help="Rows that pick the model and its threshold."),
    click.option("--test", metavar="F", help="Rows that only measure."),
    labelled_file,
)

embedder = click.option(
    "--embedder",
    metavar="E",
    multiple=True,
    help="A model's name, TF Hub handle or folder; several are joined. [all-MiniLM-L6-v2]",
)

trials_on_data = together(
    data_files,
    click.option("--name", metavar="MODEL", help="Names the model and experiment. [DATA's name]"),
    click.option("--config", metavar="F.yaml", help="Settings, under the names of these flags."),
    embedder,
    click.option(
        "--word-vectors", metavar="F", help="word2vec or GloVe, for the CNN. [the embedder's]"
    ),
    click.option("--objective", type=click.Choice(["eer", "far"]), help="What to minimise. [eer]"),
    click.option("--workers", type=int, metavar="N", help="Trials at once. [one a core]"),
    click.option("--cpus-per-trial", type=float, metavar="X", help="[1]"),
    click.option("--gpus-per-trial", type=float, metavar="X", help="[0.25 where there is a GPU]"),
    click.option(
        "--cluster",
        is_flag=False,
        flag_value="auto",
        metavar="[ADDRESS]",
        help="Run as a job on this Ray cluster. [RAY_ADDRESS]",
    ),
    detach,
    click.option("--id", help="Names the search. If the workspace has it, it is resumed."),
    click.option("--seed", type=int, metavar="S", help="Seeds everything random. [0]"),
)

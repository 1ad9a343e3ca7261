"""Flags that several commands take. Their defaults and checks are in `oos_search.settings`."""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import click

Command: TypeAlias = Callable[..., Any]


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


everywhere = together(
    click.option(
        "--workspace",
        metavar="DIR",
        help="The folder for searches, cached embeddings and the MLflow store. [./oos-workspace]",
    ),
    click.option(
        "--tracking-uri", metavar="URI", help="Use this MLflow store instead of the workspace's."
    ),
    click.option("--json", "as_json", is_flag=True, help="Write only JSON to standard output."),
)

text_file = together(
    click.option(
        "--language",
        metavar="L",
        help="The language to read from an export, or the language of a table. [the file's]",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet to read from an Excel workbook."),
    click.option(
        "--text-column",
        metavar="C",
        help="The text column's name or, if there is no header, its number from 1.",
    ),
)

labelled_file = together(
    text_file,
    click.option(
        "--label-column",
        metavar="C",
        help="The label column's name or, if there is no header, its number from 1.",
    ),
    click.option(
        "--label-separator",
        metavar="C",
        help="What stands between the labels of a text that has several, such as ',' or '+'.",
    ),
    click.option(
        "--oos-label",
        metavar="L",
        multiple=True,
        help="A label that marks a row as out of scope. "
        "[oos, out_of_scope, nlu_fallback, NO_NODES_DETECTED]",
    ),
)

SHARE = click.FloatRange(0, 1)

iser_tolerance = click.option(
    "--iser-tolerance",
    type=SHARE,
    metavar="X",
    help="How much higher a new champion's in-scope error rate (ISER) may be. [0.02]",
)

RATE = click.FloatRange(0, 1, min_open=True, max_open=True)

target_rate = together(
    click.option(
        "--min-precision",
        type=RATE,
        metavar="P",
        help="The least share of the answers that must be right.",
    ),
    click.option(
        "--max-frr", type=RATE, metavar="X", help="The largest share of in-scope texts to reject."
    ),
    click.option(
        "--max-far",
        type=RATE,
        metavar="X",
        help="The largest share of out-of-scope texts to accept.",
    ),
)

teacher = together(
    click.option(
        "--teacher",
        metavar="MODEL",
        help="A language model, which is sent your texts. Its key is OOS_TEACHER_KEY.",
    ),
    click.option(
        "--teacher-url",
        metavar="URL",
        help="Its server, which speaks OpenAI's chat protocol. [OpenAI's]",
    ),
    click.option(
        "--teacher-max-calls",
        type=click.IntRange(1),
        metavar="N",
        help="The most calls to make to it.",
    ),
    click.option(
        "--teacher-timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="S",
        help="The seconds that a call may take. [120; in `serve`, 5]",
    ),
)

second_opinion = together(
    teacher,
    click.option(
        "--ask-share",
        type=SHARE,
        metavar="X",
        help="The largest share of the texts to ask the teacher about. [all that are not sure]",
    ),
)

protect = click.option(
    "--protect",
    metavar="LABEL",
    multiple=True,
    help="A class that answers only on stronger evidence. Repeat for several.",
)

requirements = together(
    click.option("--require-far", type=SHARE, metavar="X", help="Exit with 1 if FAR is above X."),
    click.option("--require-eer", type=SHARE, metavar="X", help="Exit with 1 if EER is above X."),
)


def port(default: int) -> Callable[[Command], Command]:
    kind = click.IntRange(0, 65535)
    return click.option(
        "--port",
        type=kind,
        default=default,
        help=f"The port to listen on; 0 picks a free one. [{default}]",
    )


verbose = click.option("--verbose", is_flag=True, help="Also print the trials, and every figure.")

detach = click.option(
    "--detach", is_flag=True, help="Submit to the cluster, print the id, and do not wait."
)

data_files = together(
    click.argument("data", required=False),
    click.option(
        "--validation", metavar="F", help="Rows used to choose the model and its threshold."
    ),
    click.option("--test", metavar="F", help="Rows used only to measure the final model."),
    labelled_file,
)

embedder = together(
    click.option(
        "--embedder",
        metavar="E",
        multiple=True,
        help="The embedder's name, TF Hub handle or folder. Repeat to concatenate several. "
        "[chosen for the texts]",
    ),
    click.option(
        "--embedder-prompt", metavar="P", help="What to put before each text. [the embedder's own]"
    ),
)

trials_on_data = together(
    data_files,
    click.option(
        "--name",
        metavar="MODEL",
        help="The name of the registered model and the MLflow experiment. [DATA's name]",
    ),
    click.option(
        "--config", metavar="F.yaml", help="A YAML file of settings, named like these flags."
    ),
    embedder,
    click.option(
        "--word-vectors", metavar="F", help="A word2vec or GloVe file for the CNN. [the embedder's]"
    ),
    click.option(
        "--objective", type=click.Choice(["eer", "far"]), help="The error rate to minimise. [eer]"
    ),
    click.option(
        "--workers", type=int, metavar="N", help="How many trials run at once. [one per core]"
    ),
    click.option(
        "--cpus-per-trial", type=float, metavar="X", help="CPUs reserved for each trial. [1]"
    ),
    click.option(
        "--gpus-per-trial",
        type=float,
        metavar="X",
        help="The share of a GPU for each trial that trains on one. [0.25 where there is a GPU]",
    ),
    click.option(
        "--cluster",
        is_flag=False,
        flag_value="auto",
        metavar="[ADDRESS]",
        help="Run as a job on this Ray cluster. [RAY_ADDRESS]",
    ),
    detach,
    click.option("--id", help="The search's id. An existing search with this id is resumed."),
    click.option("--seed", type=int, metavar="S", help="The random seed. [0]"),
)

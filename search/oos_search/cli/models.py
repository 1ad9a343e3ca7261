"""Commands that use a model."""

import json
from dataclasses import asdict
from typing import Any

import click

from oos_search.cli import options
from oos_search.cli.files import pop_reader, pop_teacher, read_to_learn, warn


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option(
    "--file", metavar="F", help="Read texts from plain lines, a table or a chatbot export."
)
@click.option("--top-k", type=click.IntRange(1), metavar="K", help="Rank only the best K classes.")
@click.option("--explain", is_flag=True, help="Show the nearest rows that the model learnt.")
@click.option(
    "--only",
    metavar="LABEL",
    multiple=True,
    help="Answer only with this label. Repeat for several.",
)
@click.option("--output", "-o", metavar="F.csv", help="Write the answers to this table.")
@options.second_opinion
@options.text_file
@options.everywhere
def predict(
    model: str,
    texts: tuple[str, ...],
    file: str | None,
    top_k: int | None,
    explain: bool,
    only: tuple[str, ...],
    output: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Label each TEXT, or reject it. MODEL is a registered name, a models:/ URI or a folder."""
    if not texts and not file:
        raise click.UsageError("Give one or more texts, or --file.")
    from oos_search.cli.tables import show_predictions
    from oos_search.commands.predict import write_predictions
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_trainers.core.text import well_formed

    reader = pop_reader(given)
    from_file, warnings = reader.texts(file) if file else ([], [])
    warn(warnings)
    teacher, share = pop_teacher(given), given.pop("ask_share")
    loaded, texts = ModelCatalogue(**given).load(model), (*map(well_formed, texts), *from_file)
    predictions = loaded.predict(
        texts, top_k=None if teacher else top_k, explain=explain, only=only or None
    )
    if teacher:
        from oos_trainers.teaching.second_opinion import Asker

        predictions = Asker(teacher, share).revised(loaded, predictions, top_k)
        warn(teacher.warnings())
    if explain and predictions and predictions[0].nearest is None:
        warn(["This model does not hold its texts, so it cannot show the nearest rows."])
    if output:
        write_predictions(output, predictions)
    if as_json:
        for prediction in predictions:
            click.echo(json.dumps(asdict(prediction)))
    elif output:
        click.echo(f"Wrote {len(predictions)} answers to {output}")
    else:
        show_predictions(predictions)


@click.command()
@click.argument("model")
@click.argument("file")
@options.labelled_file
@options.everywhere
def add_class(model: str, file: str, as_json: bool, **given: Any) -> None:
    """Teach the registered MODEL the rows of FILE, with no new search.

    They may be of new classes, of classes that it has, or out of scope.
    """
    from oos_search.cli.summary import fail_if_any, show_figures, show_version
    from oos_search.registry.catalogue import ModelCatalogue

    examples = read_to_learn(pop_reader(given), file)
    result = ModelCatalogue(**given).add_rows(model, examples)
    warn(result.warnings)
    if as_json:
        click.echo(result.model_dump_json())
    else:
        show_figures({"validation, before": result.before, "validation, after": result.after})
        if result.operating_point:
            click.echo(f"{result.operating_point}.")
        show_version(result.model, given)
    fail_if_any(result.missed)


@click.command()
@click.argument("model")
@click.argument("file", required=False)
@options.target_rate
@options.protect
@options.labelled_file
@options.everywhere
def calibrate(
    model: str, file: str | None, protect: tuple[str, ...], as_json: bool, **given: Any
) -> None:
    """Set the registered MODEL's threshold for a precision or an error rate, or protect classes.

    The threshold is set on FILE, a random sample of traffic, or else on the model's own rows.
    """
    from oos_search.cli.summary import fail_if_any, show_calibration, show_version
    from oos_search.data.queues import refuse_queue
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_trainers.calibration.target_rate import TargetRate

    target_rate = TargetRate.of(given.pop("max_frr"), given.pop("max_far"))
    precision = given.pop("min_precision")
    if not (target_rate or precision) and (file or not protect):
        raise click.UsageError(
            "Give --min-precision, --max-frr or --max-far, or else --protect and no FILE."
        )
    reader = pop_reader(given)
    if file:
        refuse_queue(reader, file)
    examples = read_to_learn(reader, file) if file else []
    result = ModelCatalogue(**given).calibrate(model, target_rate, examples, protect, precision)
    warn(result.warnings)
    if as_json:
        click.echo(result.model_dump_json())
    else:
        show_calibration(result)
        show_version(result.model, given)
    fail_if_any(result.missed)

"""Commands that use a model."""

import json
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

import click

from oos_search.cli import options

if TYPE_CHECKING:
    from oos_search.data.reading import Reader
    from oos_trainers.core.examples import Example, Side


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option(
    "--file", metavar="F", help="Read texts from plain lines, a table or a chatbot export."
)
@options.text_file
@options.everywhere
def predict(
    model: str,
    texts: tuple[str, ...],
    file: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Label each TEXT, or reject it. MODEL is a registered name, a models:/ URI or a folder."""
    if not texts and not file:
        raise click.UsageError("Give one or more texts, or --file.")
    from oos_search.cli.summary import show_predictions
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_trainers.core.text import well_formed

    reader = _pop_reader(given)
    from_file = reader.texts(file) if file else []
    predictions = (
        ModelCatalogue(**given).load(model).predict([*map(well_formed, texts), *from_file])
    )
    if as_json:
        for prediction in predictions:
            click.echo(json.dumps(asdict(prediction)))
    else:
        show_predictions(predictions)


@click.command()
@click.argument("model")
@click.argument("file")
@options.labelled_file
@options.requirements
@options.everywhere
def evaluate(model: str, file: str, as_json: bool, **given: Any) -> None:
    """Measure MODEL on the labelled rows of FILE."""
    from oos_search.cli.summary import fail_if_any, show_figures
    from oos_search.registry import evaluation
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_search.results.requirements import Requirements

    examples = _read(_pop_reader(given), file, "test")
    required = Requirements(given.pop("require_far"), given.pop("require_eer"))
    metrics = evaluation.evaluate(ModelCatalogue(**given).load(model), examples)
    if as_json:
        click.echo(metrics.model_dump_json())
    else:
        show_figures({file: metrics})
    fail_if_any(required.missed_by(metrics, "evaluated"))


@click.command()
@click.argument("model")
@click.argument("file")
@options.labelled_file
@options.everywhere
def add_class(model: str, file: str, as_json: bool, **given: Any) -> None:
    """Add the classes of FILE to the registered MODEL, without retraining its network."""
    from oos_search.cli.summary import show_figures, show_version
    from oos_search.registry.catalogue import ModelCatalogue

    examples = _read_to_learn(_pop_reader(given), file)
    result = ModelCatalogue(**given).add_classes(model, examples)
    if as_json:
        click.echo(result.model_dump_json())
    else:
        show_figures({"validation, before": result.before, "validation, after": result.after})
        show_version(result.model, given)


@click.command()
@click.argument("model")
@click.argument("file", required=False)
@options.target_rate
@options.labelled_file
@options.everywhere
def calibrate(model: str, file: str | None, as_json: bool, **given: Any) -> None:
    """Set the registered MODEL's threshold to meet a target error rate.

    The threshold is calibrated on the new rows in FILE or, without FILE, on the model's own rows.
    """
    from oos_search.cli.summary import show_version
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_trainers.calibration.target_rate import TargetRate

    if not (target_rate := TargetRate.of(given.pop("max_frr"), given.pop("max_far"))):
        raise click.UsageError("Give --max-frr or --max-far.")
    reader = _pop_reader(given)
    examples = _read_to_learn(reader, file) if file else []
    result = ModelCatalogue(**given).calibrate(model, target_rate, examples)
    _warn(result.warnings)
    if as_json:
        click.echo(result.model_dump_json())
    else:
        click.echo(f"The threshold is {result.threshold:.3f}: {result.operating_point}.")
        show_version(result.model, given)


def _read(reader: "Reader", file: str, side: "Side | None" = None) -> list["Example"]:
    contents = reader.read(file, side)
    _warn(contents.notes)
    return contents.examples


def _read_to_learn(reader: "Reader", file: str) -> list["Example"]:
    """Read the rows to learn from. Those marked as test rows are left for `evaluate`."""
    return [row for row in _read(reader, file) if row.side != "test"]


def _warn(warnings: list[str]) -> None:
    from oos_search.process.progress import Progress

    progress = Progress()
    for warning in warnings:
        progress.warn(warning)


def _pop_reader(given: dict[str, Any]) -> "Reader":
    """Remove the file-reading flags from `given`, and build a `Reader` from them."""
    from oos_search.data.reading import Reader

    return Reader(**{f.name: given.pop(f.name) for f in fields(Reader) if f.name in given})

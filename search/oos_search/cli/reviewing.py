"""Commands that look at how a model answers."""

from dataclasses import astuple
from typing import Any, Final

import click

from oos_search.cli import options
from oos_search.cli.files import pop_reader, pop_teacher, read_examples, warn

SHOWN: Final = 10
"""The number of rows that a table in the terminal shows."""


@click.command()
@click.argument("model")
@click.argument("file")
@click.option("--errors", metavar="F.csv", help="Write the wrong answers to this table.")
@click.option("--must-pass", is_flag=True, help="List the wrong answers, and exit with 1 if any.")
@options.labelled_file
@options.requirements
@options.everywhere
def evaluate(
    model: str, file: str, errors: str | None, must_pass: bool, as_json: bool, **given: Any
) -> None:
    """Measure MODEL on the labelled rows of FILE."""
    from oos_search.cli.summary import fail_if_any, show_figures, show_in_plain_words
    from oos_search.cli.tables import show_table
    from oos_search.commands.evaluate import evaluate_model
    from oos_search.registry.catalogue import ModelCatalogue
    from oos_search.results import Requirements

    examples = read_examples(pop_reader(given), file, None if must_pass else "test")
    required = Requirements(given.pop("require_far"), given.pop("require_eer"))
    metrics = evaluate_model(ModelCatalogue(**given).load(model), examples, errors, must_pass)
    if as_json:
        click.echo(metrics.model_dump_json())
    else:
        show_in_plain_words(metrics, f"the {metrics.rows} rows of {file}")
        show_figures({file: metrics})
        weakest = sorted(metrics.by_class.items(), key=lambda item: item[1].f1)[:SHOWN]
        show_table(
            ["weakest classes", "rows", "precision", "recall", "F1"],
            [
                [name, m.rows, *(f"{x:.3f}" for x in (m.precision, m.recall, m.f1))]
                for name, m in weakest
            ],
        )
        if rows := [[cell or "out of scope" for cell in astuple(w)] for w in metrics.wrong or ()]:
            show_table(["wrong answers", "label", "answer"], rows)
    missed = required.missed_by(metrics, "evaluated")
    if metrics.wrong:
        missed.append(f"{len(metrics.wrong)} of the {metrics.rows} rows that must pass are wrong")
    fail_if_any(missed)


@click.command()
@click.argument("before", metavar="MODEL")
@click.argument("after", metavar="MODEL")
@click.argument("file")
@options.labelled_file
@options.everywhere
def compare(before: str, after: str, file: str, as_json: bool, **given: Any) -> None:
    """Show which rows of FILE the second MODEL fixes, and which it breaks."""
    from oos_search.cli.tables import show_table
    from oos_search.commands.compare import compare_models
    from oos_search.registry.catalogue import ModelCatalogue

    examples = read_examples(pop_reader(given), file, "test")
    models = ModelCatalogue(**given)
    result = compare_models(models.load(before), models.load(after), examples)
    warn(result.warnings)
    if as_json:
        click.echo(result.model_dump_json())
        return
    click.echo(
        f"Of {result.rows} rows, {len(result.fixed)} are fixed and {len(result.broken)} broken."
    )
    if by_class := [[name, *dict(each).values()] for name, each in result.by_class.items()]:
        show_table(["label", "rows", "fixed", "broken"], by_class)
    for title, changes in (("broken", result.broken), ("fixed", result.fixed)):
        if rows := [[cell or "out of scope" for cell in dict(c).values()] for c in changes[:SHOWN]]:
            show_table(
                [f"{title} ({len(rows)} of {len(changes)})", "label", "before", "after"], rows
            )


@click.command()
@click.argument("model")
@click.argument("traffic")
@click.option(
    "--queue",
    type=click.IntRange(1, 2000),
    default=50,
    metavar="N",
    help="How many texts to choose for labelling. [50]",
)
@click.option(
    "--output",
    "-o",
    metavar="DIR",
    help="The folder or s3:// URL for the queue and the page. [a new one in the workspace]",
)
@click.option("--fail-on-drift", is_flag=True, help="Exit with 1 if the traffic has drifted.")
@click.option("--upload-texts", is_flag=True, help="Also copy the queue and the page to MLflow.")
@options.teacher
@options.text_file
@options.everywhere
def review(
    model: str,
    traffic: str,
    queue: int,
    output: str | None,
    fail_on_drift: bool,
    upload_texts: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the texts of TRAFFIC to label, the topics that MODEL lacks, and any drift.

    TRAFFIC is any file that `predict` reads, a log of `serve`, or a folder of such logs.
    """
    from oos_search.cli.tables import show_table
    from oos_search.commands.review import review
    from oos_search.registry.catalogue import ModelCatalogue

    reader, teacher = pop_reader(given), pop_teacher(given)
    result = review(
        ModelCatalogue(**given), model, reader, traffic, queue, output, upload_texts, teacher
    )
    warn(result.warnings)
    if as_json:
        click.echo(result.model_dump_json())
    else:
        steps = (f"{number}. {action}" for number, action in enumerate(result.actions, start=1))
        click.echo("\n".join(steps) or "Nothing needs doing.")
        click.echo(
            f"\n{result.rejected} of {result.rows} texts are rejected. {result.drift.reason}"
        )
        if result.agreement is not None:
            click.echo(f"The model agrees with {result.agreement:.0%} of the teacher's labels.")
        if topics := result.topics[:SHOWN]:
            rows = [[t.title, t.size, t.nearest_class, t.texts[0][:80]] for t in topics]
            show_table(["topic", "texts", "nearest class", "such as"], rows)
        click.echo(f"Page:  {result.report}\nQueue: {result.queue}")
        click.echo(f"\nOnce it is labelled: {result.command}")
    if fail_on_drift and result.drift.alarm:
        raise click.ClickException(result.drift.reason)

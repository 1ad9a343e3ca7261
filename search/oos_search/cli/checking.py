"""The `check` command, which inspects a dataset without training on it."""

from typing import Any

import click

from oos_search.cli import options


@click.command()
@options.data_files
@click.option("--embeddings", is_flag=True, help="Also find overlapping classes and wrong labels.")
@options.embedder
@options.everywhere
def check(embeddings: bool, as_json: bool, **given: Any) -> None:
    """Count the rows of DATA, and report any problems in them."""
    from oos_search.checking.check import check_data
    from oos_search.cli.summary import show_table
    from oos_search.settings.base import Settings

    found = check_data(Settings.gather(given), embeddings)
    if as_json:
        click.echo(found.model_dump_json())
        return
    show_table(["class", "rows"], list(found.rows_by_class.items()))
    if found.passed_over:
        places = [[each.place, each.reason, each.content[:80]] for each in found.passed_over[:50]]
        show_table(["passed over", "why", "it holds"], places)
    if found.overlapping:
        pairs = [[*pair.labels, f"{pair.share:.0%}"] for pair in found.overlapping]
        show_table(["class", "overlaps with", "neighbours shared"], pairs)
    if found.mislabelled:
        rows = [[row.text[:200], row.label, row.neighbours] for row in found.mislabelled]
        show_table(["text", "label", "its neighbours' label"], rows)
    click.echo(
        f"Read as {found.format}: {found.classes} classes, {found.rows} rows in scope, "
        f"{found.oos_rows} out of scope."
    )
    for warning in found.warnings:
        click.echo(f"Warning: {warning}")

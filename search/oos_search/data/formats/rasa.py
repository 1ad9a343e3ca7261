"""Rasa's NLU data: a file, or a project's folder, which may mix YAML, Markdown and JSON."""

from itertools import chain
from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats import rasa_json, rasa_markdown, rasa_yaml
from oos_search.data.formats.base import Export
from oos_search.data.formats.markup import without_entities
from oos_search.data.nodes import Node
from oos_search.data.passed_over import Found, PassedOver
from oos_trainers.core.rows import Example

NOT_TRAINED: Final = {"tests", "train_test_split"}
LAYOUTS: Final = {".yml": rasa_yaml, ".yaml": rasa_yaml, ".md": rasa_markdown, ".json": rasa_json}


def read_rasa(files: Bundle) -> Export | None:
    with_rows = {
        path: source
        for path, source in files.items()
        if source.suffix in LAYOUTS
        and not NOT_TRAINED.intersection(path.parts)
        and LAYOUTS[source.suffix].holds_rows(source)
    }
    if not with_rows:
        return None
    # Rasa trains only on the `data` folder. Other folders hold test rows and copies.
    training = {p: source for p, source in with_rows.items() if "data" in p.parts[:2]} or with_rows
    outside = (
        PassedOver(str(source), "as files outside the project's data folder")
        for path, source in with_rows.items()
        if path not in training
    )
    rows = (row for source in training.values() for row in LAYOUTS[source.suffix].rows(source))
    return Export({_language(files): chain(map(_without_markup, rows), outside)})


def _without_markup(row: Found) -> Found:
    """An entity keeps its text."""
    return Example(without_entities(row.text), row.label) if isinstance(row, Example) else row


def _language(files: Bundle) -> str | None:
    for path, source in files.items():
        if path.name in ("config.yml", "config.yaml") and rasa_yaml.has_top_key(source, "language"):
            return Node.of(source)["language"].text("") or None
    return None

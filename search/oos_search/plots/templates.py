"""Renders the HTML and SVG templates. Autoescaping is on, because they include users' text."""

import re
from datetime import UTC, datetime
from typing import Final
from unicodedata import category

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

_ENVIRONMENT = Environment(
    loader=PackageLoader("oos_search", "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
MAX_LENGTH: Final = 30


def _breakable(name: str) -> Markup:
    """Let a line break after the separators of a class's name, so that none falls in a word."""
    return Markup("<wbr>").join(re.split(r"(?<=[_/.:])(?=\w)|(?<=[a-z])(?=[A-Z])", name))


_ENVIRONMENT.filters["breakable"] = _breakable
_ENVIRONMENT.globals["now"] = lambda: datetime.now(UTC)


def render(template: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def shortened(label: str) -> str:
    # XML cannot hold control characters, even escaped.
    label = "".join(" " if category(each) in ("Cc", "Cn") else each for each in label)
    return label if len(label) <= MAX_LENGTH else label[: MAX_LENGTH - 1] + "…"

"""What a teacher is told of each intent."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final

from oos_trainers.core.origins import Origin, Use
from oos_trainers.core.rows import Example

MAX_CHARACTERS: Final = 400
"""No more of an example is sent."""


@dataclass
class Intent:
    name: str
    description: str = ""
    examples: list[str] = field(default_factory=list)

    def shown(self, n_examples: int) -> dict[str, object]:
        examples = [text[:MAX_CHARACTERS] for text in self.examples[:n_examples]]
        known = {"name": self.name, "description": self.description, "examples": examples}
        return {key: value for key, value in known.items() if value}


def intents_of(rows: Iterable[Example]) -> dict[str, Intent]:
    """A person's examples come before a teacher's own, and then those with the fewest labels."""
    found: dict[str, Intent] = {}
    for row in sorted(rows, key=lambda row: (not row.origin.may(Use.RECALL), len(row.classes))):
        for name in row.classes:
            intent = found.setdefault(name, Intent(name))
            if row.origin is Origin.DESCRIPTION:
                intent.description = row.text
            else:
                intent.examples.append(row.text)
    return found

"""What a reader hands over in place of a row that it cannot read, so that none goes unseen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Final, TypeAlias

from oos_trainers.core.rows import Example

SHOWN_PLACES: Final = 5
NOTHING_TO_LEARN: Final = "as an intent with no example and no description"


@dataclass(frozen=True)
class PassedOver:
    place: str
    """The file, and the line or key in it."""
    reason: str
    """What is wrong, worded to follow "passed over"."""
    content: str = ""

    def __str__(self) -> str:
        return f"{self.place} ({self.content[:40]!r})" if self.content else self.place


@dataclass(frozen=True)
class Note:
    """A warning about how a file was read."""

    text: str


Found: TypeAlias = Example | PassedOver | Note


def warnings_of(passed_over: Iterable[PassedOver]) -> Iterator[str]:
    """One warning for each reason, with the count and the first places."""
    by_reason = defaultdict(list)
    for each in passed_over:
        by_reason[each.reason].append(each)
    for reason, group in by_reason.items():
        more = "; ..." if len(group) > SHOWN_PLACES else ""
        places = "; ".join(map(str, group[:SHOWN_PLACES]))
        yield f"Passed over, {reason}: {len(group)}. See {places}{more}."

"""What a user should know about their rows before trusting a figure."""

from collections.abc import Iterable, Iterator, Sequence

from oos_search.data.examples import Example, classes_of, texts_of
from oos_search.data.splits import Splits
from oos_trainers.text import normalise


def faults(splits: Splits) -> Iterator[str]:
    trained = {normalise(example.text) for example in splits.train if example.label is not None}
    for side, examples in (("validation", splits.validation), ("test", splits.test)):
        yield from unknown_labels(examples, splits.classes, side)
        if shared := sum(normalise(text) in trained for text in texts_of(examples)):
            yield f"Texts that are both {side} and training rows flatter the figures: {shared}."
    validated = set(map(normalise, texts_of(splits.validation)))
    if shared := sum(normalise(text) in validated for text in texts_of(splits.test)):
        yield f"Texts that are both test and validation rows flatter the figures: {shared}."


def unknown_labels(examples: Sequence[Example], classes: Sequence[str], side: str) -> Iterator[str]:
    if unknown := sorted(set(classes_of(examples)) - set(classes)):
        yield f"These {side} labels were not trained, and count as out of scope: {some(unknown)}."


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, quoted, and how many follow."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more

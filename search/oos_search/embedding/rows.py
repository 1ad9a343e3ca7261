"""Examples as a classifier sees them."""

from collections.abc import Sequence

from oos_search.data.examples import Example, labels_of, texts_of
from oos_trainers.embedders import embed
from oos_trainers.embedders.base import Embedder
from oos_trainers.rows import Rows, class_indices


def rows_of(
    examples: Sequence[Example], classes: Sequence[str], embedders: Sequence[Embedder]
) -> Rows:
    return Rows(embed(texts_of(examples), embedders), class_indices(labels_of(examples), classes))

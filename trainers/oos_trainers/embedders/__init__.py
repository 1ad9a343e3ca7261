"""Embedders turn a text into a vector."""

from collections.abc import Callable, Sequence

import numpy as np

from oos_trainers.arrays import Floats
from oos_trainers.embedders.base import Embedder
from oos_trainers.embedders.hub import pinned
from oos_trainers.embedders.tf_hub import TfHubEmbedder
from oos_trainers.geometry import unit_length
from oos_trainers.rows import Inputs


def locate_embedder(source: str) -> tuple[str, str | None]:
    """What `open_embedder` will open. It is quick, and refuses a name that means nothing."""
    return (source, None) if TfHubEmbedder.takes(source) else pinned(source)


def open_embedder(source: str, revision: str | None = None) -> Embedder:
    """`source` is a sentence-transformers name or folder, or something of TensorFlow Hub's."""
    if TfHubEmbedder.takes(source):
        return TfHubEmbedder(source)
    if revision is None:
        source, revision = pinned(source)
    # Seconds of imports, which only those who use this kind of embedder should pay.
    from oos_trainers.embedders.sentence_transformer import SentenceTransformerEmbedder

    return SentenceTransformerEmbedder(source, revision)


def embed(texts: Sequence[str], embedders: Sequence[Callable[[list[str]], Floats]]) -> Inputs:
    """Embed each distinct text once. Several embedders' vectors are joined, with equal weight."""
    row_of = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    joined = np.hstack([unit_length(embedder(list(row_of))) for embedder in embedders])
    vectors = unit_length(joined).astype(np.float32)
    return Inputs(list(texts), vectors[[row_of[text] for text in texts]])

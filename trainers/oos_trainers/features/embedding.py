"""Opening embedders, and embedding texts with them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from oos_trainers.core.geometry import unit_length
from oos_trainers.core.rows import (
    Example,
    Inputs,
    Rows,
    class_sets,
    labels_of,
    origins_of,
    texts_of,
)
from oos_trainers.features.converted import open_converted
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.onnx_embedder import OnnxEmbedder
from oos_trainers.features.tf_hub import TfHubEmbedder


def locate_embedder(source: str) -> tuple[str, str | None]:
    """Resolve the source and revision without loading the model. An unknown name is refused."""
    if TfHubEmbedder.takes(source) or Path(source).is_dir():
        return source, None
    from oos_trainers.features.hub import pinned  # An export opens without the Hub's client.

    return pinned(source)


def open_embedder(source: str | Path, revision: str | None = None) -> Embedder:
    """Load an embedder from a sentence-transformers or TensorFlow Hub name, or from a folder."""
    if OnnxEmbedder.takes(source := str(source)):
        return OnnxEmbedder(Path(source))
    if TfHubEmbedder.takes(source):
        return TfHubEmbedder(source)
    return open_converted(*((source, revision) if revision else locate_embedder(source)))


def embed(
    texts: Sequence[str],
    embedders: Sequence[Embedder],
    cleaner: Callable[[str], str] | None = None,
) -> Inputs:
    """Embed each distinct text once. Several embedders' vectors are joined, with equal weight.

    With no `cleaner` a text is embedded as it was typed, with no prompt, as the papers do.
    """
    cleaned = list(map(cleaner, texts) if cleaner else texts)
    row_of = {text: row for row, text in enumerate(dict.fromkeys(cleaned))}
    parts = [
        unit_length(each([each.task_prompt + t if cleaner else t for t in row_of]))
        for each in embedders
    ]
    vectors = unit_length(np.hstack(parts)).astype(np.float32)
    widths = tuple(part.shape[1] for part in parts)
    return Inputs(list(texts), vectors[[row_of[text] for text in cleaned]], cleaned, widths)


def embed_examples(
    examples: Sequence[Example],
    classes: Sequence[str],
    embedders: Sequence[Embedder],
    cleaner: Callable[[str], str] | None = None,
) -> Rows:
    inputs = embed(texts_of(examples), embedders, cleaner)
    return Rows(inputs, class_sets(labels_of(examples), classes), origins_of(examples))

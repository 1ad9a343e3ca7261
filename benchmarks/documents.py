"""The document sets, cut down to a size that two cores allow."""

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from oos_search.data.reading import Reader
from oos_trainers.core.rows import classes_of
from oos_trainers.core.text import digests

DOCUMENT_SETS = ("20newsgroups", "amazon50")
CLASSES = 20
SIDES = {"data": slice(0, 120), "validation": slice(120, 140), "test": slice(140, 200)}


def documents(data: Path, name: str) -> dict[str, list[str]]:
    """Of each of the first 20 classes, the 200 documents with the lowest hashes."""
    examples = Reader().read(str(data / "documents" / f"{name}.jsonl.gz")).examples
    chosen = {}
    for label in classes_of(examples)[:CLASSES]:
        texts = [example.text for example in examples if example.label == label]
        chosen[label] = [texts[row] for row in np.argsort(digests(texts), kind="stable")[:200]]
    return chosen


def write_sides(
    texts: dict[str, list[str]], known: Collection[str], folder: Path
) -> dict[str, Path]:
    """A 60/10/30 cut, as file options. Classes that are not `known` are in the test file alone."""
    folder.mkdir(parents=True, exist_ok=True)
    for side, rows in SIDES.items():
        labels = texts if side == "test" else known
        records = (
            {"text": text, "label": label} for label in labels for text in texts[label][rows]
        )
        (folder / f"{side}.jsonl").write_text("\n".join(map(json.dumps, records)))
    return {side: folder / f"{side}.jsonl" for side in SIDES}


def drawn(texts: dict[str, list[str]], count: int, seed: int) -> list[str]:
    return np.random.default_rng(seed).permutation(list(texts))[:count].tolist()

"""`oos-search check`: summarises the data that a search would read, and lists its problems."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product, starmap
from typing import Final

import numpy as np
from pydantic import BaseModel

from oos_search.data import limits
from oos_search.data.faults import lack_of_oos_rows
from oos_search.data.passed_over import PassedOver
from oos_search.data.reading import FileContents
from oos_search.data.source import Source
from oos_search.process.library_output import library_output_to
from oos_search.settings.base import Settings
from oos_search.workspace.layout import Workspace
from oos_trainers.core.label_sets import unpadded
from oos_trainers.core.labels import Label
from oos_trainers.core.rows import Example, Rows, classes_of, named
from oos_trainers.core.text import clean
from oos_trainers.errors import InputError, quoted
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.defaults import usual_embedder
from oos_trainers.features.embedding import embed_examples, open_embedder
from oos_trainers.model_selection.doubts import LeftOutOutputs

NEIGHBOURS: Final = 5
WEAK_RECALL: Final = 0.7
OVERLAP: Final = 0.15
BLOCK_ELEMENTS: Final = 20_000_000


class Overlap(BaseModel):
    labels: tuple[str, str]
    share: float
    """The share of one class's nearest neighbours that belong to the other class.

    It is computed in both directions, and the smaller value is kept.
    """


class Suspect(BaseModel):
    text: str
    label: Label
    neighbours: str
    """The likelier label, by the rows that are like it."""
    place: str


class WeakClass(BaseModel):
    label: str
    rows: int
    recall: float
    """The share of its rows that get its label when they are left out."""


class Checked(BaseModel):
    format: str
    language: str | None
    classes: int
    rows: int
    """The number of in-scope rows as read, including duplicates."""
    oos_rows: int
    descriptions: int
    rows_with_several_labels: int
    rows_by_class: dict[str, int]
    warnings: list[str]
    passed_over: list[PassedOver]
    """The first thousand things in DATA that may hold texts, and gave no row."""
    overlapping: list[Overlap] | None = None
    mislabelled: list[Suspect] | None = None
    """The most doubtful first."""
    weak_classes: list[WeakClass] | None = None


def check_data(settings: Settings, with_embeddings: bool) -> Checked:
    input_files = settings.input_files()
    try:
        limits.check_for_fusion(splits := input_files.splits(), Source(settings.data))
        warnings = [*splits.warnings, *lack_of_oos_rows(splits)]
    except InputError as error:
        warnings = [*input_files.warnings(), f"A search would be refused. {error}"]
    labelled = [example for example in input_files.data.examples if example.label is not None]
    checked = Checked(
        format=input_files.data.format,
        language=input_files.data.language,
        classes=len(classes_of(labelled + input_files.data.descriptions)),
        descriptions=len(input_files.data.descriptions),
        rows=len(labelled),
        oos_rows=len(input_files.data.examples) - len(labelled),
        rows_with_several_labels=sum(bool(row.classes[1:]) for row in labelled),
        rows_by_class=dict(Counter(name for row in labelled for name in row.classes).most_common()),
        warnings=warnings,
        passed_over=input_files.data.passed_over[:1000],
    )
    if with_embeddings and len(checked.rows_by_class) > 1:
        embedders = settings.embedder or [usual_embedder(input_files.is_english)]
        _compare_rows(checked, input_files.data, embedders, settings)
        checked.warnings += _embedding_warnings(checked)
    return checked


def _compare_rows(
    checked: Checked, data: FileContents, embedders: Sequence[str], settings: Settings
) -> None:
    places: dict[tuple[str, Label], str] = {
        (row.text, row.label): data.places[row] for row in data.examples if row.label
    }
    examples = list(starmap(Example, places))
    classes = classes_of(examples)
    limits.FUSION_WEIGHTS.check(len(examples) * len(classes), "For --embeddings, the data")
    workspace = Workspace(settings.workspace)
    with library_output_to(workspace.log):
        opened = (open_embedder(name).with_prompt(settings.embedder_prompt) for name in embedders)
        cached = [CachedEmbedder(each, workspace.embeddings) for each in opened]
        rows = embed_examples(examples, classes, cached, clean)
    nearest = NearestNeighbours(rows)
    checked.overlapping = [
        Overlap(labels=(classes[one], classes[other]), share=share)
        for one, other, share in nearest.overlaps()
    ]
    left_out = LeftOutOutputs(rows, classes)
    checked.mislabelled, labels = [], named(left_out.rows.label_sets, classes)
    for row, other in left_out.doubtful():
        text, label = left_out.rows.inputs.texts[row], labels[row]
        checked.mislabelled.append(
            Suspect(text=text, label=label, neighbours=classes[other], place=places[text, label])
        )
    weak = (
        WeakClass(label=label, rows=checked.rows_by_class[label], recall=recall)
        for label, recall in zip(classes, left_out.recalls(), strict=True)
        if recall < WEAK_RECALL
    )
    checked.weak_classes = sorted(weak, key=lambda each: each.recall)


def _embedding_warnings(checked: Checked) -> Iterator[str]:
    if pairs := checked.overlapping:
        one, other = pairs[0].labels
        yield f"Pairs of classes that overlap: {len(pairs)}, most of all {one!r} and {other!r}."
    if rows := checked.mislabelled:
        first = f"{rows[0].text[:60]!r} ({rows[0].place})"
        yield f"Rows that are probably mislabelled: {len(rows)}, most of all {first}."
    if weak := checked.weak_classes:
        yield f"Classes that need more rows: {quoted([each.label for each in weak])}."


class NearestNeighbours:
    def __init__(self, rows: Rows) -> None:
        vectors, count = rows.inputs.vectors, min(NEIGHBOURS, len(rows) - 1)
        nearest = []
        for block in np.array_split(np.arange(len(rows)), 1 + len(rows) ** 2 // BLOCK_ELEMENTS):
            similarity = vectors[block] @ vectors.T
            similarity[np.arange(len(block)), block] = -np.inf
            nearest.append(np.argpartition(-similarity, count, axis=1)[:, :count])
        self._labels = list(map(set, unpadded(rows.label_sets)))
        self._neighbours: list[list[int]] = np.concatenate(nearest).tolist()
        self._sizes = Counter(label for labels in self._labels for label in labels)

    def overlaps(self) -> list[tuple[int, int, float]]:
        """Find pairs of classes that are often each other's neighbours, largest overlap first."""
        links = Counter(
            (own, other)
            for labels, neighbours in zip(self._labels, self._neighbours, strict=True)
            for row in neighbours
            for own, other in product(labels - self._labels[row], self._labels[row] - labels)
        )
        shares = {pair: n / (NEIGHBOURS * self._sizes[pair[0]]) for pair, n in links.items()}
        pairs = [(a, b, min(s, shares.get((b, a), 0))) for (a, b), s in shares.items() if a < b]
        return sorted((pair for pair in pairs if pair[2] >= OVERLAP), key=lambda pair: -pair[2])

"""Class codes from DeepWalk over the graph that links each class to the words of its examples."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.optional import require_gensim
from oos_trainers.core.text import normalise, words

WALK_LENGTH: Final = 20
MIN_WALKS: Final = 4000
WALKS_A_CLASS: Final = 100

Graph = dict[str, list[str]]
"""Adjacency lists. A neighbour is repeated once for each example that links the two nodes."""


def word_graph_codes(texts: Sequence[str], labels: Ints, dimensions: int, seed: int) -> Floats:
    """Return centred codes in [-1, 1]. Classes that share words get nearby codes."""
    require_gensim()
    from gensim.models import Word2Vec  # It takes seconds to import.

    classes = [_class_node(label) for label in np.unique(labels)]
    graph, rng = _graph(texts, labels), Random(seed)
    each = max(WALKS_A_CLASS, MIN_WALKS // len(classes))
    walks = [_walk(graph, start, rng) for _ in range(each) for start in classes]
    # Skip-gram with hierarchical softmax, as DeepWalk has it. More workers would race.
    nodes = Word2Vec(
        walks,
        vector_size=dimensions,
        sg=1,
        hs=1,
        negative=0,
        sample=0,
        min_count=1,
        epochs=1,
        workers=1,
        seed=seed % 2**31,
    ).wv
    codes = nodes[classes] - nodes[classes].mean(axis=0)
    return np.asarray(codes / np.abs(codes).max(initial=1e-9))


def _graph(texts: Sequence[str], labels: Ints) -> Graph:
    graph: Graph = defaultdict(list)
    for text, label in zip(texts, labels, strict=True):
        for word in dict.fromkeys(words(normalise(text))):
            graph[_class_node(label)].append(word)
            graph[word].append(_class_node(label))
    return graph


def _walk(graph: Graph, start: str, rng: Random) -> list[str]:
    walk = [start]
    while len(walk) < WALK_LENGTH and graph[walk[-1]]:
        walk.append(rng.choice(graph[walk[-1]]))
    return walk


def _class_node(label: object) -> str:
    return f"class {label}"  # No word has a space in it.

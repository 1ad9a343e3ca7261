"""Every method that a search can try. To add one, write its file and list it here."""

from typing import Final

from oos_trainers.methods.base import Method
from oos_trainers.methods.ces import ClassEncodingSearch
from oos_trainers.methods.max import Max
from oos_trainers.methods.one_hot_distance import OneHotDistance
from oos_trainers.methods.random_encoding import RandomEncoding
from oos_trainers.methods.softmax import Softmax
from oos_trainers.methods.word_graph import WordGraph

METHODS: Final[dict[str, type[Method]]] = {
    method.name: method
    for method in (
        Softmax,
        Max,
        OneHotDistance,
        RandomEncoding,
        WordGraph,
        ClassEncodingSearch,
    )
}

BASELINE: Final[Method] = Softmax()
"""Runs in every search, with the first paper's settings."""

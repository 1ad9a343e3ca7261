"""Codes learnt from the words that classes share, under the distance rule."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.encodings.word_graph import word_graph_codes
from oos_trainers.methods.network_method import NetworkMethod
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.problem import Problem


@dataclass(frozen=True, kw_only=True)
class WordGraph(NetworkMethod):
    """The method of Cavalin et al. (2020), with the sizes that Pinhanez and Cavalin give it."""

    name = "word-graph"

    hidden: int = 800
    dimensions: int = 200

    def fit(self, problem: Problem, seed: int) -> Iterator[Classifier]:
        rows = problem.train
        codes = word_graph_codes(rows.inputs.cleaned, rows.labels, self.dimensions, seed)
        return self.fit_toward(codes, rows, seed)

"""Encodings found and trained here, against a plain torch loop."""

from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

from benchmarks.fitting import embedded, splits_of
from benchmarks.protocols import folds
from benchmarks.speed.timing import cpu_seconds
from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Rows
from oos_trainers.core.tensors import as_array
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.encodings.codes import paper_dimensions, random_codes
from oos_trainers.encodings.screen import screen
from oos_trainers.heads.network import Network
from oos_trainers.methods.dense_encodings import ClassEncodingSearch, RandomEncoding
from oos_trainers.model.classifier import Classifier
from oos_trainers.model_selection.evaluation import validation_loss
from oos_trainers.training.problem import Problem

GRID = 5000
"""Ten values of N, and 500 encodings of each."""
SAMPLED_A_SIZE = 2


def plain_loop(rows: Rows, codes: Floats) -> Classifier:
    """The first paper's network, as anyone would write it."""
    vectors, targets = torch.tensor(rows.inputs.vectors), torch.tensor(codes[rows.labels])
    layers = nn.Linear(vectors.shape[1], 768), nn.ReLU(), nn.Dropout(0.1)
    network = nn.Sequential(*layers, nn.Linear(768, codes.shape[1]))
    optimiser = torch.optim.Adam(network.parameters())
    for _ in range(50):
        for batch in torch.randperm(len(rows)).split(64):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(vectors[batch]), targets[batch]).backward()
            optimiser.step()
    return Classifier(codes, Network(*map(as_array, network.parameters())), DistanceRule(codes))


def found_here(problem: Problem) -> Classifier:
    """The screen of the whole grid, and CES in closed form from its best and from one-hot codes."""
    best = screen(problem, paper_dimensions(problem.n_classes), GRID, seed=0)[0]
    steps = [
        candidate
        for start in ({"code_seed": None}, {"code_seed": best.seed, "dimensions": best.dimensions})
        for candidate in ClassEncodingSearch(closed_form=True, **start).candidates(problem, seed=0)
    ]
    return min(
        steps, key=lambda step: validation_loss(step.validation, problem.objective)
    ).classifier


def encodings(data: Path, out: Path) -> dict[str, float]:
    """On SOFMattress, on one thread. The grid's time is a sample's, scaled."""
    problem, test = embedded(splits_of(folds(data, "sofmattress", out)[0]), out)
    sizes = enumerate(paper_dimensions(problem.n_classes) * SAMPLED_A_SIZE)
    methods = [RandomEncoding(dimensions=size, code_seed=seed) for seed, size in sizes]

    def eer(classifier: Classifier, rows: Rows = test) -> float:
        return float(classifier.score(rows).curve.eer())

    with threadpool_limits(1):
        plain_loop(problem.train[:8], np.eye(problem.n_classes, dtype="f"))  # Its imports.
        plain, ours = [], []
        for method in methods:
            codes = random_codes(problem.n_classes, method.dimensions, method.code_seed)
            plain.append(cpu_seconds(lambda codes=codes: plain_loop(problem.train, codes)))
            ours.append(cpu_seconds(lambda method=method: list(method.fit(problem, 0))[-1]))
        search_seconds, found = cpu_seconds(lambda: found_here(problem))
    plain_seconds = np.mean([seconds for seconds, _ in plain])
    picked = min((each for _, each in plain), key=lambda each: eer(each, problem.validation))
    return {
        "grid's CPU time / ours": GRID * plain_seconds / search_seconds,
        "fresh EER, ours": eer(found),
        "fresh EER, the sample's best on validation": eer(picked),
        "fresh EER, the sample's luckiest": min(eer(each) for _, each in plain),
        "encodings trained a core-second, ours / plain": plain_seconds
        / np.mean([s for s, _ in ours]),
        "mean EER, ours": np.mean([eer(each) for _, each in ours]),
        "mean EER, plain": np.mean([eer(each) for _, each in plain]),
    }

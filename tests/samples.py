"""Data that several tests share."""

import csv
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers

from oos_search.data.reading import Reader
from oos_trainers import Model
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.rows import OOS, Inputs, Rows
from oos_trainers.core.text import digests
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.features.embedding import embed
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.heads.kernel_ridge import KernelRidge
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model_selection.splits import split
from oos_trainers.training.problem import Problem

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "bike_share.csv"
SPLITS = split(Reader().read(str(EXAMPLE)).examples)
MARKUP, FORMULA = "<script>alert(1)</script>", "=1+1"


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


def write_examples(path, examples):
    return write_csv(path, [(example.text, example.label or "oos") for example in examples])


def clusters(labels, seed, spread=0.12):
    """Unit vectors around one axis for each class. Out-of-scope rows lie around another."""
    labels = np.array(labels)
    noise = np.random.default_rng(seed).normal(0, spread, (len(labels), 16))
    vectors = unit_length(np.eye(16)[labels] + noise).astype(np.float32)
    texts = [f"the word{label % 99} and w{row % 5}" for row, label in enumerate(labels)]
    return Rows(Inputs(texts, vectors, texts), labels)


def toy_word_vectors():
    words = ["the", "and", *(f"word{n}" for n in range(12)), *(f"w{n}" for n in range(5)), "other"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "other"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return WordVectors.of(tokenizer, np.random.default_rng(0).normal(size=(len(words), 32)))


def toy_problem(spread=0.12):
    train = clusters([0, 1, 2, 3] * 20, 0, spread)
    validation = clusters([0, 1, 2, 3, OOS, OOS] * 10, 1, spread)
    return Problem(("a", "b", "c", "d"), train, validation, Objective.EER, toy_word_vectors())


TINY_TEXTS = ["hello there", "good morning", "my bike is broken", "the chain fell off"]


def tiny_model(*embedders, classes=("greet", "007")):
    codes = one_hot(2)
    head = KernelRidge.fit(
        Rows(embed(TINY_TEXTS, embedders), np.array([0, 0, 1, 1])), codes, seed=0
    )
    classifier = Classifier(codes, head, DistanceRule(codes))
    validation = LabelledScores(np.zeros(1, int), np.zeros(1, int), np.ones(1))
    fitted = FittedClassifier(
        classes, classifier, 0.4, digests(TINY_TEXTS), digests(["Hi"]), validation
    )
    return Model(embedders, fitted)

"""Data that several tests share."""

import csv
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers

from oos_search.data import reading
from oos_trainers import Model
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.labels import label_of
from oos_trainers.core.rows import Example, Inputs, Rows
from oos_trainers.core.text import digests, twin_digests
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.encodings.codes import one_hot
from oos_trainers.features.embedding import embed
from oos_trainers.features.word_vectors import WordVectors
from oos_trainers.heads.kernel_ridge import KernelRidge
from oos_trainers.metrics.left_out import LeftOutScores
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import Scores
from oos_trainers.model.classifier import Classifier
from oos_trainers.model.decision import Decision
from oos_trainers.model.ensemble import Ensemble, Scale
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model_selection.splits import split
from oos_trainers.reading.learnt_texts import LearntTexts
from oos_trainers.reading.reader import Reader
from oos_trainers.training.problem import Problem

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "bike_share.csv"
SPLITS = split(reading.Reader().read(str(EXAMPLE)).examples)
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
    texts = [
        f"the word{label % 99} and w{row % 5} r{seed}x{row}" for row, label in enumerate(labels)
    ]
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
    validation = labelled([0], np.ones(1))
    return model_of(classifier, embedders, classes, 0.4, TINY_TEXTS, ["Hi"], validation)


def labelled(labels, oos_score, best_class=None):
    """Scores whose best class is `best_class`, or else the first."""
    best_class = np.zeros(len(labels), int) if best_class is None else np.array(best_class)
    class_scores = np.eye(max(2, best_class.max() + 1), dtype=np.float32)[best_class]
    return Scores.of_classifier(class_scores, np.array(oos_score)).against(np.array(labels))


def left_out_scores(rows, unseen=()):
    """Of rows of the data file."""
    return LeftOutScores(rows, np.array(unseen), np.zeros(len(rows.labels), np.uint8))


def model_of(classifier, embedders, classes, threshold, trained, validated, validation):
    """A model that reads texts as they are typed, and takes its training texts as readable."""
    no_texts = LearntTexts(np.empty(0, np.uint64), np.empty(0, int), "", digests(trained))
    fitted = FittedClassifier(
        classes,
        Reader(learnt=no_texts),
        Ensemble((classifier,), (Scale(),), ()),
        Decision(threshold, float(validation.oos_score.max())),
        replace(left_out_scores(validation), keys=twin_digests(validated)),
        twin_digests(trained),
    )
    return Model(tuple(embedders), fitted)


def with_pairs(rows, count):
    """The rows, with some joined in pairs. None is used twice, which would flatter a model."""
    known = Random(0).sample([row for row in rows if row.label], 2 * count)
    return [row for row in rows if row not in known] + [
        Example(f"{one.text} and {other.text}", label_of([one.label, other.label]))
        for one, other in zip(known[::2], known[1::2], strict=True)
    ]

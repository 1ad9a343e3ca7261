"""A finished model, measured on labelled rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from oos_search.data.faults import unknown_labels
from oos_search.data.labels import labelled_for
from oos_search.data.spreadsheet import write_table
from oos_search.process.progress import Progress
from oos_trainers.core.labels import as_text
from oos_trainers.core.rows import Example, labels_of, named, texts_of
from oos_trainers.metrics.f1 import ClassMetrics, metrics_by_class
from oos_trainers.metrics.scores import LabelledScores, Metrics
from oos_trainers.model.model import Model
from oos_trainers.model_selection.gate import WrongAnswer, wrong_answers


class Evaluated(Metrics):
    by_class: dict[str, ClassMetrics]
    wrong: list[WrongAnswer] | None = None
    """Every wrong answer, if the rows must pass."""


def evaluate_model(
    model: Model, examples: Sequence[Example], errors_file: str | None, must_pass: bool
) -> Evaluated:
    """The model's error rates at its own threshold. Its wrong answers go to `errors_file`."""
    progress = Progress()
    examples = labelled_for(model.classes, model.fitted.reader.has_several_labels, examples)
    for fault in unknown_labels(examples, model.classes, "evaluated"):
        progress.warn(fault)
    texts, fitted = texts_of(examples), model.fitted
    if seen := np.sum(fitted.has_learnt(texts) | np.isin(fitted.keys(texts), fitted.left_out.keys)):
        progress.warn(
            f"Texts that trained, picked or calibrated the model flatter the figures: {seen}."
        )
    scores = model.score(texts, labels_of(examples))
    if errors_file:
        header = "text", "label", "answer", "error", "nearest_class", "oos_score"
        write_table(errors_file, header, _errors(model, examples, scores))
    return Evaluated(
        **dict(fitted.decision.metrics(scores)),
        by_class=metrics_by_class(
            scores.label_sets, scores.answers(model.threshold), model.classes
        ),
        wrong=wrong_answers(model, examples) if must_pass else None,
    )


def _errors(
    model: Model, examples: Sequence[Example], scores: LabelledScores
) -> Iterator[tuple[object, ...]]:
    answers = named(scores.answers(model.threshold), model.classes)
    for row in np.flatnonzero(~scores.is_right(model.threshold)).tolist():
        example, nearest = examples[row], model.classes[scores.best_class[row]]
        error = "false acceptance" if scores.is_oos[row] else "wrong class"
        error, score = (
            error if answers[row] else "false rejection",
            round(float(scores.oos_score[row]), 4),
        )
        yield example.text, as_text(example.label), as_text(answers[row]), error, nearest, score

"""What a teacher gave a search, how often it is right, and what asking it would gain."""

from typing import Final

import numpy as np

from oos_search.results import TeacherFigures
from oos_trainers.core.label_sets import are_equal
from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import class_sets, labels_of, named, texts_of
from oos_trainers.model.model import Model
from oos_trainers.model_selection.merging import MIN_CHECKED, teachers_labels
from oos_trainers.model_selection.splits import Splits
from oos_trainers.teaching.second_opinion import opinion_wins

ASKED_SHARES: Final = (0, 0.1, 0.2, 0.3, 0.5, 1)


def teacher_figures(model: Model, splits: Splits) -> TeacherFigures | None:
    """The model must not have learnt the test rows. Live rows, if there are enough, measure."""
    fitted, n_written = model.fitted, len(splits.of(Origin.WRITTEN))
    checked = teachers_labels(splits, splits.of(Origin.DRAWN))
    if len(checked) < MIN_CHECKED:
        checked = teachers_labels(splits, splits.test)
    if not (n_written or splits.taught or checked):
        return None
    figures = TeacherFigures(
        written=n_written,
        taught=len(splits.taught),
        distrust=fitted.ensemble.recipes[0].params.get("distrust"),
    )
    if splits.taught:
        taught = fitted.decision(fitted.left_out.rows[fitted.left_out.origins == Origin.TAUGHT])
        figures.agreement = float(np.mean(taught.is_right(model.threshold)))
    if len(checked) < MIN_CHECKED:
        return figures
    rows = [row for row, _ in checked]
    scores = model.score_unseen(texts_of(rows), labels_of(rows))
    opinions = class_sets([label for _, label in checked], model.classes)
    is_teacher_right, is_model_right = (
        are_equal(opinions, scores.label_sets),
        scores.is_right(model.threshold),
    )
    best = (model.classes[at] for at in scores.best_class)
    is_rejected = scores.is_rejected(model.threshold)
    wins = list(map(opinion_wins, best, is_rejected, named(opinions, model.classes)))
    confidences = np.array(fitted.decision.confidences(scores, scores))
    order = np.argsort(confidences + ~scores.is_unsure)[: scores.is_unsure.sum()]
    figures.checked, figures.errors_alone = len(rows), float(np.mean(~is_teacher_right))
    for share in ASKED_SHARES:
        is_asked = np.isin(np.arange(len(rows)), order[: round(share * len(rows))])
        figures.errors_by_share.append(
            (
                float(is_asked.mean()),
                float(np.mean(~np.where(is_asked & wins, is_teacher_right, is_model_right))),
            )
        )
    figures.errors_by_share = sorted(set(figures.errors_by_share))
    return figures

"""A model's answers as a table."""

from collections.abc import Sequence

from oos_search.data.spreadsheet import write_table
from oos_trainers.core.labels import WRITTEN_OOS_LABEL, as_text
from oos_trainers.model.prediction import Prediction


def write_predictions(location: str, predictions: Sequence[Prediction]) -> None:
    header = [
        "text",
        "label",
        "out_of_scope",
        "confidence",
        "shortlist",
        "nearest_class",
        "oos_score",
        "requests",
        "reason",
        "sure",
        "unhandled",
        "labels",
    ]
    if any(prediction.nearest for prediction in predictions):
        header += ["nearest_text", "nearest_label"]
    write_table(location, header, map(_row, predictions))


def _row(answer: Prediction) -> list[object]:
    row: list[object] = [
        answer.text,
        answer.label or WRITTEN_OOS_LABEL,
        answer.out_of_scope,
        answer.confidence and round(answer.confidence, 4),
        " | ".join(answer.shortlist or ()),
        answer.ranking[0].label,
        round(answer.oos_score, 4),
        " | ".join(request.label for request in answer.requests),
        answer.reason,
        answer.sure,
        " | ".join(answer.unhandled),
        as_text(answer.labels),
    ]
    if answer.nearest:
        row += [answer.nearest[0].text, answer.nearest[0].label or WRITTEN_OOS_LABEL]
    return row

"""A model's answers as a table."""

from collections.abc import Sequence

from oos_search.data.reading import WRITTEN_OOS_LABEL
from oos_search.data.spreadsheet import write_table
from oos_trainers.model.prediction import Prediction


def write_predictions(location: str, predictions: Sequence[Prediction]) -> None:
    header = "text", "label", "out_of_scope", "nearest_class", "oos_score"
    rows = (
        (
            p.text,
            p.label or WRITTEN_OOS_LABEL,
            p.out_of_scope,
            p.ranking[0].label,
            round(p.oos_score, 4),
        )
        for p in predictions
    )
    write_table(location, header, rows)

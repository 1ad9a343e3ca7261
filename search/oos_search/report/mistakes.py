"""The winning model's errors."""

from collections.abc import Sequence
from typing import Any, Final

import pandas as pd

from oos_trainers.core.labels import as_text
from oos_trainers.core.rows import named
from oos_trainers.metrics.scores import LabelledScores

SHOWN: Final = 10
Table = list[dict[Any, Any]]


class Mistakes:
    def __init__(
        self, texts: Sequence[str], scored: LabelledScores, classes: Sequence[str], threshold: float
    ) -> None:
        rows = pd.DataFrame(
            {
                "text": texts,
                "label": list(map(as_text, named(scored.label_sets, classes))),
                "answer": list(map(as_text, named(scored.class_sets, classes))),
                "score": scored.oos_score,
            }
        )
        in_scope, out_of_scope = rows[~scored.is_oos], rows[scored.is_oos]
        self._sizes = in_scope.label.value_counts()
        self._mislabelled = in_scope[in_scope.label != in_scope.answer].sort_values("score")
        self._accepted = out_of_scope[out_of_scope.score <= threshold].sort_values("score")
        self._rejected = in_scope[in_scope.score > threshold].sort_values("score", ascending=False)
        self._threshold = threshold

    def confusions(self) -> Table:
        pairs = _commonest(self._mislabelled, ["label", "answer"])
        return pairs.assign(of=pairs.label.map(self._sizes)).to_dict("records")

    def false_acceptances_by_class(self) -> Table:
        """The classes that take in the most out-of-scope texts."""
        return (
            _commonest(self._accepted, ["answer"]).assign(of=len(self._accepted)).to_dict("records")
        )

    def surest_acceptances(self) -> Table:
        return self._accepted.head(SHOWN).to_dict("records")

    def surest_rejections(self) -> Table:
        return self._rejected.head(SHOWN).to_dict("records")

    def surest_wrong_labels(self) -> Table:
        accepted = self._mislabelled[self._mislabelled.score <= self._threshold]
        return accepted.head(SHOWN).to_dict("records")


def _commonest(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = rows.groupby(by, as_index=False).agg(rows=("text", "size"), text=("text", "first"))
    return groups.sort_values("rows", ascending=False, kind="stable").head(SHOWN)

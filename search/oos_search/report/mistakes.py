"""The winning model's errors."""

from collections.abc import Sequence
from typing import Any, Final

import pandas as pd

from oos_trainers.core.labels import as_text, names_in
from oos_trainers.core.rows import named
from oos_trainers.metrics.scores import LabelledScores

SHOWN: Final = 10
NO_LABEL: Final = "(none)"
Table = list[dict[Any, Any]]


class Mistakes:
    def __init__(
        self, texts: Sequence[str], scored: LabelledScores, classes: Sequence[str], threshold: float
    ) -> None:
        labels, answers = (
            [frozenset(names_in(label)) for label in named(sets, classes)]
            for sets in (scored.label_sets, scored.class_sets)
        )
        pairs = list(zip(labels, answers, strict=True))
        rows = pd.DataFrame(
            {
                "text": texts,
                "label": [as_text(sorted(label)) for label in labels],
                "answer": [as_text(sorted(answer)) for answer in answers],
                "missed": [tuple(sorted(label - answer)) for label, answer in pairs],
                "added": [tuple(sorted(answer - label)) for label, answer in pairs],
                "score": scored.oos_score,
            }
        )
        in_scope, out_of_scope = rows[~scored.is_oos], rows[scored.is_oos]
        self._in_scope_labels = list(filter(None, labels))
        self._mislabelled = in_scope[in_scope.label != in_scope.answer].sort_values("score")
        self._accepted = out_of_scope[out_of_scope.score <= threshold].sort_values("score")
        self._rejected = in_scope[in_scope.score > threshold].sort_values("score", ascending=False)
        self._threshold = threshold

    def confusions(self) -> Table:
        """Of several labels, only those that an answer misses or adds."""
        return [
            pair
            | {
                "label": as_text(pair["missed"], NO_LABEL),
                "answer": as_text(pair["added"], NO_LABEL),
                "of": sum(label.issuperset(pair["missed"]) for label in self._in_scope_labels),
            }
            for pair in _commonest(self._mislabelled, ["missed", "added"]).to_dict("records")
        ]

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

"""The scores that every trial is ranked by, and that a model's threshold is set on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask
from oos_trainers.core.component import Component
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.origins import REVIEWED, Use, may
from oos_trainers.metrics.label_cut import best_label_cut
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import LabelledScores, Scores

MIN_OOS_ROWS: Final = 5
REVIEWED_ROWS_FOR_HALF: Final = 100


@dataclass(frozen=True)
class LeftOutScores(Component, kind="left-out-scores"):
    rows: LabelledScores
    """The score of each validation, reviewed or calibration row, by a fit that lacks the row."""
    unseen: Floats
    """The score of each in-scope validation row, from a fit that left its whole classes out.

    The row then plays an out-of-scope topic that nobody has labelled. A row whose classes no fit
    lacks together has none, so it may be empty.
    """
    origins: Ints
    """Of `rows`."""
    keys: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    """The twin digests of the texts of `rows`. A trial has none."""
    traffic: Scores | None = None
    """The scores of a random sample of live messages."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", self.rows.with_classes_from(self.label_cut))

    @cached_property
    def label_cut(self) -> float | None:
        """The class score from which a further class applies. `rows` have those classes."""
        return best_label_cut(self.usable(Use.RANK))

    def usable(self, use: Use) -> LabelledScores:
        return self.rows[may(use, self.origins)]

    @cached_property
    def validation(self) -> LabelledScores:
        return self.usable(Use.VALIDATE)

    @cached_property
    def reviewed(self) -> LabelledScores:
        return self.usable(REVIEWED)

    @property
    def is_live(self) -> Mask:
        """Which rows tell of live traffic. A sample of one kind says nothing of the mix."""
        is_sample = may(Use.LIVE | Use.CALIBRATE, self.origins)
        return may(Use.LIVE, self.origins) & (~is_sample | self.rows[is_sample].has_both_kinds)

    @property
    def lacks_oos_rows(self) -> bool:
        return bool(self.validation.is_oos.sum() < MIN_OOS_ROWS and len(self.unseen))

    @cached_property
    def with_unseen_classes(self) -> LabelledScores:
        """The in-scope validation rows, and then the rows of unseen classes as out of scope."""
        known, labels = self.validation[~self.validation.is_oos], np.full(len(self.unseen), OOS)
        no_class = np.zeros((len(labels), known.class_scores.shape[1]), np.float32)
        unseen = Scores.of_classifier(no_class, self.unseen).against(labels)
        return LabelledScores.concatenate([known, unseen])

    @property
    def measured(self) -> LabelledScores:
        """The scores that rates are reported on. Unseen classes count only for lack of OOS rows."""
        return self.with_unseen_classes if self.lacks_oos_rows else self.validation

    def loss(self, objective: Objective) -> float:
        """The number by which steps, trials and ensembles are ranked. Lower is better."""
        return sum(share * scores.loss(objective) for share, scores in self.parts_of_loss)

    @property
    def parts_of_loss(self) -> list[tuple[float, LabelledScores]]:
        """The scores that the loss is taken on, each with its share.

        The out-of-scope rows at hand show today's topics, and unseen classes stand for tomorrow's.
        Each counts for half. Reviewed rows take a share from both, which grows with their number.
        """
        tomorrow = self.with_unseen_classes if len(self.unseen) else self.validation
        if not self.reviewed.has_both_kinds:
            return [(0.5, self.measured), (0.5, tomorrow)]
        share = len(self.reviewed.labels) / (len(self.reviewed.labels) + REVIEWED_ROWS_FOR_HALF)
        return [
            ((1 - share) / 2, self.measured),
            ((1 - share) / 2, tomorrow),
            (share, self.reviewed),
        ]

"""FAR against FRR over every threshold. A score above the threshold is a rejection."""

import numpy as np

from oos_trainers.core.arrays import Floats, Ints, Mask


class ErrorCurve:
    """The FAR-FRR curve of `scores`, of shape (..., rows). It needs in-scope and OOS rows.

    Leading axes are batch axes, so thousands of encodings or bootstrap samples cost one sort. Point
    `i` accepts the `i` lowest scores: FAR rises from 0 while FRR falls from 1.
    """

    def __init__(self, scores: Floats, is_oos: Mask) -> None:
        order = np.argsort(scores, axis=-1)
        self._scores = np.take_along_axis(scores, order, axis=-1)
        rows = len(is_oos)

        # No threshold separates equal scores, so tied scores all take the counts of the last.
        is_last = np.diff(self._scores, axis=-1, append=np.inf) > 0
        last = np.where(is_last, np.arange(rows), rows)
        last = np.minimum.accumulate(last[..., ::-1], axis=-1)[..., ::-1]
        accepted_oos = np.take_along_axis(np.cumsum(is_oos[order], axis=-1), last, axis=-1)
        rejected_in_scope = np.sum(~is_oos) - (last + 1 - accepted_oos)

        self.far: Floats = np.insert(accepted_oos / np.sum(is_oos), 0, 0.0, axis=-1)
        self.frr: Floats = np.insert(rejected_in_scope / np.sum(~is_oos), 0, 1.0, axis=-1)

    def eer(self) -> Floats:
        """The equal error rate: the rate at which FAR and FRR cross."""
        return self._far_at_zero_of(self.far - self.frr)

    def far_at(self, frr: float) -> Floats:
        """FAR when the share `frr` of in-scope rows is rejected."""
        return self._far_at_zero_of(frr - self.frr)

    def mean_far(self, up_to_frr: float) -> Floats:
        """The mean of FAR while FRR goes from 0 to `up_to_frr`: a partial area under the curve."""
        widths = -np.diff(np.minimum(self.frr, up_to_frr), axis=-1)
        heights = (self.far[..., 1:] + self.far[..., :-1]) / 2
        return np.asarray(np.sum(widths * heights, axis=-1) / up_to_frr)

    def auroc(self) -> Floats:
        """The probability that an out-of-scope row scores above an in-scope row."""
        return 1 - self.mean_far(up_to_frr=1.0)

    def point_at_eer(self) -> Ints:
        """The index of the point at which FAR and FRR are closest."""
        return np.asarray(np.argmin(np.abs(self.far - self.frr)[..., 1:], axis=-1) + 1)

    def point_at(self, frr: float) -> Ints:
        """The index of the first point that rejects at most the share `frr` of in-scope rows."""
        return np.asarray(np.argmax(self.frr <= frr, axis=-1))

    def threshold(self, point: int) -> float:
        """The threshold that operates at `point`. The curve must have no batch axes."""
        # Halfway to the next score, so that rounding in another batch cannot flip an answer.
        accepted = self._scores[point - 1]
        rejected = self._scores[self._scores > accepted]
        return float((accepted + rejected[0]) / 2 if len(rejected) else accepted)

    def _far_at_zero_of(self, rising: Floats) -> Floats:
        after = np.argmax(rising >= 0, axis=-1, keepdims=True)
        low, high = (np.take_along_axis(rising, point, -1) for point in (after - 1, after))
        start, end = (np.take_along_axis(self.far, point, -1) for point in (after - 1, after))
        return (start + (end - start) * low / (low - high))[..., 0]

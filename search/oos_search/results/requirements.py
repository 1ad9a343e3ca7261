"""The highest error rates that `--require-far` and `--require-eer` allow."""

from dataclasses import dataclass

from oos_trainers.metrics.summary import Metrics


@dataclass(frozen=True)
class Requirements:
    far: float | None = None
    eer: float | None = None

    def missed_by(self, figures: Metrics | None, side: str) -> list[str]:
        """Describe each requirement that is not met. A rate that is unknown counts as not met."""
        if figures is None:
            return []
        rates = (("FAR", figures.far, self.far), ("EER", figures.eer, self.eer))
        return [
            f"{name} on the {side} rows is {'unknown' if rate is None else f'{rate:.3f}'}, "
            f"and at most {limit:g} is required"
            for name, rate, limit in rates
            if limit is not None and (rate is None or rate > limit)
        ]

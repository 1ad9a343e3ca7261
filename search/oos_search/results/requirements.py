"""The error rates that a batch job insists on."""

from dataclasses import dataclass

from oos_trainers.metrics.summary import Metrics


@dataclass(frozen=True)
class Requirements:
    far: float | None = None
    eer: float | None = None

    def missed_by(self, figures: Metrics | None, side: str) -> list[str]:
        """A rate that these rows cannot measure counts as missed."""
        if figures is None:
            return []
        rates = (("FAR", figures.far, self.far), ("EER", figures.eer, self.eer))
        return [
            f"{name} on the {side} rows is {'unknown' if rate is None else f'{rate:.3f}'}, "
            f"and at most {most:g} is required"
            for name, rate, most in rates
            if most is not None and (rate is None or rate > most)
        ]

"""OpenMax on a head that the search picks."""

from dataclasses import dataclass

from oos_trainers.core.arrays import Ints
from oos_trainers.detectors.openmax import OpenMax
from oos_trainers.heads.base import Activations
from oos_trainers.methods.base import Params
from oos_trainers.methods.detector_method import DetectorMethod
from oos_trainers.methods.search_space import SearchSpace


@dataclass(frozen=True, kw_only=True)
class OpenMaxMethod(DetectorMethod):
    name = "openmax"

    alpha: int = 10

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        alpha = space.suggest_int("alpha", 1, 10, log=True)
        return super().suggest(space) | {"alpha": alpha}

    def detector(self, activations: Activations, labels: Ints, seed: int) -> OpenMax:
        return OpenMax.fit(activations, labels, tail_size=self.tail_size, alpha=self.alpha)

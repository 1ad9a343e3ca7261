"""The open-set ensemble on a head that the search picks.

With the CNN as its head, this is the model of Prakhya, Venkataram and Kalita.
"""

from dataclasses import dataclass

from oos_trainers.core.arrays import Ints
from oos_trainers.detectors.open_ensemble import OpenEnsemble
from oos_trainers.heads.base import Activations, Layer
from oos_trainers.methods.base import Params
from oos_trainers.methods.detector_method import DetectorMethod
from oos_trainers.methods.search_space import SearchSpace


@dataclass(frozen=True, kw_only=True)
class OpenEnsembleMethod(DetectorMethod):
    name = "open-ensemble"
    adds_classes = True

    layer: Layer = "outputs"
    k: int = 3

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        params = super().suggest(space)
        # The other heads' hidden layers separate classes worse than their outputs do.
        if params["head"] == "network":
            params["layer"] = space.suggest_categorical("layer", ["outputs", "hidden"])
        return params | {"k": space.suggest_int("k", 1, 10, log=True)}

    def detector(self, activations: Activations, labels: Ints, seed: int) -> OpenEnsemble:
        return OpenEnsemble.fit(
            activations, labels, layer=self.layer, k=self.k, tail_size=self.tail_size, seed=seed
        )

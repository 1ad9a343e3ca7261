"""The base class of methods that train the network of Pinhanez and Cavalin."""

from collections.abc import Iterator
from dataclasses import dataclass

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Rows
from oos_trainers.detectors.distance import DistanceRule
from oos_trainers.heads.network import Network
from oos_trainers.methods.base import STEPS, Method, Params
from oos_trainers.methods.search_space import SearchSpace
from oos_trainers.model.classifier import Classifier
from oos_trainers.training.network import LossGradient, NetworkTrainer, squared_error_toward


@dataclass(frozen=True, kw_only=True)
class NetworkMethod(Method):
    """The defaults are those of Pinhanez and Cavalin."""

    hidden: int = 768
    dropout: float = 0.1
    learning_rate: float = 1e-3
    epochs: int = 50

    @classmethod
    def suggest(cls, space: SearchSpace) -> Params:
        return {
            "dropout": space.suggest_float("dropout", 0.0, 0.3),
            "learning_rate": space.suggest_float("learning_rate", 5e-4, 5e-3, log=True),
        }

    def trainer(self, rows: Rows, outputs: int, seed: int) -> NetworkTrainer:
        return NetworkTrainer(
            rows,
            hidden=self.hidden,
            outputs=outputs,
            dropout=self.dropout,
            learning_rate=self.learning_rate,
            seed=seed,
        )

    def networks(
        self, rows: Rows, outputs: int, loss_gradient: LossGradient, seed: int
    ) -> Iterator[Network]:
        trainer = self.trainer(rows, outputs, seed)
        for _ in range(STEPS):
            yield trainer.train(self.epochs // STEPS, loss_gradient)

    def fit_toward(self, codes: Floats, rows: Rows, seed: int) -> Iterator[Classifier]:
        """Regress onto the codes with squared error, and score by the distance to the nearest."""
        for network in self.networks(rows, codes.shape[1], squared_error_toward(codes), seed):
            yield Classifier(codes, network, DistanceRule(codes))

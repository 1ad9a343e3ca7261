"""What a search tries, and for how long, unless it is told."""

from dataclasses import dataclass
from typing import Final

from oos_trainers.features.defaults import DEFAULT_EMBEDDER, LARGE_EMBEDDER
from oos_trainers.methods.names import BASELINE, DEFAULT_METHOD


@dataclass(frozen=True)
class Preset:
    methods: tuple[str, ...]
    trials: int
    seconds: float
    """On small data the trials run out first, so that on one worker a seed gives one model."""
    encodings: int
    embedders: tuple[str, ...] = (DEFAULT_EMBEDDER,)
    """For English."""


_FEW = (DEFAULT_METHOD, "ces", "random-encoding", BASELINE)
_MORE = (*_FEW, "kernel-ridge", "one-hot-distance", "max", "knn", "mahalanobis")
PRESETS: Final = {
    "fast": Preset(_FEW, trials=4, seconds=15, encodings=5_000),
    "balanced": Preset(_MORE, trials=96, seconds=140, encodings=10_000),
    "best": Preset(
        (*_MORE, "fine-tune"),
        trials=400,
        seconds=1000,
        encodings=50_000,
        embedders=(DEFAULT_EMBEDDER, LARGE_EMBEDDER),
    ),
}

"""The presets, which give a search its amount of work. None of it depends on the clock."""

import math
from dataclasses import dataclass
from typing import Final

from oos_trainers.features.defaults import (
    DEFAULT_EMBEDDER,
    LARGE_EMBEDDER,
    LARGE_MULTILINGUAL_EMBEDDER,
    MULTILINGUAL_EMBEDDER,
)


@dataclass(frozen=True)
class Preset:
    trials: int
    """The number of trials of `fusion` on small data. Dearer trials are fewer."""
    encodings: int
    english_embedders: tuple[str, ...]
    """The first is always used. Each of the others is tried in turn, and may join it."""
    other_embedders: tuple[str, ...]
    """The same, for texts in any other language."""
    characters: float = math.inf
    """The most text on which more embedders than the first are tried."""
    embedder_gain: float = 0.03
    """The share by which one more embedder must lower the loss, to be worth its cost."""


PRESETS: Final = {
    "fast": Preset(
        trials=11,
        encodings=5_000,
        english_embedders=(DEFAULT_EMBEDDER,),
        other_embedders=(MULTILINGUAL_EMBEDDER,),
    ),
    "balanced": Preset(
        trials=40,
        encodings=10_000,
        english_embedders=(DEFAULT_EMBEDDER, LARGE_EMBEDDER, MULTILINGUAL_EMBEDDER),
        other_embedders=(MULTILINGUAL_EMBEDDER, LARGE_MULTILINGUAL_EMBEDDER),
        characters=300_000,
    ),
    "best": Preset(
        trials=400,
        encodings=50_000,
        english_embedders=(
            DEFAULT_EMBEDDER,
            LARGE_EMBEDDER,
            MULTILINGUAL_EMBEDDER,
            LARGE_MULTILINGUAL_EMBEDDER,
        ),
        other_embedders=(MULTILINGUAL_EMBEDDER, LARGE_MULTILINGUAL_EMBEDDER, DEFAULT_EMBEDDER),
        characters=3_000_000,
        embedder_gain=0,
    ),
}

"""How alike two texts are, for the purposes of a review."""

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import Inputs
from oos_trainers.features.ngrams import CharacterNgrams
from oos_trainers.features.views import blend


def similarities(inputs: Inputs, ngram_share: float) -> Floats:
    """The blend of the embeddings' and the character n-grams' cosines, for every pair of texts."""
    every = np.arange(len(inputs))
    ngrams = CharacterNgrams.fit(inputs.cleaned).cosines_between(every, every)
    return blend([inputs.vectors @ inputs.vectors.T, ngrams], [1 - ngram_share, ngram_share])

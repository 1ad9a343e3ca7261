"""The settings of `fusion` that every search starts from, and that its ensemble always holds.

`python -m benchmarks.portfolio` chose them, on the training and validation rows of public sets.
"""

from oos_trainers.methods.fusion import Fusion


def portfolio(n_embedders: int) -> list[Fusion]:
    """The default comes first. The others lean on the n-grams, or on one embedder each."""
    alone = range(n_embedders) if n_embedders > 1 else [None]
    return [
        Fusion(),
        Fusion(spelling_share=0.6, sharpness=1.5, smoothing=0.2),
        *(Fusion(only_embedder=index, spelling_share=0.1) for index in alone),
    ]

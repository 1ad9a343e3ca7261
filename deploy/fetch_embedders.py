"""Fills the image's caches with the presets' embedders, and those named as NAME or NAME@COMMIT."""

import os
import sys

from oos_search.settings.presets import PRESETS
from oos_trainers.features.embedding import open_embedder
from oos_trainers.features.encoder import Encoder
from oos_trainers.features.hub import cached


def fetch(more: list[str], has_gpu: bool) -> None:
    """Each is converted to ONNX. Only tuning and a GPU need the original weights as well."""
    lists = [each for p in PRESETS.values() for each in (p.english_embedders, p.other_embedders)]
    tuned = {each[0] for each in lists} | set(more)
    for name in sorted(tuned.union(*lists)):
        embedder = open_embedder(*name.split("@"))
        if name in tuned and embedder.is_tunable:
            _ = Encoder(embedder.source, embedder.revision).opened
        elif name not in tuned and not has_gpu:
            for weights in cached(embedder.source, embedder.revision).glob("*.safetensors"):
                weights.resolve().unlink()
                weights.unlink()


if __name__ == "__main__":
    fetch(sys.argv[1:], os.environ["VARIANT"] == "cuda")

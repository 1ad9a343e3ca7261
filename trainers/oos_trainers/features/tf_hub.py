"""The Universal Sentence Encoder, or any TensorFlow Hub model that maps texts to vectors."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Final, Self

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.errors import InputError, first_line
from oos_trainers.features.embedder import Embedder

HANDLES: Final = {"use": "https://tfhub.dev/google/universal-sentence-encoder/4"}
BATCH: Final = 128


class TfHubEmbedder(Embedder):
    requirements = ("setuptools", "tensorflow", "tensorflow-hub", "tf-keras")

    @staticmethod
    def takes(source: str) -> bool:
        return source in HANDLES or "://" in source or Path(source, "saved_model.pb").is_file()

    def __init__(self, source: str) -> None:
        handle = HANDLES.get(source, source)
        # A handle names one immutable version, so its hash serves as the revision.
        revision = hashlib.sha256(handle.encode()).hexdigest() if "://" in handle else None
        super().__init__(handle, revision)

        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        try:
            import tensorflow_hub
        except ImportError as error:
            raise InputError(
                f"The embedder {source!r} needs TensorFlow Hub, from the extra oos-search[use]. "
                "In the project's checkout, run: pip install '.[use]'"
            ) from error
        try:
            self._folder = tensorflow_hub.resolve(handle)
            self._model = tensorflow_hub.load(self._folder)
            _, _ = np.shape(self._model(["a text"]))
        # TensorFlow has an error class of its own for every way in which this can fail.
        except Exception as error:
            raise InputError(
                f"Cannot load the embedder {source!r} ({first_line(error)}). Give --embedder a "
                "handle that can be reached, or a SavedModel that maps texts to vectors."
            ) from error

    def __call__(self, texts: list[str]) -> Floats:
        batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
        return np.concatenate([self._model(batch).numpy() for batch in batches], dtype=np.float32)

    def save(self, folder: Path) -> None:
        shutil.copytree(self._folder, folder, dirs_exist_ok=True)

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        """TensorFlow's models cannot be pickled, so a copy opens the same source again."""
        return type(self), (self.source,)

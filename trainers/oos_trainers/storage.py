"""A model as a folder, with no pickle in it.

model.json          the format's version, and where each embedder comes from
fitted.safetensors  classes, head, detector and threshold
embedder-N/         an embedder that no hub can supply
"""

import json
import os
from pathlib import Path
from typing import Final

from safetensors import SafetensorError

import oos_trainers.methods  # noqa: F401  (makes every kind of part known)
from oos_trainers.embedders import open_embedder
from oos_trainers.embedders.base import Embedder
from oos_trainers.errors import InputError, first_line
from oos_trainers.model import Fitted, Model
from oos_trainers.parts import read_part, write_part

FORMAT: Final = 1
MANIFEST: Final = "model.json"
FITTED: Final = "fitted.safetensors"


def save(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_part(model.fitted, folder / FITTED)
    embedders = [
        _save_embedder(embedder, folder / f"embedder-{index}")
        for index, embedder in enumerate(model.embedders)
    ]
    needed = sorted({name for embedder in model.embedders for name in embedder.requirements})
    manifest = {"format": FORMAT, "embedders": embedders, "requirements": needed}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")


def load(folder: str | os.PathLike[str]) -> Model:
    """Open a saved model."""
    folder = Path(folder)
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no {MANIFEST}. Name the folder of a saved model.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{folder} has model format {manifest['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade oos-search."
            )
        fitted = read_part(folder / FITTED, Fitted)
        return Model(
            tuple(_load_embedder(entry, folder) for entry in manifest["embedders"]), fitted
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(
            f"The model in {folder} is damaged ({first_line(error)}). Copy it again."
        ) from error


def requirements(folder: Path) -> list[str]:
    """The distributions that a saved model's embedders need."""
    return list(json.loads((folder / MANIFEST).read_bytes())["requirements"])


def _save_embedder(embedder: Embedder, folder: Path) -> dict[str, str]:
    if embedder.revision:
        return {"name": embedder.source, "revision": embedder.revision}
    embedder.save(folder)
    return {"folder": folder.name}


def _load_embedder(entry: dict[str, str], folder: Path) -> Embedder:
    if "folder" in entry:
        return open_embedder(str((folder / entry["folder"]).resolve(strict=True)))
    return open_embedder(entry["name"], entry["revision"])

"""A model as a folder, with no pickle in it.

model.json          the format's version, where each embedder comes from, each file's checksum
fitted.safetensors  classes, reader, heads, detectors and decision
embedder-N/         an embedder that no hub can supply or, in an export, any embedder
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Final

import numpy as np
from safetensors import SafetensorError

from oos_trainers.core.component import FORMAT, read_component, write_component
from oos_trainers.core.geometry import unit_length
from oos_trainers.core.text import clean
from oos_trainers.errors import InputError, OutageError, first_line
from oos_trainers.features.embedder import Embedder
from oos_trainers.features.embedding import embed, open_embedder
from oos_trainers.heads.base import Head
from oos_trainers.heads.tuned import tuned_encoder
from oos_trainers.model.fitted import FittedClassifier
from oos_trainers.model.migrations import migrated
from oos_trainers.model.model import Model
from oos_trainers.model.stored_rows import StoredRows

CHECKED_ROWS: Final = 8
MANIFEST: Final = "model.json"
FITTED: Final = "fitted.safetensors"


def save(model: Model, folder: Path, *, with_embedders: bool = False) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    fitted, (first, *others) = model.fitted, model.embedders
    encoder = tuned_encoder(member.head for member in fitted.ensemble.members)
    if with_embedders and encoder and encoder.can_replace(first):
        prompt, first = first.task_prompt, encoder.opened
        first.task_prompt, shared = prompt, encoder.running_on(first)
        fitted = _with_heads(fitted, lambda head: head.with_encoder(shared))
    elif encoder and (with_embedders or not first.revision):  # A local folder may not last.
        fitted = _with_heads(fitted, lambda head: head.with_encoder(encoder.exported))
    write_component(fitted, folder / FITTED)
    embedders = [
        _save_embedder(embedder, folder / f"embedder-{index}", with_embedders)
        for index, embedder in enumerate((first, *others))
    ]
    needed = sorted({name for embedder in model.embedders for name in embedder.requirements})
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    sums = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
    manifest = {"format": FORMAT, "embedders": embedders, "requirements": needed, "sha256": sums}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    for path in files:  # safetensors makes its files private, whatever the umask says.
        shutil.copymode(folder / MANIFEST, path)


def export(model: Model, folder: Path) -> None:
    """Save the model with its embedders, for use offline. The folder is written atomically."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Name a new folder.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            save(model, draft := Path(scratch, "model"), with_embedders=True)
            draft.replace(folder)
    except OSError as error:
        raise InputError(
            f"Cannot write {folder} ({error.strerror}). Name another folder."
        ) from None


def load(folder: str | os.PathLike[str]) -> Model:
    """Open a saved model.

    Parameters
    ----------
    folder : str or path
        The folder of a saved model, such as one that `OpenSetClassifier.save` wrote.

    Returns
    -------
    Model
        The model, ready to predict.

    Raises
    ------
    InputError
        If the folder holds no model, the model is damaged or has a newer format than this release
        reads, or its embedder cannot be loaded.

    Examples
    --------
    >>> from oos_trainers import load
    >>> model = load("bike_model")
    >>> model.predict(["my bike will not unlock"])[0].label
    'unlock_problem'
    """
    folder = Path(folder)
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no {MANIFEST}. Name the folder of a saved model.")
    with _explained(folder):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{folder} has model format {manifest['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade oos-search."
            )
        for name, checksum in manifest.get("sha256", {}).items():
            if _checksum(folder / name) != checksum:
                raise ValueError(f"{name} has changed")
        fitted = load_fitted(folder)
        entries = enumerate(manifest["embedders"])
        embedders = tuple(_load_embedder(entry, folder, fitted, index) for index, entry in entries)
        return Model(embedders, _with_heads(fitted, lambda head: head.opened_beside(embedders[0])))


def load_fitted(folder: Path) -> FittedClassifier:
    """Everything but the embedders, which take seconds to load."""
    with _explained(folder):
        return read_component(folder / FITTED, FittedClassifier, migrated)


def _with_heads(fitted: FittedClassifier, change: Callable[[Head], Head]) -> FittedClassifier:
    members = tuple(replace(each, head=change(each.head)) for each in fitted.ensemble.members)
    return replace(fitted, ensemble=replace(fitted.ensemble, members=members))


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    """Turn a failure to load into a message that says what to do."""
    try:
        yield
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f"The model in {folder} needs {error.name}. Install oos-search in place of "
            "oos-trainers, or use a folder that `oos-search export` wrote."
        ) from error
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        raise InputError(
            f"The model in {folder} is damaged ({first_line(error)}). Copy it again."
        ) from error


def requirements(folder: Path) -> list[str]:
    """List the Python packages that a saved model's embedders need."""
    return list(json.loads((folder / MANIFEST).read_bytes())["requirements"])


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _save_embedder(embedder: Embedder, folder: Path, always: bool) -> dict[str, str]:
    if embedder.revision and not always:
        return {
            "name": embedder.source,
            "revision": embedder.revision,
            "prompt": embedder.task_prompt,
        }
    (embedder.export if always else embedder.save)(folder)
    return {"folder": folder.name, "prompt": embedder.task_prompt}


def _load_embedder(
    entry: dict[str, str], folder: Path, fitted: FittedClassifier, index: int
) -> Embedder:
    def opened(source: str | Path, revision: str | None = None) -> Embedder:
        embedder = open_embedder(source, revision)
        embedder.task_prompt = entry.get("prompt", embedder.task_prompt)
        return embedder

    if "folder" in entry:
        return opened((folder / entry["folder"]).resolve(strict=True))
    name, revision = entry["name"], entry["revision"]
    try:
        return opened(name, revision)
    except (InputError, OutageError) as error:
        # Most commits on the Hub change only a model's card, so the one at hand may do as well.
        with suppress(InputError, OutageError):
            if fitted.stored_rows and _gives_stored_vectors(
                other := opened(name), fitted.stored_rows, index
            ):
                return other
        message = f"The model needs commit {revision} of {name}. {error}"
        raise type(error)(message) from error


def _gives_stored_vectors(embedder: Embedder, rows: StoredRows, index: int) -> bool:
    stored = np.hsplit(rows.vectors[:CHECKED_ROWS], np.cumsum(rows.widths))[index]
    found = embed(rows.rows().inputs.cleaned[:CHECKED_ROWS], [embedder], clean).vectors
    return found.shape == stored.shape and np.allclose(found, unit_length(stored), atol=1e-4)

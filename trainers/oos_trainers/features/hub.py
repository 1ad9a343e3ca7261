"""Locating a sentence-transformers model without the slow imports that loading it needs."""

from functools import partial
from pathlib import Path

from huggingface_hub import hf_hub_download, is_offline_mode, try_to_load_from_cache
from huggingface_hub.errors import RemoteEntryNotFoundError
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from oos_trainers.core.retries import is_transient, retrying
from oos_trainers.errors import InputError, OutageError, first_line


def pinned(name: str) -> tuple[str, str | None]:
    """Resolve a name to its repository and commit, so that saved models survive Hub updates."""
    repository = name if "/" in name else f"sentence-transformers/{name}"
    try:
        snapshot = cached(repository, None) or retrying(partial(_snapshot, repository), is_outage)
    # The Hub's client passes on the errors of its HTTP library beside its own.
    except Exception as error:
        raise unloadable(name, error) from error
    return repository, snapshot.name


def _snapshot(repository: str) -> Path:
    """A static model has no config.json at its root, and a plain transformer no modules.json."""
    try:
        return Path(hf_hub_download(repository, "modules.json")).parent
    except RemoteEntryNotFoundError:
        return Path(hf_hub_download(repository, "config.json")).parent


def cached(repository: str, revision: str | None) -> Path | None:
    path = try_to_load_from_cache(repository, "modules.json", revision=revision)
    if path is not None and not isinstance(path, str):  # The cache knows that it has no such file.
        path = try_to_load_from_cache(repository, "config.json", revision=revision)
    return Path(path).parent if isinstance(path, str) else None


def is_outage(error: Exception) -> bool:
    return not is_offline_mode() and is_transient(error, httpx.TransportError)


def unloadable(source: str, error: Exception) -> InputError | OutageError:
    if "trust_remote_code" in str(error):
        return InputError(
            f"The embedder {source!r} needs code from its own repository, which is never run here. "
            "Choose one that sentence-transformers can load by itself."
        )
    return (OutageError if is_outage(error) else InputError)(
        f"Cannot load the embedder {source!r} ({first_line(error)}). Give --embedder a "
        "sentence-transformers name or folder; a name needs the network the first time."
    )

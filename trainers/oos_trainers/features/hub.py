"""Locating a sentence-transformers model without the slow imports that loading it needs."""

from functools import partial
from pathlib import Path

from huggingface_hub import hf_hub_download, is_offline_mode, try_to_load_from_cache
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from oos_trainers.core.retries import is_transient, retrying
from oos_trainers.errors import InputError, OutageError, first_line


def pinned(name: str) -> tuple[str, str | None]:
    """Resolve a name to its repository and commit, so that saved models survive Hub updates."""
    repository = name if "/" in name else f"sentence-transformers/{name}"
    download = partial(hf_hub_download, repository, "config.json")
    try:
        snapshot = cached(repository, None) or Path(retrying(download, is_outage)).parent
    # The Hub's client passes on the errors of its HTTP library beside its own.
    except Exception as error:
        raise unloadable(name, error) from error
    return repository, snapshot.name


def cached(repository: str, revision: str | None) -> Path | None:
    path = try_to_load_from_cache(repository, "modules.json", revision=revision)
    if path is not None and not isinstance(path, str):  # The cache knows that it has no such file.
        path = try_to_load_from_cache(repository, "config.json", revision=revision)
    return Path(path).parent if isinstance(path, str) else None


def is_outage(error: Exception) -> bool:
    return not is_offline_mode() and is_transient(error, httpx.TransportError)


def unloadable(source: str, error: Exception) -> InputError | OutageError:
    return (OutageError if is_outage(error) else InputError)(
        f"Cannot load the embedder {source!r} ({first_line(error)}). Give --embedder a "
        "sentence-transformers name or folder; a name needs the network the first time."
    )

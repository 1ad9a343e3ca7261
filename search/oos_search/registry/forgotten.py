"""The keys of the texts that a model was told to forget, so that no later search learns them."""

from collections.abc import Iterable
from typing import Final

from oos_search.tracking.store import HIDDEN, Store
from oos_trainers.core.text import twin_digests

PREFIX: Final = f"{HIDDEN}oos.forgotten."


def remember_as_forgotten(store: Store, name: str, texts: Iterable[str]) -> None:
    for key in set(twin_digests(texts).tolist()):
        store.client.set_registered_model_tag(name, f"{PREFIX}{key}", "true")


def forgotten_keys(store: Store, name: str) -> set[int]:
    # No escaping is needed, because the settings reject a name that contains a quote.
    tags = (
        key
        for model in store.client.search_registered_models(f"name = '{name}'")
        for key in model.tags
    )
    return {int(key.removeprefix(PREFIX)) for key in tags if key.startswith(PREFIX)}

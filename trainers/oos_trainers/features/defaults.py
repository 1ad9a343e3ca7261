"""The embedders that are used unless the user names others."""

from typing import Final

DEFAULT_EMBEDDER: Final = "sentence-transformers/all-MiniLM-L6-v2"
LARGE_EMBEDDER: Final = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL_EMBEDDER: Final = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LARGE_MULTILINGUAL_EMBEDDER: Final = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"


def usual_embedder(is_english: bool) -> str:
    return DEFAULT_EMBEDDER if is_english else MULTILINGUAL_EMBEDDER

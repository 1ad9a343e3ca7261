"""Embeddings on disk, so that each text is embedded once."""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Final

import numpy as np

from oos_trainers.arrays import Floats
from oos_trainers.embedders.base import Embedder

FORMAT: Final = 1
TEXTS_A_COMMIT: Final = 512


class CachedEmbedder:
    """An embedder behind an SQLite file, which searches that run at once can share."""

    def __init__(
        self, embedder: Embedder, folder: Path, report: Callable[[int, int], None]
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._embedder, self._report = embedder, report
        self._path = folder / f"v{FORMAT}-{embedder.fingerprint}.sqlite"

    def __call__(self, texts: list[str]) -> Floats:
        with closing(sqlite3.connect(self._path, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector)")
            # Texts of one length go together, which wastes the least on padding.
            missing = sorted((text for text in texts if not _find(database, text)), key=len)
            for start in range(0, len(missing), TEXTS_A_COMMIT):
                self._report(start, len(missing))
                self._add(database, missing[start : start + TEXTS_A_COMMIT])
            return np.stack([np.frombuffer(_find(database, text), np.float32) for text in texts])

    def _add(self, database: sqlite3.Connection, texts: list[str]) -> None:
        vectors = (vector.astype(np.float32).tobytes() for vector in self._embedder(texts))
        rows = list(zip(map(_key, texts), vectors, strict=True))
        with database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)


def _find(database: sqlite3.Connection, text: str) -> bytes:
    row = database.execute("SELECT vector FROM vectors WHERE key = ?", [_key(text)]).fetchone()
    return row[0] if row else b""


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()

"""Embeddings on disk or in memory, so that each text is embedded once."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Final

import numpy as np

from oos_trainers.core.arrays import Floats
from oos_trainers.features.embedder import Embedder

FORMAT: Final = 1
TEXTS_A_COMMIT: Final = 512


def remembering(
    encode: Callable[[list[str]], Floats], at_hand: Iterable[tuple[str, Floats]] = ()
) -> Callable[[list[str]], Floats]:
    known = dict(at_hand)

    def vectors(texts: list[str]) -> Floats:
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, encode(new), strict=True))
        return np.stack([known[text] for text in texts])

    return vectors


class _Wrapper(Embedder):
    def __init__(self, embedder: Embedder) -> None:
        super().__init__(embedder.source, embedder.revision)
        self.task_prompt, self._embedder = embedder.task_prompt, embedder

    def whole_words(self) -> list[str]:
        return self._embedder.whole_words()

    def save(self, folder: Path) -> None:
        self._embedder.save(folder)

    def export(self, folder: Path) -> None:
        self._embedder.export(folder)


class RememberingEmbedder(_Wrapper):
    """It starts with the vectors of some cleaned texts, and keeps those that it computes."""

    def __init__(self, embedder: Embedder, cleaned: Sequence[str], vectors: Floats) -> None:
        super().__init__(embedder)
        prompted = (self.task_prompt + text for text in cleaned)
        self._vectors = remembering(embedder, zip(prompted, vectors, strict=True))

    def __call__(self, texts: list[str]) -> Floats:
        return self._vectors(texts)


class CachedEmbedder(_Wrapper):
    """An embedder with an SQLite cache, which concurrent searches can share."""

    def __init__(
        self,
        embedder: Embedder,
        folder: Path,
        report: Callable[[int, int], None] = lambda done, total: None,
        run: Callable[[Embedder, Sequence[list[str]]], Iterable[Floats]] = map,
    ) -> None:
        """`run` maps the embedder over batches of texts, in this process or on workers."""
        super().__init__(embedder)
        self.fingerprint = embedder.fingerprint
        self._report, self._run = report, run
        self._path = folder / f"v{FORMAT}-{embedder.fingerprint}.sqlite"

    def __call__(self, texts: list[str]) -> Floats:
        """A cache that is damaged, or cannot be written, costs only time."""
        for _ in range(2):
            try:
                with self._opened() as database:
                    self._add(database, [text for text in texts if not _find(database, text)])
                    return np.stack([np.frombuffer(_find(database, t), np.float32) for t in texts])
            except (sqlite3.OperationalError, OSError):  # It is read-only, locked or full.
                break
            except (sqlite3.DatabaseError, ValueError, TypeError):
                with suppress(OSError):
                    self._path.unlink()
        return self._embedder(texts)

    def count_missing(self, texts: Iterable[str]) -> int:
        distinct = set(texts)
        with suppress(sqlite3.DatabaseError, OSError), self._opened() as database:
            return sum(not _find(database, text) for text in distinct)
        return len(distinct)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector)")
            yield database

    def _add(self, database: sqlite3.Connection, texts: list[str]) -> None:
        texts.sort(key=len)  # Batching texts of similar length minimises padding.
        batches = [texts[at : at + TEXTS_A_COMMIT] for at in range(0, len(texts), TEXTS_A_COMMIT)]
        done = 0
        for batch, vectors in zip(batches, self._run(self._embedder, batches), strict=True):
            blobs = (vector.astype(np.float32).tobytes() for vector in vectors)
            rows = zip(map(_key, batch), blobs, strict=True)
            with database:
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            self._report(done := done + len(batch), len(texts))


def _find(database: sqlite3.Connection, text: str) -> bytes:
    row = database.execute("SELECT vector FROM vectors WHERE key = ?", [_key(text)]).fetchone()
    return row[0] if row else b""


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()

"""Finds some texts wherever a workspace may quote them: in rows, JSON, tables, pages and logs."""

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from oos_trainers.core.text import normalise, twin_digests
from oos_trainers.errors import InputError

QUOTED_CHARACTERS: Final = 50
"""A message or a page may quote only the start of a text, but no less than this."""
_WORD: Final = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")
"""In scripts without spaces, each character counts as a word."""
_ESCAPE: Final = re.compile(r"\\u([0-9a-f]{4})|\\[nrt]")


class Traces:
    def __init__(self, texts: Sequence[str]) -> None:
        self._wholes = [_words(text) for text in texts]
        if not all(map(str.strip, self._wholes)):
            raise InputError("A text to forget has no word. Give it as it was typed.")
        self._starts = [
            whole if len(text) <= QUOTED_CHARACTERS else _words(text[:QUOTED_CHARACTERS])[:-1]
            for text, whole in zip(texts, self._wholes, strict=True)
        ]
        self._keys = set(twin_digests(texts).tolist())

    def among(self, texts: Sequence[str]) -> list[str]:
        """The twins of the texts, and the longer texts that hold one, as a reply's quote does."""
        found = zip(texts, map(_words, texts), twin_digests(texts).tolist(), strict=True)
        return [
            t
            for t, words, key in found
            if key in self._keys or any(w in words for w in self._wholes)
        ]

    def are_in(self, content: str) -> bool:
        plain = html.unescape(content.replace("<wbr>", ""))
        unescaped = _ESCAPE.sub(lambda it: chr(int(it[1], 16)) if it[1] else " ", plain)
        return any(
            start in words for words in map(_words, {plain, unescaped}) for start in self._starts
        )

    def are_in_file(self, path: Path) -> bool:
        return path.is_file() and self.are_in(path.read_text("utf-8", "replace"))


def _words(text: str) -> str:
    """Each has a space on both sides, so that no part of a word can match."""
    return " ".join(["", *_WORD.findall(normalise(text)), ""])

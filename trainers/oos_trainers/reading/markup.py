"""Strips what mail and chat programs put around the words that a person typed."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Final

from oos_trainers.reading.message import Message

_HINT: Final = re.compile("[<&@:*]")
_TAG: Final = re.compile(r"(<(/?)([a-z][\w:]{0,20})(?:\s[^<>]*+)?/?>|<![-d][^<>]*+>)", re.I)
_UNCLOSED: Final = {"br", "hr", "img", "meta", "link", ""}
_HIDDEN: Final = {"head", "style", "script", "at"}
"""Microsoft Teams puts a mention in `at`."""
_INLINE: Final = {"a", "b", "i", "u", "em", "strong", "span", "font", "code"}
_ENTITY: Final = re.compile(r"&#?\w{2,8};")
_CHAT: Final = re.compile(
    r"<[@#!][^<>\s]{2,80}>"  # A mention in Slack or Discord.
    r"|^(?:\s*@[\w.-]{2,40}[,:]?(?=\s))+|(?<!\S)@\w{1,40}bot\b"
    r"|(?<!\S)(?::[a-z+][\w+-]{1,30}:)+(?!\S)"  # The name of an emoji.
    r"|(?<![^\s>])(\*{1,2})(\w[^*\n]{0,300})(?<! )\1(?!\w)"  # Emphasis, whose words stay.
)


def strip_markup(messages: Sequence[Message]) -> None:
    """A message that is nothing but markup stays as it is."""
    for message in (each for each in messages if _HINT.search(each.text)):
        plain = _ENTITY.sub(lambda it: html.unescape(it[0]), "".join(_visible(message.text)))
        plain = _CHAT.sub(r"\2", plain).strip()
        if any(map(str.isalnum, plain)):
            message.text, message.sentences = plain, [plain]


def _visible(text: str) -> Iterator[str]:
    """A tag that is never closed is a word, as in "how do I centre a <div>?"."""
    first, *rest = _TAG.split(text)
    tags = [(tag, slash, (name or "").lower(), after) for tag, slash, name, after in _fours(rest)]
    closed = {name for _, slash, name, _ in tags if slash}
    markup, hidden, quoted = closed | (_UNCLOSED if closed else {"br"}), 0, 0
    yield first
    for tag, slash, name, after in tags:
        if name in markup:
            hidden += (-1 if slash else 1) * (name in _HIDDEN)
            quoted += (-1 if slash else 1) * (name == "blockquote")
            tag = "" if name in _INLINE | _HIDDEN else "\n"
        if hidden <= 0:
            yield (tag + after).replace("\n", "\n> ") if quoted > 0 else tag + after


def _fours(pieces: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*[iter(pieces)] * 4, strict=True)

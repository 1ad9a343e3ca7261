"""Sets aside what the writer did not write: earlier mails, code and logs."""

import re
from collections.abc import Sequence
from typing import Final

from oos_trainers.reading.message import Message

_DATE: Final = r"(?:\b20\d\d\b|\d:\d\d)"
_HEADER: Final = r"[^\n:]{2,12}: "
_SENDER: Final = r"<[^\s<>@]{1,64}@[^\s<>]{1,80}>"
"""Mail programs put an address in brackets, and people and contact forms do not."""
_QUOTE: Final = r">(?! ?[\d$€£=]).*"
"""Before a number, the sign means "more than"."""
_TO_THE_END: Final = [
    r"-- ",  # Above a signature.
    rf"(?:-{{3,}}[^\n-]{{5,40}}-{{3,}}|_{{10,80}})(?=\n{_HEADER})",
    rf"(?=.{{,200}}{_DATE}).{{,200}}{_SENDER}.{{,20}}:(?!\n+>)",
    rf"{_HEADER}.{{,80}}{_SENDER}(?:\n{_HEADER}.{{,200}}){{2,6}}\n(?=\n*\S.{{20}})",
]
"""The line above an earlier mail that is not quoted line by line, in any language."""
_LINES: Final = [
    rf"(?=.{{,200}}(?:{_DATE}|{_SENDER})).{{,200}}:\n{{1,2}}{_QUOTE}",
    rf"{_QUOTE}(?:\n>.*)*",
    r"Traceback \(.*\n(?:[ \t].*\n)+.*",
    r"[ \t]+at [\w.$<>]+ ?\(.*",  # Java's and JavaScript's stack frames.
    r"\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d.*",
    r"(?P<prefix>\[[a-zA-Z][\w.-]{1,20}\] |[a-z][\w.-]{2,20}: ).*(?:\n(?P=prefix).*)+",
    r'[ \t\[{]*+"[^"\n]{1,50}" ?:.*',  # JSON.
]
_PASTED: Final = re.compile(
    rf"\n(?:{'|'.join(_TO_THE_END)})\n(?s:.*)|^(?:{'|'.join(_LINES)})|```(?s:.*?)```", re.MULTILINE
)


def set_aside_pasted(messages: Sequence[Message]) -> None:
    for message in (each for each in messages if "\n" in each.text):
        text = message.text.replace("\r\n", "\n")
        if any(map(str.isalnum, own := _PASTED.sub("", text))):
            message.sentences = [own]
            message.pasted = "\n".join(found[0] for found in _PASTED.finditer(text))

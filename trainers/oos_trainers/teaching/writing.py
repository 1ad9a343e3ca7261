"""Has a teacher write rows: requests, texts that only look like them, and nearby topics."""

from collections.abc import Mapping, Sequence
from typing import Final

from oos_trainers.core.origins import Origin
from oos_trainers.core.rows import Example
from oos_trainers.core.text import well_formed
from oos_trainers.teaching.intents import Intent
from oos_trainers.teaching.teacher import Reply, Teacher

EXAMPLES: Final = 5
MAX_ROWS: Final = 100
"""No more are taken from one list of a reply."""
LONGEST: Final = 1000
REQUESTS_TASK: Final = (
    "You write training rows for a chatbot's intent classifier, in the language of the input. "
    "In `requests`, write 20 messages of the given intent, and of none of the others, as people "
    "really type them: short and long, with slips and slang, and unlike the examples. "
    "In `lookalikes`, write 4 messages that share the intent's words and yet ask for no intent of "
    "the bot: the action is declined, only asked about, or taken back."
)
TOPICS_TASK: Final = (
    "You write training rows for a chatbot's intent classifier, in the language of the input. "
    "Think of 20 topics that this bot's users would bring up, and that none of its intents covers. "
    "In `messages`, write 4 for each topic, as people really type them."
)


class Requests(Reply):
    requests: list[str]
    lookalikes: list[str]


class Topics(Reply):
    messages: list[str]


def write_rows(
    teacher: Teacher, intents: Mapping[str, Intent], names: Sequence[str], with_topics: bool
) -> list[Example]:
    """One call for each of `names`, and one for the topics."""
    bot = [intent.shown(n_examples=0) for intent in intents.values()]
    inputs = [{"intents of the bot": bot, "intent": intents[n].shown(EXAMPLES)} for n in names]
    rows: list[tuple[Sequence[str], str | None]] = []
    for name, reply in zip(names, teacher.ask(REQUESTS_TASK, inputs, Requests), strict=True):
        rows += [(reply.requests, name), (reply.lookalikes, None)] if reply else []
    whole = [{"intents of the bot": [intent.shown(n_examples=1) for intent in intents.values()]}]
    rows += [(r.messages, None) for r in teacher.ask(TOPICS_TASK, whole * with_topics, Topics) if r]
    return [
        Example(well_formed(text.strip()), label, origin=Origin.WRITTEN)
        for texts, label in rows
        for text in texts[:MAX_ROWS]
        if 0 < len(text.strip()) <= LONGEST
    ]

"""Has a teacher label texts, several in a call."""

from collections.abc import Callable, Sequence
from typing import Final

from oos_trainers.teaching.intents import Intent
from oos_trainers.teaching.teacher import Reply, Teacher

TEXTS_A_CALL: Final = 10
EXAMPLES: Final = 3
MAX_CHARACTERS: Final = 1500
TASK: Final = (
    "You label the messages of a chatbot's users. For each message give its `id`, and in `intent` "
    "the name of the intent that it asks for, or null if it is none of them. A message on a nearby "
    "topic, or one that declines an action, is none of them. Many messages are."
)


class Answer(Reply):
    id: int
    intent: str | None


class Answers(Reply):
    answers: list[Answer]


def label_texts(
    teacher: Teacher,
    texts: Sequence[str],
    candidates: Callable[[range], Sequence[Intent]],
    seconds: float | None = None,
    texts_a_call: int = TEXTS_A_CALL,
) -> dict[int, str | None]:
    """The label of each text that got a valid one, by its position. None means out of scope.

    `candidates` gives the intents to offer for the texts of one call.
    """
    calls = [range(len(texts))[at : at + texts_a_call] for at in range(0, len(texts), texts_a_call)]
    offered = list(map(candidates, calls))
    inputs = [
        {
            "intents": [intent.shown(EXAMPLES) for intent in intents],
            "messages": [{"id": at, "text": texts[at][:MAX_CHARACTERS]} for at in call],
        }
        for call, intents in zip(calls, offered, strict=True)
    ]
    replies = teacher.ask(TASK, inputs, Answers, seconds)
    return {
        answer.id: answer.intent
        for call, intents, reply in zip(calls, offered, replies, strict=True)
        for answer in (reply.answers if reply else ())
        if answer.id in call and answer.intent in (None, *(intent.name for intent in intents))
    }

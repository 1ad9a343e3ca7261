"""Has a teacher label texts, several in a call."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Final

from oos_trainers.core.labels import Label, label_of, names_in
from oos_trainers.teaching.intents import Intent
from oos_trainers.teaching.teacher import Reply, Teacher

TEXTS_A_CALL: Final = 10
EXAMPLES: Final = 3
MAX_CHARACTERS: Final = 1500
TASK: Final = (
    "You label the messages of a chatbot's users. For each message give its `id`, and {}. "
    "A message on a nearby topic, or one that declines an action, is none of them. "
    "Many messages are."
)


class Answer(Reply):
    id: int
    intent: str | None


class Answers(Reply):
    ASKED: ClassVar = (
        "in `intent` the name of the intent that it asks for, or null if it is none of them"
    )
    answers: list[Answer]

    def labels(self) -> dict[int, Label]:
        return {answer.id: answer.intent for answer in self.answers}


class ListAnswer(Reply):
    id: int
    intents: list[str]


class ListAnswers(Reply):
    ASKED: ClassVar = (
        "in `intents` the name of every intent that applies, or [] if it is none of them"
    )
    answers: list[ListAnswer]

    def labels(self) -> dict[int, Label]:
        return {answer.id: label_of(answer.intents) for answer in self.answers}


def label_texts(
    teacher: Teacher,
    texts: Sequence[str],
    candidates: Callable[[range], Sequence[Intent]],
    several_labels: bool,
    seconds: float | None = None,
    texts_a_call: int = TEXTS_A_CALL,
) -> dict[int, Label]:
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
    shape = ListAnswers if several_labels else Answers
    replies = teacher.ask(TASK.format(shape.ASKED), inputs, shape, seconds)
    return {
        at: label
        for call, intents, reply in zip(calls, offered, replies, strict=True)
        if isinstance(reply, shape)
        for at, label in reply.labels().items()
        if at in call and set(names_in(label)) <= {intent.name for intent in intents}
    }

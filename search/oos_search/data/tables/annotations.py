"""Records whose text and label lie deep inside them: chats, and Label Studio's tasks."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any, Final, TypeAlias

from oos_search.data.nodes import Node
from oos_search.data.passed_over import PassedOver
from oos_search.data.source import Source
from oos_search.data.tables.table import Column, Row, Wanted
from oos_trainers.errors import InputError, quoted

Record: TypeAlias = dict[str, Any]
MAX_LABEL_WORDS: Final = 3


def flattened(
    records: dict[int, Record], source: Source, unit: str, wanted: Wanted
) -> tuple[dict[int, Record], list[PassedOver]]:
    """Give them a text and a label. One with no label is passed over, if labels are wanted."""
    every, label = (
        Node(list(records.values()), source),
        next((c for c in wanted.columns if c.role == "label"), None),
    )
    keys = Row(0, list({key for record in records.values() for key in record}))
    if all(column.positions_in(keys) for column in wanted.columns):
        return records, []
    flatten: Callable[[Node], tuple[Record, str]]
    if is_chat := every.has("[].messages[].role"):
        flatten = _chat
    elif every.has("[].data") and (every.has("[].annotations") or every.has("[].completions")):
        flatten = partial(_task, _question(every, label))
    else:
        return records, []
    kept, passed_over = {}, []
    for line, record in records.items():
        flat, fault = flatten(Node(record, source, key=f"{unit} {line}"))
        if fault and label:
            passed_over.append(
                PassedOver(f"{source}, {unit} {line}", fault, str(flat.get("text", "")))
            )
        else:
            kept[line] = flat
    if not kept:
        raise InputError(
            f"{source} has no rows. All {len(records)} are passed over, {passed_over[0].reason}."
        )
    if is_chat and label:
        _check_replies_are_labels([str(each.get("label")) for each in kept.values()], source)
    return kept, passed_over


def _chat(chat: Node) -> tuple[Record, str]:
    """The last user turn is the text, and the assistant's turn after it the label."""
    turns = chat.each("messages[]")
    roles = [turn["role"].text().casefold() for turn in turns]
    if "user" not in roles:
        return chat.value, "as chats with no user turn"
    last = max(at for at, role in enumerate(roles) if role == "user")
    flat = chat.value | {"text": _content(turns[last])}
    if Column("label").positions_in(Row(0, list(flat))):  # A label beside the turns comes first.
        return flat, ""
    replies = (_content(turns[at]) for at in range(last, len(turns)) if roles[at] == "assistant")
    reply = next(filter(str.strip, replies), "")
    return flat | {"label": reply}, "" if reply else "as chats with no reply to the last user turn"


def _content(turn: Node) -> str:
    """It may come in parts, of which pictures have no text."""
    parts = turn.each("content[]")
    return "\n".join(
        (each["text"] if isinstance(each.value, dict) else each).text("") for each in parts
    )


def _check_replies_are_labels(replies: list[str], source: Source) -> None:
    words = median(0 if reply.startswith(("[", "{")) else len(reply.split()) for reply in replies)
    if 2 * len(set(replies)) > len(replies) and words > MAX_LABEL_WORDS:
        raise InputError(
            f"{source}: the assistant's turns are sentences, and most differ, so they are no "
            "labels. Make each the name of an intent."
        )


def _question(tasks: Node, label: Column | None) -> str:
    """The name of the `Choices` tag that holds the labels."""
    results = (r for task in tasks.each("[]") for a in _annotations(task) for r in _choices(a))
    names = sorted({result["from_name"].text("label").casefold() for result in results})
    if label and label.chosen:
        return label.chosen.casefold()
    usual = [names[at] for at in Column("label").positions_in(Row(0, names))] or names
    if label and usual[1:]:
        raise InputError(
            f"{tasks.source} has choices of {quoted(usual)}. Choose with --label-column."
        )
    return next(iter(usual), "label")


def _task(question: str, task: Node) -> tuple[Record, str]:
    """An annotation that is marked as ground truth counts, or else that of most annotators."""
    if not isinstance(data := task["data"].value, dict):
        raise task["data"].error("expected an object")
    flat = {key.casefold(): value for key, value in data.items()}
    if len(flat) == 1:
        flat["text"] = next(iter(flat.values()))
    annotations = _annotations(task)
    votes = Counter(
        tuple(sorted(result.texts("value.choices[]")))
        for each in [a for a in annotations if a["ground_truth"].is_true] or annotations
        for result in _choices(each)
        if result["from_name"].text("label").casefold() == question
    ).most_common(2)
    if not votes:
        return flat, "as tasks that nobody has annotated"
    if votes[1:] and votes[0][1] == votes[1][1]:
        return flat, "as tasks whose annotators disagree"
    return flat | {key: list(votes[0][0]) for key in (question, "label")}, ""


def _annotations(task: Node) -> list[Node]:
    """Old exports call them completions."""
    found = task.each("annotations[]") + task.each("completions[]")
    return [each for each in found if not each["was_cancelled"].is_true]


def _choices(annotation: Node) -> list[Node]:
    return [
        result
        for result in annotation.each("result[]")
        if result["value"]["choices"].value is not None
    ]

"""Finds the requests among a message's sentences and clauses, and the one that speaks for it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Final

import numpy as np

from oos_trainers.metrics.scores import Reason, second_share
from oos_trainers.reading.filler import Filler
from oos_trainers.reading.message import Message, Reading, Score
from oos_trainers.reading.sentences import clause_pairs

# The unit of these margins is the standard deviation of in-scope texts' scores.
PART_LEAD: Final = 0.7
"""Each part is one more chance of a false acceptance, so it must beat the whole by this much."""
MAX_DOUBT: Final = 1.5
"""The most that the rest of a message adds to the score of a part."""
PART_LEEWAY: Final = 1.5
"""A part that is less sure than the whole by more than this is context, and no second request."""
STRAY_COST: Final = 0.5
STRAY_DISTANCE: Final = 3.0
"""A part this far behind the surest one is about something else, whatever its best class."""
MAX_CUT: Final = 3
"""Only this many of a message's sentences are tried as clauses, which bounds its work."""
MIXED_SHARE: Final = 0.2
"""A sentence may hold two requests if its second class scores this share of the first."""


def weigh_closings(messages: Sequence[Message], score: Score) -> None:
    """A short reply keeps its thanks if it then fits a class better, as "great, thanks" does."""
    replies = [each for each in messages if each.with_closing and each.main.reason is Reason.SCORE]
    for message, polite in zip(replies, score([(m, m.with_closing) for m in replies]), strict=True):
        message.main = min(message.main, polite, key=Reading.doubt)


def score_sentences(messages: Sequence[Message], score: Score) -> None:
    found = [(m, text) for m in messages if m.sentences[1:] for text in m.sentences]
    for (message, _), reading in zip(found, score(found), strict=True):
        message.parts.append(reading)


def score_clauses(messages: Sequence[Message], score: Score, filler: Filler) -> None:
    """Cut each sentence that mixes two classes where that gives the surest requests."""
    cuts = [
        (message, pairs)
        for message in messages
        for sentence in sorted(message.parts or [message.main], key=Reading.doubt)[:MAX_CUT]
        if (pairs := clause_pairs(sentence.text))
        and not sentence.is_learnt
        and not second_share(sentence.class_scores) < MIXED_SHARE
    ]
    scored = iter(score([(m, clause) for m, pairs in cuts for pair in pairs for clause in pair]))
    for message, pairs in cuts:
        options = [_as_requests(filler, next(scored), next(scored)) for _ in pairs]
        if found := [each for each in options if each]:
            message.parts += min(found, key=lambda each: each[0].doubt())


def choose_main(messages: Sequence[Message], filler: Filler, spread: float) -> None:
    for message in (each for each in messages if each.parts):
        whole, main = message.main, _main(message.main, message.parts, filler, spread)
        # The rest of the message is the context of a part, and has a say in its class.
        if not (main is whole or main.is_learnt or whole.is_ruled_out):
            main = replace(main, class_scores=(main.class_scores + whole.class_scores) / 2)
        best = min(message.parts, key=Reading.doubt)
        # What is only the context of a request makes the whole fit its class about as well.
        if whole.oos_score > best.oos_score + STRAY_COST * spread:
            far = best.doubt(STRAY_DISTANCE * spread)
            others = (p for p in message.parts if not (best.text in p.text or p.text in best.text))
            message.strays += [
                p for p in others if p.best_class != main.best_class or p.doubt() > far
            ]
        sure = [part for part in message.parts if part.doubt() <= whole.doubt(PART_LEEWAY * spread)]
        message.main, message.parts = main, sorted(sure, key=lambda p: whole.text.find(p.text))


def pool_classes(messages: Sequence[Message], score: Score) -> None:
    """Where a text may have several labels, each request adds its best class to the whole's.

    A request's other classes count for half, as it lacks its context.
    """
    cut = [m for m in messages if (m.parts or m.with_filler) and not m.main.is_learnt]
    for message, whole in zip(cut, score([(m, m.with_filler or m.body) for m in cut]), strict=True):
        parts = [message.main, *message.parts]
        top = np.max([each.class_scores for each in (whole, *parts)], axis=0)
        pooled, best = (top + whole.class_scores) / 2, [each.best_class for each in parts]
        pooled[best] = top[best]
        message.main = replace(message.main, class_scores=pooled)


def requests_of(message: Message, is_accepted: Callable[[Reading], bool]) -> list[Reading]:
    """The requests of an accepted message: one for each class, the main one's included."""
    accepted = list(filter(is_accepted, message.parts))
    texts = {each.text for each in accepted}
    # A sentence gives way to its own clauses.
    smallest = [each for each in accepted if sum(text in each.text for text in texts) == 1]
    best = {each.best_class: each for each in sorted(smallest, key=Reading.doubt, reverse=True)}
    if len(best) < 2 or message.main.best_class not in best:
        return [message.main]
    return [each for each in smallest if each in best.values()]


def _as_requests(filler: Filler, *pair: Reading) -> list[Reading]:
    """Two clauses count only together, so both get the worse one's score."""
    is_filler = filler.are_filler(np.array([each.vector for each in pair]))
    if is_filler.any():
        return list(compress(pair, ~is_filler))
    worse = max(pair, key=Reading.doubt)
    if pair[0].best_class == pair[1].best_class or worse.is_ruled_out:
        return []
    return [replace(each, oos_score=worse.oos_score) for each in pair]


def _main(whole: Reading, parts: Sequence[Reading], filler: Filler, spread: float) -> Reading:
    """The surest part speaks for a message whose rest is about other things.

    Where the rest is in the model's domain, the part may be the harmless opening of a request
    that is out of scope. Its score then moves toward that of the surest other part.
    """
    best = min(parts, key=Reading.doubt)
    in_domain = compress(parts, filler.are_in_domain(np.array([each.vector for each in parts])))
    if rest := [p.oos_score for p in in_domain if not (best.text in p.text or p.text in best.text)]:
        doubt = np.clip(min(rest) - best.oos_score, 0, MAX_DOUBT * spread)
        return min(whole, replace(best, oos_score=best.oos_score + doubt), key=Reading.doubt)
    return best if best.doubt(PART_LEAD * spread) < whole.doubt() else whole

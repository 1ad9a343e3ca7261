"""Answers in the format of Rasa's `POST /model/parse`."""

import json
import re
from typing import Any, Final

from pydantic import BaseModel

from oos_trainers.model.prediction import Prediction

FALLBACK: Final = "nlu_fallback"
RANKING_LENGTH: Final = 10
_PAYLOAD: Final = re.compile(r"/(?P<intent>[^\s{@]+)(?:@[\d.]+)?(?P<entities>\{.*\})?", re.DOTALL)


class Intent(BaseModel):
    name: str
    confidence: float


class ParseResult(BaseModel):
    text: str
    intent: Intent
    intent_ranking: list[Intent]
    entities: list[dict[str, Any]] = []
    ignored_fields: list[str] = []


def parse_result(prediction: Prediction) -> ParseResult:
    """The other intents share what confidence is left, in proportion to their positive scores."""
    confidence = 1.0 if prediction.confidence is None else prediction.confidence
    intent = Intent(name=prediction.label or FALLBACK, confidence=confidence)
    others = prediction.ranking[0 if prediction.out_of_scope else 1 :]
    total = sum(max(each.score, 0) for each in others) or 1
    ranking = [
        Intent(
            name=each.label,
            confidence=min(confidence, (1 - confidence) * max(each.score, 0) / total),
        )
        for each in others
    ]
    return ParseResult(text=prediction.text, intent=intent, intent_ranking=[intent, *ranking])


def button_payload(text: str) -> ParseResult | None:
    """A Rasa button sends `/intent{"entity": value}`, which names its intent outright."""
    if not (match := _PAYLOAD.fullmatch(text.strip())):
        return None
    try:
        values = json.loads(match["entities"] or "{}")
    except (ValueError, RecursionError):
        values = {}
    intent = Intent(name=match["intent"], confidence=1.0)
    entities = [
        {"entity": name, "value": value, "start": match.start("entities"), "end": match.end()}
        for name, value in values.items()
    ]
    return ParseResult(text=text, intent=intent, intent_ranking=[intent], entities=entities)

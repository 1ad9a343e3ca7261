"""Answers in the format of Rasa's `POST /model/parse`."""

import json
import re
from typing import Any, Final

from pydantic import BaseModel

from oos_trainers.core.text import well_formed
from oos_trainers.model.prediction import Prediction

FALLBACK: Final = "nlu_fallback"
RANKING_LENGTH: Final = 10
MAX_BRACKETS: Final = 100
_PAYLOAD: Final = re.compile(
    r"/(?P<intent>\w[\w.+/-]*+)(?:@(?P<confidence>\d+(?:\.\d+)?))? ?(?P<values>\{.*\})?", re.DOTALL
)


class Intent(BaseModel):
    name: str
    confidence: float


class ParseResult(BaseModel):
    text: str
    intent: Intent
    intent_ranking: list[Intent]
    entities: list[dict[str, Any]] = []
    response_selector: dict[str, Any] = {}
    ignored_fields: list[str] = []


def parse_result(prediction: Prediction) -> ParseResult:
    """The intents that do not apply share what confidence is left, by their positive scores."""
    confidence = 1.0 if prediction.confidence is None else prediction.confidence
    label, others = prediction.label or FALLBACK, prediction.ranking[bool(prediction.label) :]
    total = sum(max(each.score, 0) for each in others) or 1
    shares = {_intent_of(label): confidence}
    for each in others:
        share = min(confidence, (1 - confidence) * max(each.score, 0) / total)
        applies = each.label in prediction.labels
        shares.setdefault(_intent_of(each.label), confidence if applies else share)
    ranking = [Intent(name=name, confidence=share) for name, share in shares.items()]
    return ParseResult(
        text=prediction.text,
        intent=ranking[0],
        intent_ranking=ranking,
        response_selector=_selected_response(label, confidence) if "/" in label else {},
    )


def _intent_of(label: str) -> str:
    """Rasa knows the class `faq/hours` as the retrieval intent `faq`, and one of its responses."""
    return label.partition("/")[0] or label


def _selected_response(label: str, confidence: float) -> dict[str, Any]:
    key = {"intent_response_key": label, "confidence": confidence}
    selected = {"response": key | {"utter_action": f"utter_{label}"}, "ranking": [key]}
    return {"all_retrieval_intents": [_intent_of(label)], _intent_of(label): selected}


def button_payload(text: str) -> ParseResult | None:
    """A button sends `/intent@confidence{"entity": value}`. Any other text gives None."""
    if not (match := _PAYLOAD.fullmatch(text.strip())):
        return None
    given = match["values"] or "{}"
    if given.count("{") + given.count("[") > MAX_BRACKETS:
        return None
    try:  # An escape in JSON may be a lone surrogate.
        values = json.loads(well_formed(json.dumps(json.loads(given), ensure_ascii=False)))
    except ValueError:
        return None
    intent = Intent(name=match["intent"], confidence=min(float(match["confidence"] or 1), 1))
    entities = [
        {"entity": name, "value": each, "start": match.start("values"), "end": match.end("values")}
        for name, value in values.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return ParseResult(text=text, intent=intent, intent_ranking=[intent], entities=entities)

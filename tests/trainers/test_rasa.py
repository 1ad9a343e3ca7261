"""What Rasa's own source makes of a button's payload, and needs for a retrieval intent."""

import pytest

from oos_trainers.model.prediction import Prediction, Ranked
from oos_trainers.serving.rasa import button_payload, parse_result


@pytest.mark.parametrize(
    ("text", "intent", "confidence", "values"),
    [
        ('/inform {"city": "Paris"}', "inform", 1, ["Paris"]),
        ('/inform{"city": ["Paris", "Rome"]}', "inform", 1, ["Paris", "Rome"]),
        ("/greet@0.4", "greet", 0.4, []),
        ("/greet@7", "greet", 1, []),
    ],
)
def test_button_payloads(text, intent, confidence, values):
    result = button_payload(text)
    assert (result.intent.name, result.intent.confidence) == (intent, confidence)
    assert [entity["value"] for entity in result.entities] == values


def test_a_retrieval_intent_names_its_response():
    ranking = [Ranked("faq/hours", 0.8), Ranked("faq/prices", 0.2), Ranked("greet", 0.1)]
    result = parse_result(Prediction("when?", "faq/hours", False, 0, 1, ranking, 0.9))
    assert [intent.name for intent in result.intent_ranking] == ["faq", "greet"]
    assert result.response_selector["all_retrieval_intents"] == [result.intent.name] == ["faq"]
    response = result.response_selector["faq"]["response"]
    assert (response["intent_response_key"], response["utter_action"]) == (
        "faq/hours",
        "utter_faq/hours",
    )


@pytest.mark.parametrize(
    "text", ["/ how do I cancel", "/affirm yes", "/greet{oops}", "/a@1.2.3", "/"]
)
def test_any_other_text_with_a_slash_is_classified(text):
    assert button_payload(text) is None

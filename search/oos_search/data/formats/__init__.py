"""The exports that are recognised, in the order in which they are tried.

To add one, give its paths as a `Layout`. Only one that joins files, or is no tree, needs code.
"""

from dataclasses import replace
from typing import Final

from oos_search.data.bundle import Bundle
from oos_search.data.formats.base import Export, Format, lone_document
from oos_search.data.formats.botpress import read_botpress
from oos_search.data.formats.corpora import read_clinc, read_fasttext
from oos_search.data.formats.dialogflow import read_dialogflow, read_dialogflow_cx
from oos_search.data.formats.layout import Layout
from oos_search.data.formats.markup import without_slots
from oos_search.data.formats.rasa import read_rasa
from oos_search.data.formats.watson import read_watson

_CLU: Final = Layout(
    "assets.utterances[] []",
    "intent",
    "text",
    marks="projectFileVersion",
    out_of_scope="None",
    language="language metadata.language",
    split="dataset",
)
_CLU_KEYS: Final = {"text", "intent", "language", "dataset", "entities"}


def _read_clu(files: Bundle) -> Export | None:
    """A bare list of utterances is like a plain table, in which `None` may be a real label."""
    rows = document.value if (document := lone_document(files)) else None
    is_bare = (
        isinstance(rows, list)
        and all(isinstance(r, dict) and {"text", "intent"} <= r.keys() <= _CLU_KEYS for r in rows)
        and any("entities" in row or row.get("dataset") in ("Train", "Test") for row in rows)
    )
    return (replace(_CLU, marks="[]") if is_bare else _CLU)(files)


FORMATS: Final[dict[str, Format]] = {
    "dialogflow": read_dialogflow,
    "dialogflow-cx": read_dialogflow_cx,
    "botpress": read_botpress,
    "lex": Layout(
        "",
        "name",
        "sampleUtterances[].utterance",
        files=r"(?:^|/)(?:(?P<language>[^/]+)/)?Intents/[^/]+/Intent\.json$",
        default_language="en_US",
        markup=without_slots,
    ),
    "alexa": Layout(
        "interactionModel.languageModel.intents[] languageModel.intents[]",
        "name",
        "samples[]",
        marks="interactionModel.languageModel languageModel",
        files=r"(?P<language>(?<![A-Za-z])[a-z]{2}[-_][A-Z]{2})?\.(?i:json)$",
        out_of_scope="AMAZON.FallbackIntent",
        default_language="en-US",
        markup=without_slots,
        harmless_in_item=["slots"],
    ),
    "rasa": read_rasa,
    "luis": Layout(
        "utterances[]",
        "intent",
        "text",
        marks="luis_schema_version",
        out_of_scope="None",
        language="culture",
    ),
    "clu": _read_clu,
    "semantic-router": Layout(
        "routes[] []",
        "name",
        "utterances[]",
        unless="examples",
        description="description",
        harmless_in_file=["entities"],
    ),
    "named-examples": Layout(
        "intents[] []",
        "name",
        "examples[]",
        unless="tag intent text utterances",
        description="description",
        may_only_describe=True,
        harmless_in_file=["entities"],
    ),
    "tag-patterns": Layout(
        "intents[] []",
        "tag",
        "patterns[]",
        description="description",
        harmless_in_file=["entities"],
    ),
    "watson-json": read_watson,
    "nlpjs": Layout(
        "data[] domains[].data[]",
        "intent",
        "utterances[]",
        marks="data[].utterances domains[].data",
        out_of_scope="None",
        language="locale",
        tests="tests[]",
        harmless_in_item=["answers", "actions"],
    ),
    "clinc": read_clinc,
    "fasttext": read_fasttext,
}

"""The exports that are recognised. To add one, write its reader and list it here."""

from typing import Final

from oos_search.data.formats.amazon import read_alexa, read_lex
from oos_search.data.formats.azure import read_clu, read_luis
from oos_search.data.formats.base import Format
from oos_search.data.formats.corpora import (
    read_clinc,
    read_fasttext,
    read_nlpjs,
)
from oos_search.data.formats.dialogflow import read_dialogflow
from oos_search.data.formats.dialogflow_cx import read_dialogflow_cx
from oos_search.data.formats.intent_lists import INTENT_LISTS
from oos_search.data.formats.rasa import read_rasa
from oos_search.data.formats.watson import read_watson

FORMATS: Final[dict[str, Format]] = {
    "dialogflow": read_dialogflow,
    "dialogflow-cx": read_dialogflow_cx,
    "lex": read_lex,
    "alexa": read_alexa,
    "rasa": read_rasa,
    "luis": read_luis,
    "clu": read_clu,
    **INTENT_LISTS,
    "watson-json": read_watson,
    "nlpjs": read_nlpjs,
    "clinc": read_clinc,
    "fasttext": read_fasttext,
}

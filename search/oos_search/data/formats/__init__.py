"""The exports that are recognised. To add one, write its file and list it here."""

from typing import Final

from oos_search.data.formats.alexa import read_alexa
from oos_search.data.formats.base import Format
from oos_search.data.formats.clinc import read_clinc
from oos_search.data.formats.clu import read_clu
from oos_search.data.formats.dialogflow import read_dialogflow
from oos_search.data.formats.dialogflow_cx import read_dialogflow_cx
from oos_search.data.formats.fasttext import read_fasttext
from oos_search.data.formats.lex import read_lex
from oos_search.data.formats.luis import read_luis
from oos_search.data.formats.nlpjs import read_nlpjs
from oos_search.data.formats.rasa import read_rasa
from oos_search.data.formats.tag_patterns import read_tag_patterns
from oos_search.data.formats.watson import read_watson

FORMATS: Final[dict[str, Format]] = {
    "dialogflow": read_dialogflow,
    "dialogflow-cx": read_dialogflow_cx,
    "lex": read_lex,
    "alexa": read_alexa,
    "rasa": read_rasa,
    "luis": read_luis,
    "clu": read_clu,
    "watson-json": read_watson,
    "nlpjs": read_nlpjs,
    "tag-patterns": read_tag_patterns,
    "clinc": read_clinc,
    "fasttext": read_fasttext,
}

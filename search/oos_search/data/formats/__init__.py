"""The exports that are recognised. To add one, write its file and list it here."""

from typing import Final

from oos_search.data.formats.base import Format
from oos_search.data.formats.clinc import read_clinc
from oos_search.data.formats.clu import read_clu
from oos_search.data.formats.dialogflow import read_dialogflow
from oos_search.data.formats.lex import read_lex
from oos_search.data.formats.luis import read_luis
from oos_search.data.formats.rasa import read_rasa
from oos_search.data.formats.watson import read_watson

FORMATS: Final[dict[str, Format]] = {
    "dialogflow": read_dialogflow,
    "lex": read_lex,
    "rasa": read_rasa,
    "luis": read_luis,
    "clu": read_clu,
    "watson-json": read_watson,
    "clinc": read_clinc,
}

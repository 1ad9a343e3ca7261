"""One small model-written bot, as each platform would export it."""

import json
import zipfile

import openpyxl

from oos_trainers.core.rows import Example

GREET, ORDER = ["hi: there", "no"], ["two pizzas please", "[this] one"]
IN_SCOPE = [Example(text, "yes") for text in GREET] + [Example(text, "shop:buy") for text in ORDER]
BOT = [*IN_SCOPE, Example("sing a song", None)]

RASA = """\
version: "3.1"
nlu:
- intent: yes
  examples:
  - text: |
      hi: there
    metadata: {mood: glad}
  - text: no
- synonym: pizza
  examples: |
    - pie
- intent: shop:buy
  examples: |
    - [two]{"entity": "count", "value": "2"} [pizzas](food:pizza) [please][{"entity": "a"}, {"entity": "b"}]
    # no example
    - [this] one
- intent: out_of_scope/fun
  examples: |
    - sing a song
rules:
- steps:
  - intent: yes
"""  # noqa: E501


def phrases(texts):
    return [{"data": [{"text": text[:3]}, {"text": text[3:]}], "count": 5} for text in texts]


def texts(texts):
    return [{"text": text} for text in texts]


def lex_intent(name, samples):
    return {"name": name, "sampleUtterances": samples and [{"utterance": s} for s in samples]}


UTTERANCES = [{"text": row.text, "intent": row.label or "None", "entities": []} for row in BOT]
SKILL = {
    "intents": [
        {"intent": "yes", "examples": texts(GREET)},
        {"intent": "action_1", "examples": texts(ORDER)},
    ],
    "counterexamples": texts(["sing a song"]),
    "actions": [{"title": "shop:buy", "condition": {"intent": "action_1"}}, {"title": "Fallback"}],
}

BUNDLES = {
    "rasa": {
        "bot/data/nlu.yml": RASA,
        "tests/data/nlu.yml": RASA,
        "bot/copy.yml": RASA,
        "bot/config.yml": "language: en",
        "bot/domain.yml": "intents: [{{ unfinished",
    },
    "dialogflow": {
        "bot/agent.json": {"language": "en", "supportedLanguages": ["pt-BR"]},
        "bot/intents/a.json": {"name": "yes", "userSays": phrases(GREET)},
        "bot/intents/b_ü.json": {"name": "shop:buy"},
        "bot/intents/b_ü_usersays_en.json": phrases(ORDER),
        "bot/intents/b_ü_usersays_pt-br.json": phrases(["duas pizzas"]),
        "bot/intents/c.json": {"name": "Default", "fallbackIntent": True},
        "bot/intents/c_usersays_en.json": phrases(["sing a song"]),
        "__MACOSX/bot/._agent.json": "\0",
    },
    "lex": {
        "B/BotLocales/en_US/Intents/A/Intent.json": lex_intent("yes", GREET),
        "B/BotLocales/en_US/Intents/B/Intent.json": lex_intent(
            "shop:buy", ["{two} pizzas please", "[this] one"]
        ),
        "B/BotLocales/en_US/Intents/B/Slots/two/Slot.json": lex_intent("two", ["just {two}"]),
        "B/BotLocales/en_US/Intents/C/Intent.json": lex_intent("oos", ["sing a song"]),
        "B/BotLocales/en_US/Intents/F/Intent.json": lex_intent("FallbackIntent", None),
        "B/BotLocales/pt_BR/Intents/B/Intent.json": lex_intent("shop:buy", ["duas pizzas"]),
    },
}
FILES = [
    ("rasa", "nlu.yml", RASA),
    ("luis", "app.json", {"luis_schema_version": "7", "intents": [], "utterances": UTTERANCES}),
    ("clu", "project.json", {"projectFileVersion": "1", "assets": {"utterances": UTTERANCES}}),
    ("clu", "upload.json", UTTERANCES),
    ("watson-json", "skill.json", SKILL),
    ("watson-json", "actions.json", {"type": "action", "workspace": SKILL}),
]


def as_text(content):
    return content if isinstance(content, str) else json.dumps(content)


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(as_text(content), encoding="utf-8")
    return str(folder)


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_text(content).encode(errors="surrogatepass"))
    return str(path)


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return str(path)

"""A Botpress 12 bot. Its intent `none` is out of scope."""

from collections import defaultdict

from oos_search.data.bundle import Bundle, root_in
from oos_search.data.formats.base import Export
from oos_search.data.formats.markup import without_entities
from oos_search.data.nodes import Node
from oos_search.data.passed_over import Found, PassedOver
from oos_trainers.core.rows import Example


def read_botpress(files: Bundle) -> Export | None:
    if not (found := root_in(files, "bot.config.json", "intents/*.json")):
        return None
    root, config = found
    default = Node.of(config)["defaultLanguage"].text("en")
    by_language: dict[str | None, list[Found]] = defaultdict(list)
    for path, source in files.items():
        if path.match("qna/*.json") and path.parents[1] == root:
            if root / "intents" / f"__qna__{path.name}" not in files:
                by_language[default].append(PassedOver(str(source), "as a Q&A, which is no intent"))
        elif path.is_relative_to(root / "intents") and source.suffix == ".json":
            intent = Node.of(source)
            name, utterances = intent["name"].text(), intent["utterances"]
            # Before Botpress had languages, the utterances were one list.
            is_keyed = isinstance(utterances.value, dict)
            for language in utterances.value if is_keyed else [default]:
                texts = (utterances[language] if is_keyed else utterances).texts("[]")
                label = None if name == "none" else name
                by_language[language] += (Example(without_entities(t), label) for t in texts)
    return Export(by_language, default)

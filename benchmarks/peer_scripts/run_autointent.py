"""AutoIntent's `classic-light`. The scorer that it picks then learns every row, as ours does."""

import json
import sys
from pathlib import Path

from autointent import Dataset, Pipeline
from autointent.configs import SentenceTransformerEmbeddingConfig

rows = json.loads(Path("rows.json").read_text())

# It holds out a fifth by default, but needs every class on both sides, even a class of one row.
sides: dict[str, list[dict[str, str | int]]] = {"train": [], "validation": []}
for label in sorted(set(rows["labels"])):
    own = [
        {"utterance": text, "label": label}
        for text, each in zip(rows["texts"], rows["labels"], strict=True)
        if each == label
    ]
    sides["validation"] += own[::5]
    sides["train"] += [row for number, row in enumerate(own) if number % 5] or own

pipeline = Pipeline.from_preset("classic-light")
pipeline.set_config(SentenceTransformerEmbeddingConfig(model_name=sys.argv[1]))
pipeline.fit(Dataset.from_dict(sides))

# Its own `refit_after` would leave the held-out rows out.
scorer = pipeline.nodes["scoring"].module
scorer.fit(rows["texts"], rows["labels"])
answers = [(int(each.argmax()), 1 - float(each.max())) for each in scorer.predict(rows["test"])]
Path("answers.json").write_text(json.dumps(answers))

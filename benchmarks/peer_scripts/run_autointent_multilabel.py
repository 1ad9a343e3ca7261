"""AutoIntent's `classic-light`, with the decision that it picks. Its scorer learns every row."""

import json
import sys
from pathlib import Path

from autointent import Dataset, Pipeline
from autointent.configs import SentenceTransformerEmbeddingConfig

rows = json.loads(Path("rows.json").read_text())
in_scope = [
    {"utterance": text, "label": label}
    for text, label in zip(rows["texts"], rows["labels"], strict=True)
    if any(label)
]

# It holds out a fifth by default, but needs every class on both sides, even a class of one row.
sides = {"train": [row for n, row in enumerate(in_scope) if n % 5], "validation": in_scope[::5]}
for side in sides.values():
    for label in range(len(rows["labels"][0])):
        if not any(row["label"][label] for row in side):
            side.append(next(row for row in in_scope if row["label"][label]))

pipeline = Pipeline.from_preset("classic-light")
pipeline.set_config(SentenceTransformerEmbeddingConfig(model_name=sys.argv[1]))
pipeline.fit(
    Dataset.from_dict(sides | {"intents": [{"id": n} for n in range(len(rows["labels"][0]))]})
)

pipeline.nodes["scoring"].module.fit(rows["texts"], rows["labels"])
answers = [list(map(int, each or [])) for each in pipeline.predict(rows["test"])]
Path("answers.json").write_text(json.dumps(answers))

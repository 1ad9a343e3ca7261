"""Run by AutoIntent's own Python: from rows.json to the test rows' scores in scores.json."""

import json
import sys
from pathlib import Path

from autointent import Dataset, Pipeline
from autointent.configs import SentenceTransformerEmbeddingConfig

rows = json.loads(Path("rows.json").read_text())
# It wants every class among the validation rows, a labelled row first, and out-of-scope rows
# on both sides or on neither.
validated = {row["label"] for row in rows["validation"]}
lacking = {row["label"]: row for row in rows["train"] if row["label"] not in validated}
inside = [row for row in rows["validation"] if row["label"] is not None]
outside = [row for row in rows["validation"] if row["label"] is None]
sides = {
    "train": rows["train"] + outside[::2],
    "validation": [*inside, *lacking.values(), *outside[1::2]],
}

pipeline = Pipeline.from_preset("classic-light")
pipeline.set_config(SentenceTransformerEmbeddingConfig(model_name=sys.argv[1]))
pipeline.fit(Dataset.from_dict(sides))
answers = pipeline.predict_with_metadata([row["utterance"] for row in rows["test"]])
Path("scores.json").write_text(json.dumps([1 - max(each.score) for each in answers.utterances]))

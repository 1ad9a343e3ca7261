"""`OpenSetClassifier`, with the method that is named after the embedder."""

import json
import sys
from pathlib import Path

from oos_trainers import OpenSetClassifier

embedder, method = sys.argv[1:]
rows = json.loads(Path("rows.json").read_text())

model = OpenSetClassifier(method, embedder=embedder).fit(rows["texts"], rows["labels"]).model_
answers = [(int(each.ranking[0].label), each.oos_score) for each in model.predict(rows["test"])]
Path("answers.json").write_text(json.dumps(answers))

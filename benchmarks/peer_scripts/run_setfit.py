"""SetFit with its defaults, but for its paper's `num_iterations=20`.

The default trains on every pair of rows, which takes hours on two cores.
"""

import json
import sys
from pathlib import Path

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

rows = json.loads(Path("rows.json").read_text())

model = SetFitModel.from_pretrained(sys.argv[1])
train = Dataset.from_dict({"text": rows["texts"], "label": rows["labels"]})
Trainer(model, TrainingArguments(num_iterations=20), train_dataset=train).train()
probabilities = model.predict_proba(rows["test"], as_numpy=True)
answers = [(int(each.argmax()), 1 - float(each.max())) for each in probabilities]
Path("answers.json").write_text(json.dumps(answers))

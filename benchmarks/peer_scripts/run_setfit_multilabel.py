"""SetFit with a head for each label, and its paper's 20 iterations, up to 1,000 steps."""

import json
import sys
from pathlib import Path

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

rows = json.loads(Path("rows.json").read_text())

model = SetFitModel.from_pretrained(sys.argv[1], multi_target_strategy="one-vs-rest")
train = Dataset.from_dict({"text": rows["texts"], "label": rows["labels"]})
steps = min(1000, 2 * 20 * len(train) // 16)
arguments = TrainingArguments(num_iterations=20, max_steps=steps, save_strategy="no")
Trainer(model, arguments, train_dataset=train).train()
Path("answers.json").write_text(json.dumps(model.predict(rows["test"], as_numpy=True).tolist()))

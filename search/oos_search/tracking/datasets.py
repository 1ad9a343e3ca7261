"""A search's rows as MLflow data sets."""

import hashlib
import json
from collections.abc import Sequence

from mlflow.entities import Dataset, DatasetInput, InputTag

from oos_search.data.source import Source
from oos_search.settings.base import Settings
from oos_trainers.core.rows import Example, labels_of
from oos_trainers.model_selection.splits import Splits


def datasets(splits: Splits, settings: Settings) -> list[DatasetInput]:
    sides = {
        "training": (splits.train, settings.data),
        "validation": (splits.validation, settings.validation or settings.data),
        "test": (splits.test, settings.test or settings.data),
        "reviewed": (splits.reviewed, settings.data),
    }
    return [_dataset(side, rows, Source(file)) for side, (rows, file) in sides.items() if rows]


def _dataset(side: str, examples: Sequence[Example], source: Source) -> DatasetInput:
    """The same rows have the same digest, in any order and from any format."""
    rows = sorted(json.dumps([example.text, example.label]) for example in examples)
    digest = hashlib.sha256("\n".join(rows).encode()).hexdigest()[:16]
    profile = {"num_rows": len(examples), "oos_rows": labels_of(examples).count(None)}
    origin = json.dumps({"uri": source.stem + source.suffix})
    dataset = Dataset(f"{source.stem} {side}", digest, "local", origin, profile=json.dumps(profile))
    return DatasetInput(dataset, [InputTag("mlflow.data.context", side)])

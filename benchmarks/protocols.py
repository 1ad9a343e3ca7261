"""Which files train, pick and measure, for each public data set."""

import json
from pathlib import Path

from oos_trainers.core.files import write_atomically

HINT3 = ("sofmattress", "curekart", "powerplay11")
INTENT_SETS = (*HINT3, "clinc150")
SUITE = ("vira", "finance", "rasa-demo", "banking", "stackoverflow", "russian")


def folds(data: Path, name: str, out: Path) -> list[dict[str, Path]]:
    """The file options of each run. A set's figure is the mean over its runs.

    HINT3 has no validation rows, so each half of its test file picks for the other.
    """
    if name in SUITE:
        stems = {"data": "train", "validation": "validation", "test": "test"}
        return [{side: data / "suite" / name / f"{stem}.csv" for side, stem in stems.items()}]
    if name == "clinc150":
        # The search would learn `oos_train`, which the published protocol leaves out.
        splits = json.loads((data / "clinc150" / "data_full.json").read_bytes()) | {"oos_train": []}
        write_atomically(path := out / "clinc150.json", json.dumps(splits).encode())
        return [{"data": path}]
    train, a, b = (data / "hint3" / f"{name}_{part}.csv" for part in ("train", "half_a", "half_b"))
    return [
        {"data": train, "validation": a, "test": b},
        {"data": train, "validation": b, "test": a},
    ]

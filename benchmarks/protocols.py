"""Which files train, pick and measure, for each public data set."""

from pathlib import Path

HINT3 = ("sofmattress", "curekart", "powerplay11")
INTENT_SETS = (*HINT3, "clinc150")


def folds(data: Path, name: str) -> list[dict[str, Path]]:
    """The file options of each run. A set's figure is the mean over its runs.

    HINT3 has no validation rows, so each half of its test file picks for the other.
    """
    if name == "clinc150":
        return [{"data": data / "clinc150" / "data_full.json"}]
    train, a, b = (data / "hint3" / f"{name}_{part}.csv" for part in ("train", "half_a", "half_b"))
    return [
        {"data": train, "validation": a, "test": b},
        {"data": train, "validation": b, "test": a},
    ]

"""The files that go with a trial's run."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

from oos_search.trials.trial import Step, TrialRecord

FORMAT: Final = 1


def write_artifacts(record: TrialRecord, steps: Sequence[Step], folder: Path) -> None:
    if record.error:
        (folder / "error.txt").write_text(record.error, encoding="utf-8")
    if steps:
        best = steps[record.best_step]
        _write(folder / "encoding.json", classes=best.classes, codes=best.codes.tolist())


def _write(path: Path, **content: Any) -> None:
    path.write_text(json.dumps({"format": FORMAT, **content}, ensure_ascii=False), encoding="utf-8")

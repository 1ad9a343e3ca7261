"""The artifacts that are logged with a trial's MLflow run."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Final

import numpy as np

from oos_search.plots.encoding import draw_encoding
from oos_search.tuning.trial import Step, TrialRecord
from oos_trainers.core.arrays import Floats
from oos_trainers.detectors.base import Detector
from oos_trainers.encodings.topology import topology

FORMAT: Final = 1


def write_artifacts(record: TrialRecord, steps: Sequence[Step], folder: Path) -> None:
    if record.error:
        (folder / "error.txt").write_text(record.error, encoding="utf-8")
    if not steps:
        return
    best = steps[record.best_step]
    write_encoding(best.classes, best.codes, folder, best.start_codes)
    if best.rule:
        _write_topology(best.rule, best, folder)
    # A sweep's draw has no tags, and its steps compare settings.
    if best.tags and any(not np.array_equal(step.codes, best.codes) for step in steps):
        path = np.stack([step.codes for step in steps])
        np.savez_compressed(folder / "codes_path.npz", codes=path, classes=best.classes)


def write_encoding(
    classes: Sequence[str], codes: Floats, folder: Path, start_codes: Floats | None = None
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    start = {} if start_codes is None else {"start_codes": start_codes.tolist()}
    _write(folder / "encoding.json", classes=classes, codes=codes.tolist(), **start)


def add_encoding_picture(folder: Path) -> None:
    """Draw the folder's encoding, if it has one. It is too slow to do in the controller's loop."""
    if (path := folder / "encoding.json").exists():
        saved = json.loads(path.read_bytes())
        start = np.array(saved["start_codes"]) if "start_codes" in saved else None
        draw_encoding(saved["classes"], np.array(saved["codes"]), path.with_suffix(".svg"), start)


def read_codes(folder: Path) -> Floats:
    return np.array(json.loads((folder / "encoding.json").read_bytes())["codes"])


def _write_topology(detector: Detector, step: Step, folder: Path) -> None:
    rule = detector, step.codes, step.metrics["threshold"]
    if layout := topology(*rule):
        _write(folder / "topology.json", classes=step.classes, **asdict(layout))
        if step.codes.shape[1] <= 3:
            from oos_search.plots.regions import draw_regions  # Slow to import, rarely needed.

            draw_regions(*rule, step.classes, folder / "regions.png")


def _write(path: Path, **content: Any) -> None:
    path.write_text(json.dumps({"format": FORMAT, **content}, ensure_ascii=False), encoding="utf-8")

"""`oos-search review`: a queue of texts to label, topics and a drift test, from live traffic."""

import tempfile
import time
from pathlib import Path
from typing import Final

from pydantic import BaseModel

from oos_search.data.folders import files_under, write_file
from oos_search.data.labels import WRITTEN_OOS_LABEL
from oos_search.data.reading import Reader
from oos_search.data.source import Source
from oos_search.data.spreadsheet import table_bytes
from oos_search.data.traffic import read_traffic
from oos_search.plots.templates import render
from oos_search.registry.catalogue import ModelCatalogue, is_folder
from oos_search.registry.versions import Registry
from oos_search.tracking.store import FORMAT_TAG
from oos_search.tracking.trial_run import metrics
from oos_search.workspace.layout import Workspace
from oos_trainers.core.stamps import unique_stamp
from oos_trainers.errors import InputError
from oos_trainers.model.model import Model
from oos_trainers.traffic.drift import FALSE_ALARM_RATE, Drift, drift
from oos_trainers.traffic.label_queue import QueuedText, label_queue
from oos_trainers.traffic.scored import ScoredTraffic
from oos_trainers.traffic.topics import Topic, topics

QUEUE: Final = "queue.csv"
PAGE: Final = "review.html"
QUEUE_COLUMNS: Final = ("text", "label", "suggestion", "why")


class Review(BaseModel):
    rows: int
    rejected: int
    drift: Drift
    topics: list[Topic]
    queued: int
    queue: str
    report: str
    run_id: str | None = None
    warnings: list[str]


def review(
    models: ModelCatalogue,
    reference: str,
    reader: Reader,
    location: str,
    queue_size: int,
    folder: str | None,
) -> Review:
    """Write the queue and the page to `folder`, and log both in MLflow."""
    texts, warnings = read_traffic(reader, location)
    folder = (folder or str(Workspace(models.workspace).reviews / unique_stamp())).rstrip("/")
    queue, page = f"{folder}/{QUEUE}", f"{folder}/{PAGE}"
    if queue in (files_under(f"{folder}/", [QUEUE]) or ()) and reader.read_queue(queue):
        raise InputError(f"{Source(queue)} has labels, which would be lost. Choose another -o.")

    model = models.load(reference)
    traffic = ScoredTraffic.of(model, texts)
    rows = [_queue_row(q, traffic, model) for q in label_queue(traffic, model.fitted, queue_size)]
    result = Review(
        rows=len(texts),
        rejected=int(traffic.counts[traffic.is_rejected].sum()),
        drift=drift(traffic, model.fitted),
        topics=topics(traffic, model.fitted),
        queued=len(rows),
        queue=str(Source(queue)),
        report=str(Source(page)),
        warnings=warnings,
    )
    name = Path(reference).resolve().name if is_folder(reference) else reference
    files = {
        QUEUE: table_bytes(QUEUE_COLUMNS, rows),
        PAGE: render(PAGE, review=result, name=name, queue=rows, risk=FALSE_ALARM_RATE).encode(),
    }
    for file, content in files.items():
        write_file(f"{folder}/{file}", content)
    result.run_id = _log(models, reference, name, result, files)
    return result


def _queue_row(queued: QueuedText, traffic: ScoredTraffic, model: Model) -> tuple[str, ...]:
    at = queued.position
    suggestion = model.classes[traffic.best_class[at]]
    why = "Accepted, but unlike the learnt rows."
    if traffic.is_rejected[at]:
        suggestion, why = WRITTEN_OOS_LABEL, f"Rejected; the nearest class is {suggestion}."
    if queued.similar:
        why += f" Similar texts in the traffic: {queued.similar}."
    return traffic.inputs.texts[at], "", suggestion, why


def _log(
    models: ModelCatalogue, reference: str, name: str, result: Review, files: dict[str, bytes]
) -> str:
    with models.opened(create=True) as store, tempfile.TemporaryDirectory() as scratch:
        tags = FORMAT_TAG | {"kind": "review", "drift": str(result.drift.alarm).lower()}
        if not is_folder(reference):
            version = Registry(store).find(reference)
            name, tags["version"] = version.name, str(version.number)
        run = store.client.create_run(store.experiment_id(name), tags=tags, run_name="review")
        run_id = str(run.info.run_id)
        values = {
            "rows": result.rows,
            "rejected_share": result.rejected / result.rows,
            "topics": len(result.topics),
        }
        store.client.log_batch(run_id, metrics=metrics(values, time.time()))
        for file, content in files.items():
            Path(scratch, file).write_bytes(content)
        store.client.log_artifacts(run_id, scratch)
        store.client.set_terminated(run_id)
    return run_id

"""`oos-search review`: a queue of texts to label, topics and a drift test, from live traffic."""

import shlex
import tempfile
import time
from collections.abc import Iterator, Mapping
from itertools import compress
from pathlib import Path
from random import Random
from typing import Final

from pydantic import BaseModel

from oos_search.data.folders import files_under, write_file
from oos_search.data.queues import (
    CHOSEN,
    PAGE,
    QUEUE,
    QUEUE_COLUMNS,
    RANDOM,
    ReviewedTraffic,
    read_queue,
)
from oos_search.data.reading import Reader
from oos_search.data.source import Source, absolute
from oos_search.data.spreadsheet import table_bytes
from oos_search.data.teachers_rows import write_teachers_rows
from oos_search.data.traffic import read_traffic
from oos_search.plots.templates import render
from oos_search.registry.catalogue import ModelCatalogue, is_folder
from oos_search.registry.forgotten import forgotten_keys
from oos_search.registry.references import CHALLENGER
from oos_search.registry.versions import Registry
from oos_search.tracking.store import FORMAT_TAG
from oos_search.tracking.trial_run import metrics
from oos_search.workspace import records
from oos_search.workspace.layout import Workspace
from oos_trainers.calibration.live import LiveEstimate
from oos_trainers.core.labels import Label, as_text
from oos_trainers.core.rows import Example
from oos_trainers.core.stamps import unique_stamp
from oos_trainers.core.text import twin_digests
from oos_trainers.errors import InputError
from oos_trainers.features.defaults import MULTILINGUAL_EMBEDDER
from oos_trainers.model.model import Model
from oos_trainers.teaching.intents import Intent, intents_of
from oos_trainers.teaching.labelling import label_texts
from oos_trainers.teaching.teacher import Teacher
from oos_trainers.traffic.drift import FALSE_ALARM_RATE, Drift, drift
from oos_trainers.traffic.label_queue import QueuedText, label_queue
from oos_trainers.traffic.scored import ScoredTraffic
from oos_trainers.traffic.topics import Topic, topics

MAX_ASKED: Final = 1000
MIN_FOREIGN_SHARE: Final = 0.05
KEPT_MESSAGES: Final = 1000
"""Each later search embeds this many, to estimate its rates on live traffic."""


class Review(BaseModel):
    actions: list[str]
    """What the model's owner should do, in order. It is empty if nothing needs doing."""
    command: str
    """It makes the model's next version from the filled queue."""
    rows: int
    rejected: int
    drift: Drift
    topics: list[Topic]
    queued: int
    queue: str
    report: str
    taught: Path | None = None
    """The teacher's labels, for `launch --taught`."""
    agreement: float | None = None
    """The share of those that the model agrees with. It does not say who is right."""
    run_id: str | None = None
    warnings: list[str]


def review(
    models: ModelCatalogue,
    reference: str,
    reader: Reader,
    location: str,
    queue_size: int,
    folder: str | None,
    upload_texts: bool = False,
    teacher: Teacher | None = None,
) -> Review:
    """Write the queue and the page to `folder`, and log the counts in MLflow."""
    texts, warnings = read_traffic(reader, location)
    workspace, stamp = Workspace(models.workspace), unique_stamp()
    folder = (folder or str(workspace.reviews / stamp)).rstrip("/")
    queue, page = f"{folder}/{QUEUE}", f"{folder}/{PAGE}"
    if queue in (files_under(f"{folder}/") or ()) and read_queue(reader, queue, workspace).rows:
        raise InputError(f"{Source(queue)} has labels, which would be lost. Choose another -o.")

    model = models.load(reference)
    if not is_folder(reference):
        with models.opened() as store:
            gone = forgotten_keys(store, Registry(store).find(reference).name)
        texts = (
            list(compress(texts, (key not in gone for key in twin_digests(texts).tolist())))
            if gone
            else texts
        )
    traffic = ScoredTraffic.of(model, texts)
    opinions = _opinions(teacher, traffic, model) if teacher else {}
    disputed = {
        at: as_text(label) for at, label in opinions.items() if label != traffic.answers[at]
    }
    found, queued = (
        topics(traffic, model.fitted),
        label_queue(traffic, model.fitted, queue_size, [*disputed]),
    )
    taught = workspace.messages(stamp).with_name("taught.csv") if opinions else None
    topic_of = {text: topic for topic in found for text in topic.texts}
    rows = [(*_queue_row(each, traffic, model, topic_of, disputed), stamp) for each in queued]
    result = Review(
        actions=[],
        command=_next_launch(models, reference, queue)
        + (f" --taught {shlex.quote(str(taught))}" if taught else ""),
        rows=len(texts),
        rejected=int(traffic.counts[traffic.is_rejected].sum()),
        drift=drift(traffic, model.fitted),
        topics=found,
        queued=len(rows),
        queue=str(Source(queue)),
        report=str(Source(page)),
        taught=taught,
        agreement=1 - len(disputed) / len(opinions) if opinions else None,
        warnings=warnings + (teacher.warnings() if teacher else []),
    )
    result.actions = list(_actions(result, LiveEstimate.of(model.fitted.left_out) is not None))
    if (foreign := traffic.counts[traffic.is_foreign].sum() / len(texts)) >= MIN_FOREIGN_SHARE:
        is_able = any("multilingual" in each.source for each in model.embedders)
        flag = "" if is_able else f", and search with --embedder {MULTILINGUAL_EMBEDDER}"
        result.actions.insert(
            0,
            f"{foreign:.0%} of the texts are in a language that the model has not learnt, so they "
            f"form no topics. To answer them, label some{flag}.",
        )

    messages = Random(0).sample(texts, min(len(texts), KEPT_MESSAGES))
    workspace.messages(stamp).parent.mkdir(mode=0o700, parents=True)
    kept = ReviewedTraffic(messages, sum(each.is_drawn_at_random for each in queued))
    records.write(workspace.messages(stamp), kept, private=True)
    if taught:
        write_teachers_rows(
            taught, [Example(traffic.inputs.texts[at], label) for at, label in opinions.items()]
        )
    name = Path(reference).resolve().name if is_folder(reference) else reference
    shown = {"review": result, "name": name, "queue": rows, "fitted": model.fitted}
    files = {
        PAGE: render(PAGE, **shown, risk=FALSE_ALARM_RATE).encode(),
        QUEUE: table_bytes(QUEUE_COLUMNS, rows),
    }
    for file, content in files.items():
        write_file(f"{folder}/{file}", content)
    result.run_id = _log(models, reference, name, result, files if upload_texts else {})
    return result


def _opinions(teacher: Teacher, traffic: ScoredTraffic, model: Model) -> dict[int, Label]:
    """The teacher's labels for a sample of the new texts, by their positions in the traffic."""
    stored, asked = model.fitted.stored_rows, traffic.sample(traffic.is_new, MAX_ASKED).tolist()
    known = intents_of(stored.examples(model.classes) if stored else ())
    intents = [known.get(name, Intent(name)) for name in model.classes]
    texts, has_several = (
        [traffic.inputs.texts[at] for at in asked],
        model.fitted.reader.has_several_labels,
    )
    labels = label_texts(teacher, texts, lambda _: intents, has_several)
    return {asked[place]: label for place, label in labels.items()}


def _actions(review: Review, is_measured: bool) -> Iterator[str]:
    if review.topics:
        largest, n_topics = review.topics[0], len(review.topics)
        yield (
            f"Decide which topics of the rejected texts need an intent. The largest of {n_topics} "
            f"is \u201c{largest.title}\u201d, with {largest.size:,} texts."
        )
    reasons = {
        f"The model rejects {review.rejected / review.rows:.0%} of this traffic.": 2
        * review.rejected
        > review.rows,
        "The traffic has drifted.": review.drift.alarm,
        "There are too few texts to test for drift.": review.drift.p_value is None,
        "Its error rates on live traffic are not known until you do.": not is_measured,
    }
    why = [reason for reason, holds in reasons.items() if holds]
    if review.queued and (why or review.topics):
        yield " ".join([f"Label the {review.queued} texts of the queue.", *why])
        yield "Make the next version with the command below."
    elif 2 * review.rejected > review.rows:
        yield f"{why[0]} It has no new, readable text to label, so look at what was sent."


def _next_launch(models: ModelCatalogue, reference: str, queue: str) -> str:
    """A folder's model does not record its data file, so DATA stands in for that."""
    words, queues = ["DATA"], []
    if not is_folder(reference):
        with models.opened() as store:
            registry = Registry(store)
            version = registry.find(reference)
            words = [*registry.launch_arguments(version), "--name", version.name]
            # Only a champion's labels carry over by themselves.
            challenger = registry.look_up(version.name, CHALLENGER)
            if challenger and challenger.number > version.number:
                earlier = registry.record(challenger).queues
                queues += [each for each in earlier if "://" in each or Path(each).exists()]
    queues.append(absolute(queue))
    words += [word for each in dict.fromkeys(queues) for word in ("--reviewed", each)]
    if models.workspace:
        words += ["--workspace", str(Workspace(models.workspace).root)]
    if models.tracking_uri:
        words += ["--tracking-uri", str(Source(models.tracking_uri))]
    return shlex.join(["oos-search", "launch", *words])


def _queue_row(
    queued: QueuedText,
    traffic: ScoredTraffic,
    model: Model,
    topic_of: Mapping[str, Topic],
    disputed: Mapping[int, str],
) -> tuple[str, ...]:
    text, nearest = (
        traffic.inputs.texts[queued.position],
        model.classes[traffic.best_class[queued.position]],
    )
    suggestion, why = as_text(traffic.answers[queued.position]), "Accepted."
    if topic := topic_of.get(text):
        suggestion = "_".join(topic.keywords[:2]) or "new_intent"
        why = f"A new intent? {topic.size} rejected texts are like it; nearest class: {nearest}."
    elif traffic.is_rejected[queued.position]:
        why = f"Rejected; the nearest class is {nearest}."
    if queued.position in disputed:
        why += f" The teacher says {disputed[queued.position]}."
    if queued.similar and not topic:
        why += f" Similar texts in the traffic: {queued.similar}."
    return text, "", suggestion, why, RANDOM if queued.is_drawn_at_random else CHOSEN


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

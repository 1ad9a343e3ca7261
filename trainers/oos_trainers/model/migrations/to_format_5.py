"""Format 4 kept a row's origin in lists beside it, and a rule's rejection as an infinite score."""

from typing import Any

import numpy as np

from oos_trainers.core.arrays import Ints
from oos_trainers.core.component import Stored
from oos_trainers.core.origins import Origin
from oos_trainers.core.text import clean, digests, twin_digests
from oos_trainers.metrics.scores import Reason
from oos_trainers.model.stored_rows import unpacked

NO_KEYS = np.empty(0, np.uint64)


def step(old: Stored) -> Stored:
    if old.kind == "scored":
        return _with_reasons(old)
    if old.kind == "finished-trial":
        _with_origins(old.fields["scores"])
        return old
    fields, left_out = old.fields, _left_out(old.fields)
    reader, trained_on = _reader(fields["reader"], fields["lexicon"].fields), fields["trained_on"]
    if rows := fields.get("stored_rows"):
        texts, scored = unpacked(rows.fields["utf8"]), left_out.fields
        plain = digests(texts).tolist()
        origin_of = dict(zip(scored["keys"].tolist(), scored["origins"], strict=True))
        rows.fields["origins"] = np.array([origin_of.get(key, 0) for key in plain], np.uint8)
        twin_of = dict(zip(plain, twin_digests(texts).tolist(), strict=True))
        trained_on, scored["keys"] = (
            np.array([twin_of.get(key, key) for key in keys.tolist()], np.uint64)
            for keys in (trained_on, scored["keys"])
        )
        _key_by_whole_texts(reader.fields["learnt"].fields, texts, rows.fields)
    kept = {name: fields[name] for name in ("classes", "ensemble", "optimism") if name in fields}
    new = {"reader": reader, "decision": _decision(fields), "left_out": left_out}
    return Stored(old.kind, kept | new | {"trained_on": trained_on, "stored_rows": rows})


def _with_reasons(scores: Stored) -> Stored:
    """Which rule it was is not known. Any that rejects, or any that accepts, has one effect."""
    values = scores.fields["oos_score"]
    reasons = np.select([values == np.inf, values == -np.inf], [Reason.UNREADABLE, Reason.LEARNT])
    finite = np.nan_to_num(values, posinf=0, neginf=0)
    scores.fields |= {
        "oos_score": finite,
        "reasons": reasons.astype(np.uint8),
        "is_unsure": np.zeros(len(values), bool),
    }
    return scores


def _with_origins(left_out: Stored) -> Ints:
    """Return the positions of the reviewed rows."""
    reviewed: Ints = left_out.fields.pop("reviewed_at", np.empty(0, np.int64))
    origins = np.zeros(len(_with_reasons(left_out.fields["rows"]).fields["labels"]), np.uint8)
    origins[reviewed] = Origin.CHOSEN
    left_out.fields["origins"] = origins
    return reviewed


def _left_out(old: dict[str, Any]) -> Stored:
    """The calibration rows and the traffic join the other out-of-sample scores."""
    left_out: Stored = old["left_out"]
    reviewed, new, keys = _with_origins(left_out), left_out.fields, old["validated_on"]
    if traffic := old.get("traffic"):
        new["origins"][reviewed[traffic.fields["is_drawn_at_random"]]] = Origin.DRAWN
        values = traffic.fields["oos_score"]
        classes = np.zeros((len(values), len(old["classes"])), np.float32)
        columns = {"best_class": classes.argmax(axis=1), "class_scores": classes}
        new["traffic"] = _with_reasons(Stored("scores", columns | {"oos_score": values}))
    new["origins"][np.isin(keys, old.get("hand_picked", NO_KEYS))] = Origin.FIX
    if calibration := old.get("calibration"):
        rows, more = new["rows"].fields, _with_reasons(calibration).fields
        rows |= {name: np.concatenate([rows[name], more[name]]) for name in rows}
        origin = Origin.SAMPLE if old.get("is_calibration_live") else Origin.SET_ASIDE
        new["origins"] = np.append(new["origins"], np.full(len(more["labels"]), origin, np.uint8))
        keys = np.append(keys, np.resize(old.get("calibrated_on", NO_KEYS), len(more["labels"])))
    new["keys"] = keys
    return left_out


def _decision(old: dict[str, Any]) -> Stored:
    left_out = old["left_out"].fields
    top = left_out["rows"].fields["oos_score"][left_out["origins"] == Origin.DATA].max()
    new = {
        "threshold": old["threshold"],
        "top_score": float(top),
        "confidence": old.get("confidence"),
    }
    if protected := old.get("protected"):
        new["least_confidences"] = np.array([protected.get(name, 0.0) for name in old["classes"]])
    if named := old.get("named_rate"):  # Its rows were not recorded.
        point = {"rate": named[0], "most": named[1], "rows": 0, "basis": "validation"}
        new["operating_point"] = Stored("operating-point", point)
    return Stored("decision", new)


def _reader(reader: Stored, lexicon: dict[str, Any]) -> Stored:
    new = reader.fields | {"learnt": lexicon["learnt_texts"]}
    if lexicon["cleaner"].kind != "as-typed":
        speller = new["speller"] = Stored("speller", lexicon["cleaner"].fields)
        words, vocabulary = speller.fields.pop("learnt_words"), speller.fields["vocabulary"].fields
        vocabulary["words"] = vocabulary["words"] or words
    if filler := new.get("filler"):  # Greetings and thanks had one output, which closings take.
        head = filler.fields["head"].fields
        head["weights"] = np.insert(head["weights"], 0, 0, axis=1)
        del filler.fields["courtesies"]
    return Stored("reader", new)


def _key_by_whole_texts(learnt: dict[str, Any], texts: list[str], rows: dict[str, Any]) -> None:
    """A learnt text was known by what the reader had left of it."""
    label_of = dict(zip(learnt["digests"].tolist(), learnt["labels"].tolist(), strict=True))
    rests = digests(unpacked(rows["cleaned_utf8"])).tolist()
    wholes = digests(map(clean, texts)).tolist()
    moved = {
        whole: label_of[rest] for rest, whole in zip(rests, wholes, strict=True) if rest in label_of
    }
    mere_rests = set(rests) - set(wholes)
    label_of = {key: label for key, label in label_of.items() if key not in mere_rests} | moved
    learnt["digests"] = np.array(list(label_of), np.uint64)
    learnt["labels"] = np.array(list(label_of.values()), np.int64)

"""Formats 2 and 3 only added to format 1, and no tree says which of the three it is."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from oos_trainers.core.arrays import Floats, Ints
from oos_trainers.core.component import Stored
from oos_trainers.core.label_sets import OOS
from oos_trainers.core.text import clean
from oos_trainers.features.ngrams import Ngrams
from oos_trainers.model.stored_rows import packed, unpacked


def step(old: Stored) -> Stored:
    if old.kind == "scored":
        return _scores(old, n_classes=0)
    fields, n_classes = dict(old.fields), len(old.fields["classes"])
    validation, held_out = fields.pop("validation"), fields.pop("rehearsal", None)
    fields["left_out"] = _stored(
        "left-out-scores",
        rows=_scores(validation, n_classes),
        unseen=_unseen(held_out, validation) if held_out else np.empty(0),
    )
    fields["ensemble"] = _ensemble(fields.pop("classifier"), n_classes)
    if fields.get("calibration"):
        fields["calibration"] = _scores(fields["calibration"], n_classes)
    if rows := fields.get("stored_rows"):
        rows.fields["cleaned_utf8"] = packed(map(clean, unpacked(rows.fields["utf8"])))
    in_scope = fields["validated_on"][validation.fields["labels"] != OOS]
    fields["reader"] = _stored("reader")
    fields["lexicon"] = _lexicon(
        fields.pop("cleaner", None),
        fields.pop("learnt_texts", None),
        np.append(fields["trained_on"], in_scope),
    )
    return Stored(old.kind, fields)


def _lexicon(cleaner: Stored | None, learnt: Stored | None, in_scope: Ints) -> Stored:
    """It has no dictionary, and restores no accents."""
    nothing = np.empty(0, np.uint64)
    if cleaner:
        cleaner.fields |= {
            "dictionary": nothing,
            "vocabulary": _stored("vocabulary", words=(), pairs=nothing.astype(np.uint32)),
        }
    if learnt:
        learnt.fields["readable"] = nothing
    else:  # Before format 3, the one rule about learnt texts was that they are readable.
        labels = np.empty(0, np.int64)
        learnt = _stored(
            "learnt-texts", digests=nothing, labels=labels, taught_symbols="", readable=in_scope
        )
    return _stored("lexicon", cleaner=cleaner or _stored("as-typed"), learnt_texts=learnt)


def _stored(kind: str, /, **fields: Any) -> Stored:
    return Stored(kind, fields)


def _scores(old: Stored, n_classes: int) -> Stored:
    """Where only the best class was kept, it scores 1 and the others 0."""
    if old.fields.get("class_scores") is None:
        is_best = np.equal.outer(old.fields["best_class"], np.arange(n_classes))
        old.fields["class_scores"] = is_best.astype(np.float32)
    return old


def _unseen(held_out: Stored, validation: Stored) -> Floats:
    """Held-out classes had scores on a scale of their own, so each keeps its rank instead."""
    ours, theirs = (
        np.sort(each.fields["oos_score"][each.fields["labels"] != OOS])
        for each in (validation, held_out)
    )
    unseen = held_out.fields["oos_score"][held_out.fields["labels"] == OOS]
    if np.array_equal(ours, theirs):
        return np.asarray(unseen)
    return np.asarray(np.interp(unseen, theirs, np.quantile(ours, np.linspace(0, 1, len(theirs)))))


def _ensemble(classifier: Stored, n_classes: int) -> Stored:
    """An ensemble was one head with several regressions, and one detector that averaged."""
    head, detector = classifier.fields["head"], classifier.fields["detector"]
    members, recipes = [classifier], []
    if head.kind == "tuned":
        head.fields["encoder"] = _stored(
            "encoder", archive=head.fields["encoder"], takes_adapter=False
        )
        head.fields["adapter"] = None
        [(head.fields["head"], _)] = _ridge_heads(head.fields["head"])
        classifier.fields["detector"] = _fused_scores(detector, n_classes)
    elif head.kind == "blended-ridge":
        members, detectors = [], detector.fields.get("members", [detector])
        for (ridge_head, ridge), old in zip(_ridge_heads(head), detectors, strict=True):
            fused = _fused_scores(old, n_classes)
            codes = fused.fields["codes"]
            members.append(_stored("classifier", codes=codes, head=ridge_head, detector=fused))
            if ridge:
                recipes.append(_fusion_recipe(ridge_head, ridge, fused))
    scales = tuple(_stored("scale") for _ in members)
    return _stored("ensemble", members=tuple(members), scales=scales, recipes=tuple(recipes))


def _ridge_heads(old: Stored) -> Iterator[tuple[Stored, float | None]]:
    """A head for each regression, with its ridge penalty if that was stored."""
    fields = old.fields
    if "views" in fields:
        views, regressions = fields["views"], [each.fields for each in fields["regressions"]]
    else:  # Format 2 had one regression, on the joined embeddings and perhaps on n-grams.
        vectors, ngrams = fields["vectors"], fields["spelling"]
        views = _stored("views", vectors=vectors, widths=vectors.shape[1:], ngrams=ngrams)
        shares = (1 - fields["spelling_share"], fields["spelling_share"]) if ngrams else (1.0,)
        gamma, weights = fields["sharpness"], fields["weights"]
        regressions = [{"shares": shares, "gamma": gamma, "weights": weights}]

    # A view that the model lacks is added empty, with a share of 0.
    n_rows, n_views = len(fields["is_oos"]), len(views.fields["widths"]) + 2
    if ngrams := views.fields["ngrams"]:
        ngrams.kind, ngrams.fields["idf"] = Ngrams.kind, ngrams.fields.pop("rarity")
        ngrams.fields["unit"] = "characters"
    else:
        views.fields["ngrams"] = Ngrams.fit([""] * n_rows)
    views.fields["words"] = Ngrams.fit([""] * n_rows, "words")
    if views.fields.get("is_negated") is None:
        views.fields["is_negated"] = np.zeros(n_rows, bool)
    for regression in regressions:
        ridge = regression.pop("ridge", None)
        *content, negation = (*regression["shares"], 0.0, 0.0)[:n_views]
        regression["shares"] = (*content, 0.0, negation)
        yield _stored(old.kind, views=views, is_oos=fields["is_oos"], **regression), ridge


def _fused_scores(old: Stored, n_classes: int) -> Stored:
    defaults = {"codes": np.eye(n_classes), "boosts": np.ones(n_classes), "oos_weight": 1.0}
    given = {name: value for name, value in old.fields.items() if value is not None}
    return Stored(old.kind, defaults | given)


def _fusion_recipe(head: Stored, ridge: float, detector: Stored) -> Stored:
    """The head's settings follow from its shares. The others are in the detector, which is kept."""
    *embedders, spelling, words, negation = head.fields["shares"]
    read = np.flatnonzero(embedders).tolist()
    params = {
        "only_embedder": read[0] if len(read) == 1 else None,
        "spelling_share": spelling / (1 - negation),
        "word_share": words,
        "negation_share": negation,
        "sharpness": head.fields["gamma"],
        "smoothing": ridge,
    }
    return _stored("recipe", method="fusion", params=params, seed=0, step=0, kept=(detector,))

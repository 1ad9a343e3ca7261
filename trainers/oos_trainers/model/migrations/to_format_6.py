"""In format 5 a row had one label."""

from oos_trainers.core.component import Stored

LABELLED = ("scored", "stored-rows", "learnt-texts")


def step(old: Stored) -> Stored:
    if old.kind in LABELLED and "labels" in old.fields:
        old.fields["label_sets"] = old.fields.pop("labels")[:, None]
    for field in old.fields.values():
        if isinstance(field, Stored):
            step(field)
    return old

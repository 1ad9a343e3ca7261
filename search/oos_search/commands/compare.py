"""What a new model fixes and breaks, beside an old one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from oos_search.data.faults import unknown_labels
from oos_search.data.labels import labelled_for
from oos_trainers.core.labels import WRITTEN_OOS_LABEL, Label, label_of, names_in
from oos_trainers.core.rows import Example, texts_of
from oos_trainers.model.model import Model


class Change(BaseModel):
    """A text on which exactly one of the two models is right. None means out of scope."""

    text: str
    label: Label
    before: Label
    after: Label


class ClassChanges(BaseModel):
    rows: int
    fixed: int
    broken: int


class Comparison(BaseModel):
    rows: int
    fixed: list[Change]
    broken: list[Change]
    by_class: dict[str, ClassChanges]
    """The labels that have a change, the largest net loss first."""
    warnings: list[str]


def compare_models(before: Model, after: Model, examples: Sequence[Example]) -> Comparison:
    """A label that neither model has counts as out of scope."""
    texts, classes = texts_of(examples), list({*before.classes, *after.classes})
    has_several = any(model.fitted.reader.has_several_labels for model in (before, after))
    examples = labelled_for(classes, has_several, examples)
    answers = ([label_of(each.labels) for each in m.predict(texts)] for m in (before, after))
    rows = [
        Change(text=row.text, label=label_of(set(row.classes) & set(classes)), before=a, after=b)
        for row, a, b in zip(examples, *answers, strict=True)
    ]
    fixed = [row for row in rows if row.before != row.label == row.after]
    broken = [row for row in rows if row.before == row.label != row.after]
    sizes, gains, losses = (
        Counter(name for row in each for name in names_in(row.label or WRITTEN_OOS_LABEL))
        for each in (rows, fixed, broken)
    )
    changed = sorted(gains | losses, key=lambda label: (gains[label] - losses[label], label))
    warnings = list(unknown_labels(examples, classes, "compared"))
    if seen := np.sum(before.fitted.has_learnt(texts) | after.fitted.has_learnt(texts)):
        warnings.append(f"Texts that a model has learnt flatter that model: {seen}.")
    return Comparison(
        rows=len(rows),
        fixed=fixed,
        broken=broken,
        by_class={
            label: ClassChanges(rows=sizes[label], fixed=gains[label], broken=losses[label])
            for label in changed
        },
        warnings=warnings,
    )

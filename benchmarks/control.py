"""Guards, protected classes and doubtful labels: python -m benchmarks.control DATA

Each model is the estimator's. The comparison with cleanlab needs `pip install cleanlab`.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.fitting import fit, scores, splits_of
from benchmarks.ledger import data_argument, out_option, remembered
from benchmarks.protocols import HINT3, SUITE, folds
from oos_search.workspace.layout import Workspace
from oos_trainers.calibration.goal import Goal
from oos_trainers.core.rows import IN_SCOPE, Example, Rows
from oos_trainers.core.text import clean
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.defaults import usual_embedder
from oos_trainers.features.embedding import embed_examples, open_embedder
from oos_trainers.metrics.curve import ErrorCurve
from oos_trainers.model_selection.doubts import LeftOutOutputs
from oos_trainers.model_selection.splits import Splits

MAX_FRR = 0.1
PROTECTED_SHARE = 5
FLIPPED_SHARE = 20


def embedded(examples: list[Example], splits: Splits, out: Path) -> Rows:
    embedder = open_embedder(usual_embedder(splits.is_english))
    cached = CachedEmbedder(embedder, Workspace(out).embeddings)
    return embed_examples(examples, splits.classes, [cached], clean)


def guard(splits: Splits, out: Path) -> dict[str, float]:
    """Day one, from the in-scope training texts without their labels."""
    known, embedder = [row for row in splits.train if row.label], usual_embedder(splits.is_english)
    train, test = (embedded(rows, splits, out) for rows in (known, splits.test))
    nearest = np.sort(test.inputs.vectors @ train.inputs.vectors.T, axis=1)[:, -3:]
    bare = [Example(row.text, IN_SCOPE) for row in known]
    plain, named = (fit(bare, [], out, embedder=embedder, max_frr=rate) for rate in (None, MAX_FRR))
    return {
        "guard's EER": float(scores(plain, splits.test).curve.eer()),
        "three nearest rows' EER": float(ErrorCurve(-nearest.mean(axis=1), test.is_oos).eer()),
        f"FRR at {MAX_FRR}": scores(named, splits.test).rates(named.threshold).rates()["frr"],
    }


def protection(splits: Splits, out: Path) -> dict[str, float]:
    """Every fifth class is protected."""
    model = fit(splits.train, splits.validation, out, embedder=usual_embedder(splits.is_english))
    goal = Goal(protected=model.classes[::PROTECTED_SHARE], earlier=model.fitted)
    fitted = replace(model.fitted, decision=goal.fit(model.fitted.left_out, model.classes))
    before, after = (scores(each, splits.test) for each in (model, replace(model, fitted=fitted)))
    old, new = (each.answers(model.threshold)[:, 0] for each in (before, after))
    is_protected = np.isin(old, np.arange(len(model.classes))[::PROTECTED_SHARE])
    return {
        "right answers kept": np.mean((new == old)[is_protected & (old == before.labels)]),
        "wrong answers before": int(np.sum(is_protected & (old != before.labels))),
        "wrong answers after": int(np.sum(is_protected & (old != before.labels) & (new == old))),
        "other answers changed": int(np.sum((new != old)[~is_protected])),
    }


def doubts(splits: Splits, out: Path) -> dict[str, float]:
    """One training label in twenty is changed at random."""
    from cleanlab.rank import get_label_quality_scores

    rng, n_classes = np.random.default_rng(1), len(splits.classes)
    rows = embedded([row for row in splits.train if row.label], splits, out)
    flipped = rng.choice(len(rows), len(rows) // FLIPPED_SHARE, replace=False)
    rows.labels[flipped] = (
        rows.labels[flipped] + rng.integers(1, n_classes, len(flipped))
    ) % n_classes
    left_out = LeftOutOutputs(rows, splits.classes)
    listed = {left_out.rows.inputs.texts[row] for row, _ in left_out.doubtful()}
    chances = cross_val_predict(
        LogisticRegression(C=10, max_iter=500),
        rows.inputs.vectors,
        rows.labels,
        cv=KFold(5, shuffle=True, random_state=0),
        method="predict_proba",
    )
    theirs = np.argsort(get_label_quality_scores(rows.labels, chances))[: len(listed)]
    return {
        "changed labels listed": np.mean([text in listed for text in rows.inputs[flipped].texts]),
        "by cleanlab": np.isin(flipped, theirs).mean(),
        "length of the list": len(listed) / len(flipped),
    }


@click.command(help=__doc__)
@data_argument
@out_option
def main(data: Path, out: Path) -> None:
    for part, sets in ((guard, (*SUITE, *HINT3)), (protection, SUITE), (doubts, SUITE)):
        table = pd.DataFrame(
            remembered(out, key, partial(part, splits_of(files), out)) | {"set": name}
            for name in sets
            for fold, files in enumerate(folds(data, name, out))
            for key in [{"control": part.__name__, "set": name, "fold": fold}]
        )
        click.echo(table.groupby("set", sort=False).mean().T.round(3).to_string())


if __name__ == "__main__":
    main()

"""Screens random encodings for a search, and saves the ranking as a CSV table."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from oos_search.settings.presets import PRESETS
from oos_search.settings.search import SearchSettings
from oos_search.workspace.records import write_atomically
from oos_trainers.encodings.codes import paper_dimensions
from oos_trainers.encodings.linear_outputs import LinearOutputs
from oos_trainers.encodings.screen import Runner, ScreenedEncoding, screen
from oos_trainers.methods.fusion import Fusion
from oos_trainers.methods.table import METHODS
from oos_trainers.model_selection.evaluation import Evaluation
from oos_trainers.model_selection.subsample import subsampled


def screen_encodings(
    evaluation: Evaluation, settings: SearchSettings, table: Path, run: Runner = map
) -> list[ScreenedEncoding]:
    """The screened encodings, best first. Empty if none of the search's methods uses them."""
    if not any(METHODS[name].uses_screen for name in settings.methods):
        return []
    if table.exists():  # The search is being resumed.
        return [ScreenedEncoding(*row) for row in pd.read_csv(table).itertuples(index=False)]
    problem, outputs = evaluation.problem, None
    if evaluation.by_unseen_classes:
        outputs = LinearOutputs.left_out(Fusion().fit_head(subsampled(problem, settings.seed)))
    elif evaluation.held_out_rows:
        problem = replace(problem, validation=problem.validation + evaluation.held_out_rows)
    count = PRESETS[settings.preset].encodings
    screened = screen(
        problem, paper_dimensions(problem.n_classes), count, settings.seed, outputs, run
    )
    write_atomically(table, pd.DataFrame(screened).to_csv(index=False).encode())
    return screened

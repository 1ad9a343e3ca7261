"""A search's screen, and the table that it leaves."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from oos_search.settings.presets import PRESETS
from oos_search.settings.search import SearchSettings
from oos_search.stored import write_whole
from oos_search.trials.training import Training
from oos_trainers.encodings.codes import paper_dimensions
from oos_trainers.encodings.screen import Screened, screen
from oos_trainers.methods import METHODS


def screen_encodings(work: Training, settings: SearchSettings, table: Path) -> list[Screened]:
    """Best first. Empty if no method of the search would use them."""
    if not any(METHODS[name].uses_screen for name in settings.methods):
        return []
    if table.exists():  # The search is being resumed.
        return [Screened(*row) for row in pd.read_csv(table).itertuples(index=False)]
    problem = work.problem
    if work.stand_ins:
        problem = replace(problem, validation=problem.validation + work.stand_ins)
    count = PRESETS[settings.preset].encodings
    screened = screen(problem, paper_dimensions(problem.n_classes), count, settings.seed)
    write_whole(table, pd.DataFrame(screened).to_csv(index=False).encode())
    return screened

from dataclasses import replace

import numpy as np
import pytest

import oos_trainers
from oos_search.calibration import Calibration
from oos_search.data.examples import texts_of
from oos_search.data.reading import Reader
from oos_search.data.splits import split
from oos_search.promotion import challenge
from oos_search.tracking.registry import Registry
from oos_search.tracking.store import Store
from oos_search.workspace import Workspace
from oos_trainers.objective import Objective
from oos_trainers.storage import save
from oos_trainers.text import digests
from tests.samples import EXAMPLE

VALIDATION = split(Reader().examples(str(EXAMPLE))).validation
IN_SCOPE = [example for example in VALIDATION if example.label]


@pytest.fixture
def enter(searched, workspace, request, tmp_path):
    """Registers the searched model with some fields changed, and lets it challenge."""
    store = Store(Workspace(workspace))
    registry, name = Registry(store), request.node.name
    model = oos_trainers.load(registry.folder(registry.find("bikes")))

    def enter(examples=VALIDATION, **changes):
        calibration = Calibration(Objective.EER, examples)
        run = store.client.create_run(store.experiment_id(name)).info.run_id
        changed = replace(model, fitted=replace(model.fitted, **changes))
        save(changed, tmp_path / run)
        version = registry.register(tmp_path / run, calibration, name, run)
        return challenge(registry, version, calibration), registry.champion(name)

    enter.weak = {"validation": model.fitted.validation[np.arange(len(VALIDATION))[::-1]]}
    return enter


def test_only_a_better_model_replaces_the_champion(enter):
    outcomes = [enter(**enter.weak), enter(), enter(**enter.weak)]
    assert [(verdict.promoted, champion.number) for verdict, champion in outcomes] == [
        (True, 1),
        (True, 2),
        (False, 2),
    ]


def test_without_out_of_scope_rows_the_labels_decide(enter):
    enter(IN_SCOPE, **enter.weak)
    verdict, _ = enter(IN_SCOPE)
    assert verdict.promoted
    assert verdict.reason.startswith("ISER")


def test_rows_that_the_champion_trained_on_do_not_count(enter):
    enter(**enter.weak, trained_on=digests(texts_of(VALIDATION)))
    verdict, _ = enter()
    assert not verdict.promoted
    assert "too few" in verdict.reason

import json
from pathlib import Path

import pandas as pd
import pytest

from oos_search.search.sweeps.detectors import Openness
from oos_search.search.sweeps.draws import Draw, recommend
from oos_search.settings.sweeps import DETECTORS, OpennessSettings
from oos_search.tuning.trial import Proposal
from oos_trainers.features.embedding import embed_examples
from oos_trainers.metrics.objective import Objective
from oos_trainers.training.problem import Problem
from tests.samples import EXAMPLE, SPLITS, clusters, toy_problem


def test_the_encodings_sweep_measures_each_minimum_again(ray_running, cli, client, children):
    flags = ["--dimensions", "2,20", "--trained", 2, "--screened", 30, "--method", "softmax"]
    [result] = cli("sweep", "encodings", EXAMPLE, *flags, "--json")
    table = pd.read_csv(result["csv"])
    assert list(zip(table.method, table.dimensions.fillna(0), table.encodings, strict=True)) == [
        ("softmax", 0, 1),
        ("random-encoding", 2, 2),
        ("random-encoding", 20, 2),
        ("screened", 2, 30),
        ("screened", 20, 30),
    ]
    assert table.iser_mean[4] < table.iser_mean[3]
    assert result["recommendation"].startswith("Use ")
    assert Path(result["plot"]).read_bytes().startswith(b"\x89PNG")

    assert "sweep.csv" in client.get_run(result["run_id"]).data.tags["mlflow.note.content"]
    runs = children(result["run_id"])
    least = min((run.data.metrics for run in runs[3:]), key=lambda metrics: metrics["eer"])
    assert (table.eer_min[2], table.eer_fresh[2]) == pytest.approx(
        (least["eer"], least["fresh_eer"]), abs=5e-5
    )

    flat = Path(client.download_artifacts(runs[1].info.run_id, ""))
    assert json.loads((flat / "topology.json").read_bytes())["oos_pieces"] >= 1
    assert (flat / "regions.png").exists()


def test_hidden_classes_are_in_the_test_rows_alone():
    proposal = Proposal(0, "openness", {"classes": 3, "known": 2}, seed=0)
    draw = Draw.of(toy_problem(), clusters([0, 1, 2, 3], seed=2), proposal, frr=0.1)
    words = [
        {text.split()[1] for text in rows.inputs.texts}
        for rows in (draw.problem.train, draw.problem.validation, draw.test[~draw.test.is_oos])
    ]
    assert words[0] == words[1] == words[2]
    assert (len(words[0]), len(draw.test)) == (2, 3)


def test_a_method_that_learns_the_validation_rows_is_not_thresholded_on_what_it_learnt(embedder):
    train, validation, test = (
        embed_examples(side, SPLITS.classes, [embedder])
        for side in (SPLITS.train, SPLITS.validation, SPLITS.test)
    )
    problem = Problem(SPLITS.classes, train[~train.is_oos], validation, Objective.EER)
    settings = OpennessSettings(data=EXAMPLE, head="kernel-ridge", method=["fusion"])
    proposal = Proposal(0, "openness", {"classes": 12, "known": 9}, seed=0)
    *_, fusion = Openness(problem, test, settings).steps(proposal)
    assert fusion.metrics["frr"] == pytest.approx(settings.frr, abs=0.15)


def test_a_draw_shares_one_head_among_all_tail_sizes(ray_running, cli):
    flags = ["--draws", 2, "--head", "kernel-ridge", "--test", EXAMPLE]
    [result] = cli("sweep", "tail-size", EXAMPLE, *flags, "--json")
    assert any("both test and training" in warning for warning in result["warnings"])
    table = pd.read_csv(result["csv"])
    assert (len(table), result["trials"]["completed"]) == (40, 2)
    assert table.macro_f1_mean.nunique() > 10
    assert table.pooled_f1_std.notna().all()


def test_the_openness_sweep_prints_every_detector(ray_running, cli):
    flags = [
        "--classes",
        8,
        "--known",
        "25,100",
        "--draws",
        1,
        "--method",
        "ncm",
        "--method",
        "openmax",
    ]
    printed = cli("sweep", "openness", EXAMPLE, *flags)
    table = pd.read_csv(printed.split("Table: ")[1].splitlines()[0])
    assert list(table.detector) == [*DETECTORS, "ncm"] * 2
    # The test rows have out-of-scope rows, so they are open even when every class is known.
    assert sorted(set(table.openness)) == pytest.approx(
        [1 - (16 / 17) ** 0.5, 1 - (4 / 11) ** 0.5], abs=1e-4
    )
    assert printed.splitlines()[-1].startswith("Use detector ")
    assert "isolation-forest" in printed


def test_a_recommendation_names_the_rivals_that_the_draws_cannot_tell_apart():
    f1 = {5: [0.5, 0.7, 0.9], 20: [0.4, 0.6, 0.79], 50: [0.55, 0.6, 0.9]}
    rows = [{"tail_size": t, "draw": n, "macro_f1": f1[t][n]} for t in f1 for n in range(3)]
    assert recommend(rows, ["tail_size"]) == (
        "Use tail size 5: its mean macro-F1 is 0.700, though this sweep cannot tell it from "
        "'tail size 50'."
    )

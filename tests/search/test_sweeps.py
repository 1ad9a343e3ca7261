import json
from pathlib import Path

import pandas as pd
import pytest

from tests.samples import EXAMPLE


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
    assert Path(result["plot"]).read_bytes().startswith(b"\x89PNG")

    runs = children(result["run_id"])
    least = min((run.data.metrics for run in runs[3:]), key=lambda metrics: metrics["eer"])
    assert (table.eer_min[2], table.eer_fresh[2]) == pytest.approx(
        (least["eer"], least["fresh_eer"])
    )

    flat = Path(client.download_artifacts(runs[1].info.run_id, ""))
    assert json.loads((flat / "topology.json").read_bytes())["oos_pieces"] >= 1
    assert (flat / "regions.png").exists()

"""One version, answering through every door."""

import json
import socket
import subprocess
import sys
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import onnx
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from oos_trainers.serving.app import MAX_BYTES, MAX_TEXTS
from oos_trainers.serving.options import listening
from tests.processes import OOS_SEARCH, marked, wait_for
from tests.samples import ROOT, SPLITS
from tests.servers import HOST, server

TEXTS = [f"{row.text} {n}" for n, row in enumerate(islice(cycle(SPLITS.test), 498))] + ["", "=1+1"]
TOKEN = {"Authorization": "Bearer s3cret"}

PREDICT_OFFLINE = """
import dataclasses, json, sys, oos_trainers
predictions = oos_trainers.load(sys.argv[1]).predict(json.load(sys.stdin))
print(json.dumps([dataclasses.asdict(prediction) for prediction in predictions]))
heavy = {"ray", "optuna", "mlflow", "oos_search", "torch", "transformers", "pandas"}
assert not heavy & set(sys.modules)
"""


@pytest.fixture(scope="module")
def url(rivals, workspace, tmp_path_factory):
    command = [*OOS_SEARCH, "serve", "rivals", "--workspace", workspace]
    command.append(f"--log={workspace / 'traffic.jsonl'}")
    folder = tmp_path_factory.mktemp("serve")
    with server(command, "/health", folder, OOS_SEARCH_TOKEN="s3cret") as url:
        yield url


@pytest.fixture(scope="module")
def expected(rivals, cli):
    return cli("predict", "rivals", *TEXTS, "--json")


def post(url, texts, headers=TOKEN):
    return requests.post(f"{url}/predict", json={"texts": texts}, headers=headers, timeout=120)


def assert_agree(predictions, expected):
    assert [p.keys() for p in predictions] == [p.keys() for p in expected]
    for key in ("text", "label", "out_of_scope", "threshold"):
        assert [p[key] for p in predictions] == [p[key] for p in expected]
    scores = [[p["oos_score"] for p in side] for side in (predictions, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_serve_agrees_with_predict_and_its_log_can_be_reviewed(url, expected, workspace, cli):
    assert_agree(post(url, TEXTS).json()["predictions"], expected)
    last = json.loads((log := workspace / "traffic.jsonl").read_text().splitlines()[-1])
    assert (last["text"], last["version"], last["label"]) == ("=1+1", 2, expected[-1]["label"])
    assert cli("review", "rivals", log, "--json")[0]["rows"] >= len(TEXTS) - 1


def test_an_export_agrees_with_no_network_no_cache_and_no_pickle(expected, cli, tmp_path):
    cli("export", "rivals", folder := tmp_path / "export")
    graph = onnx.load(folder / "embedder-0" / "model.onnx", load_external_data=False).graph
    raw_weights = {entry.value for tensor in graph.initializer for entry in tensor.external_data}
    others = (path for path in folder.rglob("*.*") if path.name not in raw_weights)
    assert {path.suffix for path in others} <= {".json", ".safetensors", ".onnx"}
    environment = marked(tmp_path, HF_HOME=str(tmp_path / "empty"), HF_HUB_OFFLINE="1")
    command = [sys.executable, "-c", PREDICT_OFFLINE, folder]
    printed = subprocess.check_output(command, input=json.dumps(TEXTS).encode(), env=environment)
    assert_agree(json.loads(printed), expected)

    assert len({path.stat().st_mode for path in folder.rglob("*.*")}) == 1
    assert "not empty" in cli("export", "rivals", folder, exit_code=2)
    for name in ("model.onnx", "table.bin"):
        whole = (path := folder / "embedder-0" / name).read_bytes()
        path.write_bytes(whole[:-4] + b"flip")
        assert f"{name} has changed" in cli("predict", folder, "hi", exit_code=2)
        path.write_bytes(whole)


@pytest.mark.slow
def test_mlflow_models_serve_agrees(expected, client, tmp_path):
    command = [sys.executable, "-m", "mlflow", "models", "serve", "--env-manager=local"]
    command += ["--model-uri=models:/rivals@champion"]
    with server(command, "/ping", tmp_path, MLFLOW_TRACKING_URI=client.tracking_uri) as url:
        reply = requests.post(f"{url}/invocations", json={"inputs": {"text": TEXTS}}, timeout=120)
    assert_agree(reply.json()["predictions"], expected)


def test_32_clients_notice_a_new_champion_only_by_its_answers(url, client):
    seen, done = Counter(), []

    def keep_asking():
        while not done:
            reply = post(url, ["my bike will not unlock"])
            assert reply.ok, reply.text
            seen[reply.json()["model"]["version"]] += 1

    with ThreadPoolExecutor(32) as pool:
        clients = [pool.submit(keep_asking) for _ in range(32)]
        try:
            for version in (2, 1, 2):
                client.set_registered_model_alias("rivals", "champion", str(version))
                enough = seen[version] + 64
                wait_for(lambda version=version, enough=enough: seen[version] > enough, 120)
        finally:
            done.append(True)
    assert not [asker.exception() for asker in clients if asker.exception()]


def test_the_token_and_the_limits_are_kept(url):
    assert post(url, ["hi"], {}).status_code == 401
    assert post(url, ["hi"], {"Authorization": "Bearer é"}).status_code == 401
    assert post(url, []).json()["predictions"] == []
    for texts in ("hi", [7], ["hi"] * (MAX_TEXTS + 1), ["a" * 100_001]):
        assert post(url, texts).status_code == 422
    assert [p["text"] for p in post(url, ["a\ud800", "b"]).json()["predictions"]] == ["a?", "b"]
    assert post(url, ["a" * 50_000] * (MAX_BYTES // 50_000 + 1)).status_code == 413
    assert "/predict" in requests.get(f"{url}/openapi.json", timeout=9).json()["paths"]


def test_an_empty_token_does_not_open_the_door(cli):
    assert "token is empty" in cli("serve", "rivals", "--token", "", exit_code=2)


def test_a_port_that_is_taken_is_named(url, cli):
    assert "--port" in cli("serve", "rivals", "--port", url.rpartition(":")[2], exit_code=2)


def test_options_unknown_fields_and_metrics(url):
    body = {"texts": ["my bike will not unlock"], "top_k": 2, "explain": True, "topk": 1}
    reply = requests.post(f"{url}/predict", json=body, headers=TOKEN, timeout=60).json()
    [answer] = reply["predictions"]
    assert (len(answer["ranking"]), answer["nearest"]) == (2, None)
    assert reply["ignored_fields"] == ["topk", "explain"]
    families = text_string_to_metric_families(requests.get(f"{url}/metrics", timeout=9).text)
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert samples["oos_requests_total", "/predict", "200"] >= 1
    assert samples["oos_request_seconds_count", "/predict"] >= 1
    assert samples["oos_model_info", "rivals", "2"] == 1
    assert 0 <= samples["oos_rejected_share",] < 1


def test_a_rasa_bot_can_use_it_as_its_nlu(url):
    def parse(text, token="s3cret", **query):
        body = {"token": token, "text": text, "message_id": "7"}  # As Rasa's client sends it.
        return requests.post(f"{url}/model/parse", json=body, params=query, timeout=60)

    known, unknown, button = (
        parse(text).json()
        for text in ("my bike will not unlock", "a recipe for soup", '/inform{"size": 2}')
    )
    assert (known["intent"]["name"], known["entities"]) == ("unlock_problem", [])
    assert unknown["intent"] == unknown["intent_ranking"][0]
    assert unknown["intent"]["name"] == "nlu_fallback"
    confidences = [each["confidence"] for each in known["intent_ranking"]]
    assert confidences == sorted(confidences, reverse=True)
    assert (button["intent"]["name"], button["entities"][0]["value"]) == ("inform", 2)
    assert parse("\ud800").ok and parse('/a{"b": "\\ud800"}').ok
    assert parse("hi", token=None).status_code == 401
    assert requests.post(f"{url}/model/parse?token=s3cret", json={"text": "hi"}, timeout=60).ok


def test_an_abandoned_request_is_dropped(url):
    with pytest.raises(requests.ReadTimeout):
        texts = [f"{n} " + "a long text " * 300 for n in range(MAX_TEXTS)]
        requests.post(f"{url}/predict", json={"texts": texts}, headers=TOKEN, timeout=(9, 0.5))
    wait_for(lambda: 'status="499"' in requests.get(f"{url}/metrics", timeout=9).text, 20)


def test_replies_on_a_kept_alive_connection_are_not_delayed():
    with (
        listening(HOST, 0) as server,
        socket.create_connection(server.getsockname()),
        server.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_light_command_serves_an_export(expected, cli, tmp_path):
    cli("export", "rivals", folder := tmp_path / "export")
    command = [sys.executable, "-m", "oos_trainers.serving", folder, "--threads=1", "--explain"]
    with server(command, "/health", tmp_path) as url:
        assert_agree(post(url, TEXTS).json()["predictions"], expected)
        reply = requests.post(f"{url}/predict", json={"texts": ["hi"], "explain": True}, timeout=60)
    assert len(reply.json()["predictions"][0]["nearest"]) == 3


def test_the_light_package_asks_for_what_the_full_one_is_tested_with():
    full, light = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
        for folder in (".", "trainers")
    )
    assert light["version"] == full["version"]
    needed = light["dependencies"] + light["optional-dependencies"]["serve"]
    assert set(needed) <= set(full["dependencies"])

"""The image, the compose file and the pods, as deploy/README.md has a user run them."""

import json

import pandas as pd
import pytest

from oos_trainers.features import defaults
from tests.containers.podman import IMAGE, PROJECT, SECRET, Pod, compose_stack, podman, until
from tests.manifests import read
from tests.samples import ROOT

pytestmark = pytest.mark.containers

TEXTS, LABELS = ["my bike will not unlock", "a recipe for lentil soup"], ["unlock_problem", None]
SETTINGS = read("common/settings.yaml")["data"] | {
    "OOS_NAME": "in_pods",
    "OOS_PRESET": "fast",
    "OOS_TRAFFIC": "s3://mlflow/traffic",
    "AWS_ACCESS_KEY_ID": "oos-search",
    "AWS_ENDPOINT_URL": "http://objects:8333",
    "MLFLOW_TRACKING_USERNAME": "admin",
    "MLFLOW_TRACKING_PASSWORD": SECRET,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "OOS_SEARCH_TOKEN": SECRET,
}
OPEN_EMBEDDERS = """
import sys
from oos_trainers.features.embedding import open_embedder
from oos_trainers.features.encoder import Encoder
for position, name in enumerate(sys.argv[1:]):
    embedder = open_embedder(name)
    if position < 2:
        embedder = Encoder(embedder.source, embedder.revision).opened
    assert embedder(["hello"]).any() and "torch" not in sys.modules
"""


@pytest.fixture(scope="module")
def compose(tmp_path_factory):
    with compose_stack(tmp_path_factory.mktemp("compose")) as compose:
        yield compose
    podman("volume", "rm", "--force", f"{PROJECT}-pods")


@pytest.fixture(scope="module")
def job(compose):
    """The result of a Job whose first pod is killed in the midst of its trials."""
    first_trial = "/workspace/searches/job/trials/0001.json"
    with Pod("job", "job", SETTINGS) as pod:
        before = until(lambda: podman("exec", pod.id, "cat", first_trial, check=False))
        podman("kill", pod.id)
    with Pod("job", "job", SETTINGS) as pod:
        result = pod.result()
    volume = f"--volume={PROJECT}-pods:/workspace"
    assert podman("run", "--rm", "--network=none", volume, IMAGE, "cat", first_trial) == before
    return result


def test_the_image_is_small_and_opens_every_presets_embedder_with_no_network():
    assert int(podman("image", "inspect", "--format={{.Size}}", IMAGE)) <= 6e9
    tuned = defaults.DEFAULT_EMBEDDER, defaults.MULTILINGUAL_EMBEDDER
    others = defaults.LARGE_EMBEDDER, defaults.LARGE_MULTILINGUAL_EMBEDDER
    podman("run", "--rm", "--network=none", IMAGE, "python", "-c", OPEN_EMBEDDERS, *tuned, *others)


def test_a_search_runs_on_the_cluster_of_the_compose_file(compose):
    launch = "oos-search launch /app/examples/bike_share.csv --workspace /workspace --json"
    flags = "--cluster http://127.0.0.1:8265 --preset fast"
    result = json.loads(compose("exec", "-T", "head", *launch.split(), *flags.split()))
    assert result["model"]["promoted"] and not result["trials"]["failed"]


def test_a_killed_pod_resumes_and_promotes(job):
    assert job["model"]["promoted"] and job["trials"]["completed"] == 11


def test_the_endpoint_logs_traffic_and_a_night_of_the_loop_reviews_it(job):
    traffic = pd.read_csv(ROOT / "examples/bike_share_traffic.csv").text.tolist()
    with Pod("serve", "serve", SETTINGS) as pod:
        pod.wait_for_probes()
        assert pod.labels(TEXTS + traffic)[:2] == LABELS
        podman("stop", pod.id)
    with Pod("cronjob", "night", SETTINGS) as pod:
        assert pod.result()["state"] == "finished"
        assert "s3://mlflow/traffic/queues/night" in pod.logs()


def test_the_light_image_serves_an_export(job):
    export = f"oos-search export {job['model']['path']} /workspace/export --workspace=/workspace"
    podman(
        "run",
        "--rm",
        "--network=none",
        f"--volume={PROJECT}-pods:/workspace",
        IMAGE,
        *export.split(),
    )
    volume = podman("volume", "inspect", "--format={{.Mountpoint}}", f"{PROJECT}-pods").strip()
    light, model = "localhost/oos-serve-light:test", f"--build-context=model={volume}/export"
    podman(
        "build",
        "--network=host",
        "-f",
        "deploy/light.Dockerfile",
        "-t",
        light,
        model,
        ".",
        cwd=ROOT,
    )
    with Pod("serve-light", "light", SETTINGS, light) as pod:
        pod.wait_for_probes()
        assert pod.labels(TEXTS) == LABELS

"""The files in deploy/, as far as they can be checked with no container."""

import copy
import gzip
import json
import secrets
import shutil
import socket
import subprocess
import time
import tomllib
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.manifests import KUBERNETES, nightly_command, read, search_commands
from tests.samples import ROOT

DEFINITION = ROOT.parent / "shared/reference/ray.io_rayjobs.yaml.gz"
FOLDERS = sorted(
    path.parent.name
    for path in KUBERNETES.glob("*/kustomization.yaml")
    if read(path)["kind"] == "Kustomization"
)
DRY_RUN = ("apply", "--dry-run=server", "--validate=strict", "--filename=-")


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"Not on PATH: {', '.join(missing)}. See deploy/README.md.")


@cache
def rendered(folder):
    need("kubectl")
    text = subprocess.check_output(["kubectl", "kustomize", KUBERNETES / folder], text=True)
    return list(yaml.safe_load_all(text))


def pod_templates(node):
    if isinstance(node, dict) and "containers" in node.get("spec", {}):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from pod_templates(child)


def as_pod(template):
    return template | {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "template"}}


def free_ports(count):
    with ExitStack() as stack:
        servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
        return [stack.enter_context(server).getsockname()[1] for server in servers]


@contextmanager
def running(log, *command):
    with log.open("a") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def api_server(folder):
    """Starts one that knows RayJobs, and gives a function that runs kubectl against it."""
    etcd, peers, api = free_ports(3)
    token, log = secrets.token_hex(), folder / "servers.log"
    (folder / "tokens.csv").write_text(f"{token},tester,tester,system:masters\n")
    (folder / "kubeconfig").touch()
    (folder / "key.pem").write_bytes(
        ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
    )

    def kubectl(*arguments, stdin=None, check=True):
        command = [
            "kubectl",
            f"--kubeconfig={folder}/kubeconfig",
            f"--cache-dir={folder}/cache",
            f"--server=https://127.0.0.1:{api}",
            f"--certificate-authority={folder}/apiserver.crt",
            f"--token={token}",
            *arguments,
        ]
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=180)
        assert not (check and result.returncode), result.stderr
        return result

    with (
        running(
            log,
            "etcd",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls=http://127.0.0.1:{etcd}",
            f"--advertise-client-urls=http://127.0.0.1:{etcd}",
            f"--listen-peer-urls=http://127.0.0.1:{peers}",
        ),
        running(
            log,
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{etcd}",
            f"--secure-port={api}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            # The reconciler refuses a loopback address.
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            f"--cert-dir={folder}",
            f"--token-auth-file={folder}/tokens.csv",
            "--service-account-issuer=tests",
            f"--service-account-key-file={folder}/key.pem",
            f"--service-account-signing-key-file={folder}/key.pem",
        ) as server,
    ):

        def wait_for(path):
            deadline = time.monotonic() + 180
            while kubectl("get", f"--raw={path}", check=False).returncode:
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)

        wait_for("/readyz")
        wait_for("/api/v1/namespaces/default")
        # The definition is too large for `apply`.
        kubectl("create", "--filename=-", stdin=gzip.decompress(DEFINITION.read_bytes()).decode())
        wait_for("/apis/ray.io/v1/rayjobs")
        wait_for("/apis/ray.io/v1")
        yield kubectl


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    need("etcd", "kube-apiserver", "kubectl")
    if not DEFINITION.exists():
        pytest.skip(f"KubeRay's definition is not at {DEFINITION}.")
    if others := [name for _, name in socket.if_nameindex() if name != "lo"]:
        pytest.skip(f"The API server runs only where loopback is alone, and here is {others[0]}.")
    with api_server(tmp_path_factory.mktemp("kubernetes")) as kubectl:
        # A pod needs one, and no controller runs here to make it.
        kubectl("create", "serviceaccount", "default")
        kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
        yield kubectl


@pytest.mark.slow
@pytest.mark.parametrize("folder", FOLDERS)
def test_the_api_server_accepts_every_manifest_and_its_pods(kubectl, folder):
    for manifest in rendered(folder):
        pods = [as_pod(template) for template in pod_templates(manifest)]
        assert pods or manifest["kind"] in ("ConfigMap", "PersistentVolumeClaim", "Service")
        for document in (manifest, *pods):
            assert "Warning" not in kubectl(*DRY_RUN, stdin=json.dumps(document)).stderr


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["job", "rayjob"])
def test_a_misspelt_field_is_refused(kubectl, folder):
    misspelt = json.dumps(rendered(folder)[0]).replace('"volumeMounts"', '"volumeMount"')
    result = kubectl(*DRY_RUN, stdin=misspelt, check=False)
    assert result.returncode
    assert "unknown field" in result.stderr and "volumeMount" in result.stderr


@pytest.mark.slow
def test_a_pod_that_may_be_root_is_refused(kubectl):
    (template,) = pod_templates(rendered("job"))
    pod = json.dumps(as_pod(template)).replace('"runAsNonRoot": true', '"runAsNonRoot": false')
    assert "violates PodSecurity" in kubectl(*DRY_RUN, stdin=pod, check=False).stderr


def test_the_cronjob_runs_the_loop_in_the_jobs_pod():
    (job,), (cronjob,) = rendered("job"), rendered("cronjob")
    expected = copy.deepcopy(job["spec"])
    expected["template"]["spec"]["containers"][0]["args"] = nightly_command()
    assert cronjob["spec"]["jobTemplate"]["spec"] == expected


def test_every_container_takes_the_one_image():
    (image,) = read("image/kustomization.yaml")["images"]
    templates = pod_templates([rendered(folder) for folder in FOLDERS if folder != "serve-light"])
    images = {container["image"] for pod in templates for container in pod["spec"]["containers"]}
    assert images == {f"{image['newName']}:{image['newTag']}"}


def test_all_kinds_make_one_command_from_the_config_map():
    settings = read("common/settings.yaml")["data"]
    commands = search_commands(settings | {"OOS_ID": "night-1", "OOS_DATA": "my $data.csv"})
    assert commands["Job"] == commands["RayJob"]
    assert commands["Job"][:3] == ["oos-search", "launch", "my $data.csv"]


def test_the_rayjobs_workers_get_the_heads_settings():
    head, *workers = pod_templates(read("rayjob/rayjob.yaml")["spec"]["rayClusterSpec"])
    settings = [pod["spec"]["containers"][0]["envFrom"] for pod in (head, *workers)]
    assert workers and all(each == settings[0] for each in settings)


def test_the_rayjob_names_the_ray_of_the_image():
    version = read("rayjob/rayjob.yaml")["spec"]["rayClusterSpec"]["rayVersion"]
    assert f"ray=={version}" in (ROOT / "constraints.txt").read_text().splitlines()


def test_compose_needs_each_secret_and_publishes_only_on_loopback():
    need("docker-compose")
    file = ROOT / "deploy" / "compose.yaml"
    command = [shutil.which("docker-compose"), f"--file={file}", "--env-file=/dev/null", "config"]
    names = {
        "MLFLOW_ADMIN_PASSWORD",
        "MLFLOW_SECRET_KEY",
        "POSTGRES_PASSWORD",
        "RAY_AUTH_TOKEN",
        "S3_SECRET_KEY",
    }
    services = yaml.safe_load(subprocess.check_output(command, env=dict.fromkeys(names, "x")))
    ports = [port for service in services["services"].values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    for name in names:
        without = dict.fromkeys(names - {name}, "x")
        result = subprocess.run(command, env=without, capture_output=True, text=True)
        assert result.returncode and name in result.stderr


def test_the_s3_extra_has_the_clients_of_both_data_and_artifacts():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    names = {line.partition(">")[0] for line in project["optional-dependencies"]["s3"]}
    assert {"s3fs", "boto3"} <= names

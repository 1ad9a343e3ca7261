"""Runs the compose file and the manifests' pods on Podman, on a network that has no way out."""

import json
import os
import re
import secrets
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml

from oos_trainers.core.background import repeating
from tests.samples import ROOT

PROJECT = f"oos-test-{secrets.token_hex(3)}"
NETWORK = f"{PROJECT}_default"
IMAGE = "docker.io/library/oos-search:0.1.0"
SECRET = secrets.token_hex(16)
SECRETS = [
    "RAY_AUTH_TOKEN",
    "MLFLOW_ADMIN_PASSWORD",
    "MLFLOW_SECRET_KEY",
    "POSTGRES_PASSWORD",
    "S3_SECRET_KEY",
]
REQUEST = """
import sys, urllib.request as web
url, token, *body = sys.argv[1:]
headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
print(web.urlopen(web.Request(url, *map(str.encode, body), headers=headers)).read().decode())
"""


def run(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not (check and done.returncode), done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def podman(*words, **options):
    return run("podman", *words, **options)


def until(is_done, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := is_done()):
        assert time.monotonic() < deadline, "It took too long."
        time.sleep(0.5)
    return found


@contextmanager
def compose_stack(folder):
    """Gives a function that runs `docker-compose` on the stack, which is up."""
    socket, isolated = folder / "podman.sock", folder / "isolated.yaml"
    isolated.write_text("networks: {default: {internal: true}}")
    environment = os.environ | dict.fromkeys(SECRETS, SECRET) | {"DOCKER_HOST": f"unix://{socket}"}
    files = f"--file={ROOT / 'deploy/compose.yaml'}", f"--file={isolated}"

    def compose(*words):
        return run("docker-compose", f"--project-name={PROJECT}", *files, *words, env=environment)

    def check_health():
        """Without systemd, Podman runs no health check by itself."""
        for name in podman(
            "ps", "-q", f"--filter=name={PROJECT}", "--filter=health=starting"
        ).split():
            podman("healthcheck", "run", name, check=False)

    with ExitStack() as stack:
        command = ["podman", "system", "service", "--time=0", f"unix://{socket}"]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        until(socket.exists)
        stack.callback(compose, "down", "--volumes", "--timeout=1")
        with repeating(check_health, seconds=3):
            compose("up", "--detach")
        yield compose


class Pod:
    """The pod of one folder of manifests. This does the kubelet's part where Podman does not."""

    def __init__(self, folder, name, settings, image=IMAGE):
        rendered = run("kubectl", "kustomize", ROOT / "deploy/kubernetes" / folder)
        spec = next(d for d in yaml.safe_load_all(rendered) if d["kind"] != "Service")["spec"]
        self._spec = spec.get("jobTemplate", {"spec": spec})["spec"]["template"]["spec"]
        [self.container] = self._spec["containers"]
        self._job, self._name, self._settings = name, f"{PROJECT}-{name}", settings
        self.id = f"{self._name}-{self.container['name']}"

        # Podman does not expand $(NAME), and its probes need curl.
        values = settings | {"OOS_ID": name, "OOS_WORKERS": "2"}
        arguments = self.container["args"]
        arguments[:] = (re.sub(r"\$\((\w+)\)", lambda it: values[it[1]], a) for a in arguments)
        kinds = [kind for kind in self.container if kind.endswith("Probe")]
        self._probes = [self.container.pop(kind)["httpGet"] for kind in kinds]
        self.container["image"] = image
        limits = self.container["resources"]["limits"]
        limits["cpu"] = min(limits.get("cpu", 2), 2)
        self._scratch = ExitStack()
        for volume in self._spec["volumes"]:
            if claim := volume.get("persistentVolumeClaim"):
                claim["claimName"] = f"{PROJECT}-pods"
            else:  # Only root could write to Podman's emptyDir.
                place = "/dev/shm" if volume.pop("emptyDir") else None
                path = self._scratch.enter_context(tempfile.TemporaryDirectory(dir=place))
                Path(path).chmod(0o1777)
                volume["hostPath"] = {"path": path, "type": "Directory"}

    def __enter__(self):
        labels = {"batch.kubernetes.io/job-name": self._job}
        pod = {
            "kind": "Pod",
            "metadata": {"name": self._name, "labels": labels},
            "spec": self._spec,
        }
        maps = {"oos-search": self._settings}
        # Podman would keep a Secret for good, so the Secrets' values join the settings.
        self.container["envFrom"] = [{"configMapRef": {"name": name}} for name in maps]
        self.container["env"] = [
            each
            for each in self.container["env"]
            if "secretKeyRef" not in each.get("valueFrom", {})
        ]
        documents = [{"kind": "ConfigMap", "metadata": {"name": n}, "data": maps[n]} for n in maps]
        text = yaml.safe_dump_all({"apiVersion": "v1"} | each for each in [*documents, pod])
        podman("kube", "play", "--quiet", f"--network={NETWORK}", "-", input=text)
        return self

    def __exit__(self, *_):
        print(self.logs()[-2000:])
        podman("pod", "rm", "--force", "--time=0", self._name)
        self._scratch.close()

    def logs(self):
        return subprocess.getoutput(f"podman logs {self.id}")

    def result(self):
        assert podman("wait", self.id).strip() == "0"
        return json.loads(podman("logs", self.id))

    def request(self, path, *body, check=True):
        url = f"http://127.0.0.1:{self.container['ports'][0]['containerPort']}{path}"
        return podman("exec", self.id, "python", "-c", REQUEST, url, SECRET, *body, check=check)

    def wait_for_probes(self):
        assert self._probes
        for probe in self._probes:
            until(lambda probe=probe: self.request(probe["path"], check=False), seconds=120)

    def labels(self, texts):
        reply = json.loads(self.request("/predict", json.dumps({"texts": texts})))
        return [each["label"] for each in reply["predictions"]]

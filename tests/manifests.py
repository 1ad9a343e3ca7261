"""The command lines that the Kubernetes manifests hold."""

import re
import subprocess

import yaml

from tests.samples import EXAMPLE, ROOT

KUBERNETES = ROOT / "deploy" / "kubernetes"


def search_commands(environment: dict[str, str]) -> dict[str, list[str]]:
    """Each kind's argv, with its variables taken from `environment`. A missing one raises."""
    (container,) = read("job/job.yaml")["spec"]["template"]["spec"]["containers"]
    job = [
        re.sub(r"\$\((\w+)\)", lambda variable: environment[variable[1]], argument)
        for argument in container["args"]
    ]
    entrypoint = read("rayjob/rayjob.yaml")["spec"]["entrypoint"]
    return {"Job": job, "RayJob": _shell_words(entrypoint, environment)}


def nightly_command() -> list[str]:
    [patch] = read("cronjob/loop.yaml")
    return patch["value"]


def pod_environment(name, workspace, config, folder):
    """The manifests' own settings, with paths of this machine and a config file's text."""
    (folder / "config.yaml").write_text(config)
    return read("common/settings.yaml")["data"] | {
        "OOS_DATA": str(EXAMPLE),
        "OOS_NAME": name,
        "OOS_ID": name,
        "OOS_WORKSPACE": str(workspace),
        "OOS_CONFIG": str(folder / "config.yaml"),
        "OOS_WORKERS": "2",
    }


def read(path: str) -> dict:
    return yaml.safe_load((KUBERNETES / path).read_text())


def _shell_words(line: str, environment: dict[str, str]) -> list[str]:
    command = ["/bin/sh", "-uc", rf"printf '%s\0' {line}"]
    return subprocess.check_output(command, env=environment, text=True).split("\0")[:-1]

"""`oos-search launch` as a process of its own, with the Ray that it starts itself."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from huggingface_hub.constants import HF_HOME
from matplotlib import get_cachedir

from tests.processes import OOS_SEARCH, marked, started_by
from tests.samples import EXAMPLE


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.slow
@pytest.mark.parametrize("how", ["ctrl-c", "stop"])
def test_a_search_stays_on_the_machine_and_stops_leaving_nothing_behind(
    how, workspace, cli, tmp_path
):
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    tracer = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg", "-o", trace]
    search = [*OOS_SEARCH, "launch", EXAMPLE, "--workspace", workspace]
    with subprocess.Popen(
        [*tracer, *search, "--method", "max", "--trials", "500", "--json"],
        env=marked(
            tmp_path,
            HOME=str(home),
            HF_HOME=HF_HOME,
            HF_HUB_OFFLINE="0",
            XDG_CACHE_HOME=str(Path.home() / ".cache"),
            MPLCONFIGDIR=get_cachedir(),
        ),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores SIGINT, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any("2/500" in line for line in process.stderr)
        assert len(started_by(tmp_path)) > 4
        if how == "stop":  # Which sends it SIGTERM, as Kubernetes would.
            assert cli("stop", "latest", "--json")[0]["state"] == "stopped"
        else:
            psutil.Process(process.pid).children()[0].send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=120)

    assert (process.returncode, output) == (143 if how == "stop" else 130, "")
    assert "Traceback" not in errors
    assert not started_by(tmp_path)
    assert not [path for path in Path(home).rglob("*") if path.is_file()]
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', trace.read_text()))
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}

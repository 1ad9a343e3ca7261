"""`oos-search launch` as a process of its own, with the Ray that it starts itself."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from huggingface_hub.constants import HF_HOME

from tests.samples import EXAMPLE


def started_by(marker):
    def has_marker(process):
        try:
            return process.environ().get("STARTED_BY") == marker
        except psutil.Error:
            return False

    return [process for process in psutil.process_iter() if has_marker(process)]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_search_stays_on_the_machine_and_ctrl_c_leaves_nothing_behind(workspace, tmp_path):
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("RAY_", "HF_HUB_OFF"))}
    tracer = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg", "-o", trace]
    search = [sys.executable, "-m", "oos_search", "launch", EXAMPLE, "--workspace", workspace]
    with subprocess.Popen(
        [*tracer, *search, "--method", "max", "--trials", "500", "--json"],
        env=inherited | {"HOME": str(home), "HF_HOME": HF_HOME, "STARTED_BY": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores SIGINT, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any("2/500" in line for line in process.stderr)
        assert len(started_by(str(tmp_path))) > 4
        psutil.Process(process.pid).children()[0].send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=120)

    assert (process.returncode, output) == (130, "")
    assert "Traceback" not in errors
    assert not started_by(str(tmp_path))
    assert not [path for path in Path(home).rglob("*") if path.is_file()]
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', trace.read_text()))
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}

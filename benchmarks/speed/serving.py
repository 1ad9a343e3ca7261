"""An export on the light package, against a process that only embeds with sentence-transformers.

`LIGHT_PYTHON` names the Python of an environment made with `pip install './trainers[serve]'`.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import aiohttp
import numpy as np

from benchmarks.fitting import splits_of
from benchmarks.protocols import folds
from benchmarks.timing import python_named_by, run_command, run_launch
from oos_trainers.core.arrays import Floats
from oos_trainers.core.rows import texts_of
from oos_trainers.features.defaults import DEFAULT_EMBEDDER

OURS = "import oos_trainers as library; answer = library.load(sys.argv[1]).predict"
PLAIN = (
    "import sentence_transformers as library; "
    "answer = library.SentenceTransformer(sys.argv[1]).encode"
)
PROCESS = """
import json, statistics, sys, time
{opening}
answer(["where is my order"])
first, seconds = time.time(), []
for text in json.load(sys.stdin):
    start = time.perf_counter()
    answer([text])
    seconds.append(time.perf_counter() - start)
[peak] = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(json.dumps([first, statistics.median(seconds), int(peak)]))
"""
COSTS = ("first answer", "one text", "memory")
TIMED_TEXTS, PROCESSES = 200, 3
CLIENTS, SECONDS = 16, 8


def serving(data: Path, out: Path) -> dict[str, float]:
    """With the model that `--preset fast` finds for Curekart."""
    files, light = folds(data, "curekart", out)[0], python_named_by("LIGHT_PYTHON")
    texts = list(dict.fromkeys(texts_of(splits_of(files).test)))[:TIMED_TEXTS]
    with tempfile.TemporaryDirectory() as scratch:
        workspace, export = Path(scratch, "workspace"), Path(scratch, "export")
        run_launch(workspace, files, "--preset=fast", "--name=timed")
        run_command(workspace, "export", "timed", export)
        ratios = [
            _costs(light, OURS, export, texts)
            / _costs([sys.executable], PLAIN, DEFAULT_EMBEDDER, texts)
            for _ in range(PROCESSES)
        ]
        one, many = _served(light, export, texts)
    medians = zip(COSTS, np.median(ratios, axis=0), strict=True)
    return {f"{name} / sentence-transformers": ratio for name, ratio in medians} | {
        f"requests a second, {CLIENTS} clients / one": many / one
    }


def _costs(python: list[str], opening: str, model: str | Path, texts: list[str]) -> Floats:
    start, command = time.time(), [*python, "-c", PROCESS.format(opening=opening), model]
    printed = subprocess.check_output(command, input=json.dumps(texts).encode())
    first, one_text, peak = json.loads(printed)
    return np.array([first - start, one_text, peak])


def _served(python: list[str], export: Path, texts: list[str]) -> tuple[int, int]:
    """How many requests one client gets answered, and how many all the clients do."""
    command = [*python, "-m", "oos_trainers.serving", export, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            _warm_up, one, many = (asyncio.run(_replies(url, texts, n)) for n in (1, 1, CLIENTS))
            return one, many
        finally:
            server.terminate()


async def _replies(url: str, texts: list[str], clients: int) -> int:
    """Each client sends one text at a time, on a connection of its own."""
    deadline, supply = time.monotonic() + SECONDS, cycle(texts)

    async def client() -> int:
        count = 0
        async with aiohttp.ClientSession(raise_for_status=True) as session:
            while time.monotonic() < deadline:
                async with session.post(url, json={"texts": [next(supply)]}) as reply:
                    await reply.read()
                count += 1
        return count

    return sum(await asyncio.gather(*(client() for _ in range(clients))))

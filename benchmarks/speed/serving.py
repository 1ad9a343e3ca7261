"""An export and its server in the light environment, against those of the earlier release.

`LIGHT_PYTHON` names the Python of an environment made with `pip install './trainers[serve]'`.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import aiohttp
import numpy as np

import oos_search
from benchmarks.fitting import splits_of
from benchmarks.protocols import folds
from benchmarks.speed.release import RELEASE, release_environment
from oos_trainers.core.rows import texts_of

FIRST_ANSWER = """
import json, statistics, sys, time, oos_trainers
model = oos_trainers.load(sys.argv[1])
model.predict(["where is my order"])
first, seconds = time.time(), []
for text in (texts := json.load(sys.stdin))[:200]:
    start = time.perf_counter()
    model.predict([text])
    seconds.append(time.perf_counter() - start)
[peak] = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
labels = [prediction.label for prediction in model.predict(texts)]
print(json.dumps([first, statistics.median(seconds), int(peak), labels]))
"""
CLIENTS, SECONDS = 16, 8


def exported(files: dict[str, Path], folder: Path, environment: dict[str, str]) -> Path:
    command = [sys.executable, "-m", "oos_search"]
    launch = ["launch", files["data"], "--validation", files["validation"], "--name=timed"]
    for words in ([*launch, "--preset=fast"], ["export", "timed", folder / "export"]):
        run = [*command, *words, "--workspace", folder]
        subprocess.run(run, env=environment, check=True, capture_output=True)
    return folder / "export"


def in_process(
    python: str, export: Path, environment: dict[str, str], texts: list[str]
) -> tuple[dict[str, float], list[str | None]]:
    start, command = time.time(), [python, "-c", FIRST_ANSWER, export]
    printed = subprocess.check_output(command, input=json.dumps(texts).encode(), env=environment)
    first, one_text, peak, labels = json.loads(printed)
    return {"first answer": first - start, "one text": one_text, "memory": peak}, labels


async def under_load(url: str, texts: list[str]) -> dict[str, float]:
    async def client(size: int, seconds: float) -> list[float]:
        """The time of each reply of 200, on one connection."""
        deadline, times, supply = time.monotonic() + seconds, [], cycle(texts)
        async with aiohttp.ClientSession() as session:
            while (start := time.monotonic()) < deadline:
                async with session.post(url, json={"texts": list(islice(supply, size))}) as reply:
                    await reply.read()
                    times += [time.monotonic() - start] if reply.status == 200 else []
        return times

    await client(1, 1)
    singles = await asyncio.gather(*(client(1, SECONDS) for _ in range(CLIENTS)))
    beside, _ = await asyncio.gather(client(1, SECONDS), client(1000, SECONDS))
    return {
        "requests a second": sum(map(len, singles)) / SECONDS,
        "99th percentile beside batches": float(np.quantile(beside, 0.99)),
    }


def served(
    command: list[str | Path], environment: dict[str, str], texts: list[str]
) -> dict[str, float]:
    with subprocess.Popen(
        [*command, "--port=0"], env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            return asyncio.run(under_load(server.stdout.readline().split()[-1], texts))
        finally:
            server.terminate()


def serving(data: Path, out: Path) -> dict[str, float]:
    files, light = folds(data, "curekart", out)[0], os.environ["LIGHT_PYTHON"]
    splits, old_variables, variables = splits_of(files), release_environment(out), dict(os.environ)
    texts = list(dict.fromkeys(texts_of(splits.test + splits.validation + splits.train)))
    with tempfile.TemporaryDirectory() as scratch:
        old = exported(files, Path(scratch, "old"), old_variables)
        new = exported(files, Path(scratch, "new"), variables)
        full_labels = [
            p.label for p in oos_search.load("timed", workspace=new.parent).predict(texts)
        ]
        variables.pop("PYTHONPATH", None)
        theirs, _ = in_process(sys.executable, old, old_variables, texts)
        ours, labels = in_process(light, new, variables, texts)
        theirs |= served([sys.executable, "-m", "oos_search", "serve", old], old_variables, texts)
        ours |= served([light, "-m", "oos_trainers.serving", new], variables, texts)
    installed = (path for path in Path(light).parents[1].rglob("*") if not path.is_symlink())
    return {f"{name} / {RELEASE}": ours[name] / theirs[name] for name in ours} | {
        "labels that agree": float(np.mean(np.equal(labels, full_labels))),
        "MB installed": sum(path.stat().st_size for path in installed) / 1e6,
    }

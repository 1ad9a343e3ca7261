"""Results kept as they finish, so that a benchmark can be stopped and taken up again."""

import hashlib
import json
import os
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import click

data_argument = click.argument("data", type=click.Path(exists=True, path_type=Path))
out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="benchmarks/out",
    help="Holds the results so far, and the workspace.",
)


@cache
def running_commit() -> str:
    """The commit that is checked out, followed by a digest of any changes to its code."""
    checkout = Path(__file__).parents[1]

    def git(*arguments: str) -> bytes:
        return subprocess.check_output(["git", *arguments], cwd=checkout)

    commit, code = git("rev-parse", "--short", "HEAD").decode().strip(), ["--", "*.py"]
    untracked = git("ls-files", "-z", "--others", "--exclude-standard", *code).split(b"\0")
    changes = git("diff", "HEAD", *code) + b"".join(
        (checkout / os.fsdecode(name)).read_bytes() for name in untracked if name
    )
    return f"{commit}+{hashlib.sha256(changes).hexdigest()[:8]}" if changes else commit


def remembered(out: Path, key: dict[str, Any], measure: Callable[[], Any]) -> Any:
    """What `measure` gave for `key`, from this run or an earlier run of the same code."""
    path, commit = out / "ledger.jsonl", running_commit()
    out.mkdir(parents=True, exist_ok=True)
    path.touch()
    for entry in map(json.loads, path.read_text().splitlines()):
        if entry["key"] == key and entry.get("commit") == commit:
            return entry["result"]
    result = measure()
    with path.open("a") as file:
        print(json.dumps({"commit": commit, "key": key, "result": result}), file=file)
    return result

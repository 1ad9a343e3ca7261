"""Results kept as they finish, so that a benchmark can be stopped and taken up again."""

import json
from collections.abc import Callable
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


def remembered(out: Path, key: dict[str, Any], measure: Callable[[], Any]) -> Any:
    """What `measure` gave for `key`, from this run or an earlier one."""
    path = out / "ledger.jsonl"
    out.mkdir(parents=True, exist_ok=True)
    path.touch()
    for entry in map(json.loads, path.read_text().splitlines()):
        if entry["key"] == key:
            return entry["result"]
    result = measure()
    with path.open("a") as file:
        print(json.dumps({"key": key, "result": result}), file=file)
    return result

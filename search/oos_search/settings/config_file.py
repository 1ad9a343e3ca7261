"""Reads the `--config` file: settings in YAML, named like the flags."""

import os
from collections.abc import Mapping
from typing import Any

from oos_search.data.source import Source
from oos_trainers.errors import InputError


def with_config(options: Mapping[str, Any]) -> dict[str, Any]:
    """Merge the options with the `config` file that they name. The options take precedence."""
    given = {key: value for key, value in options.items() if value not in (None, ())}
    config = given.pop("config", None)
    return (_read_config(Source(os.fspath(config))) if config else {}) | given


def _read_config(source: Source) -> dict[str, Any]:
    document = source.yaml
    if not isinstance(document, dict):
        raise InputError(f"{source} holds no settings. Write a line for each, like `trials: 32`.")
    given = {key: value for key, value in document.items() if value not in ("", "~", "null")}
    return {key.lower().replace("-", "_"): value for key, value in given.items()}

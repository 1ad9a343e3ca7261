"""Redirects library output to a log file, so that the terminal shows only the search."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Final

LIBRARIES: Final = (
    "absl",
    "alembic",
    "gensim",
    "huggingface_hub",
    "mlflow",
    "optuna",
    "py.warnings",
    "ray",
    "sentence_transformers",
    "tensorflow",
    "transformers",
    "urllib3",
)


@contextmanager
def library_output_to(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        log = stack.enter_context(path.open("a", encoding="utf-8", buffering=1))
        stack.enter_context(redirect_stdout(log))
        stack.enter_context(redirect_stderr(log))
        stack.enter_context(warnings.catch_warnings())
        handler = logging.StreamHandler(log)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        for logger in map(logging.getLogger, ("oos_search", *LIBRARIES)):
            stack.callback(
                vars(logger).update, handlers=logger.handlers, propagate=logger.propagate
            )
            logger.handlers, logger.propagate = [handler], False
        yield

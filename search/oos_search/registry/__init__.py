"""Registered models: their versions, the champion, and the commands that act on them."""

import oos_search.tracking  # noqa: F401  (It configures MLflow before MLflow is imported.)

"""MLflow tracking: the store, a search's runs, and the UI."""

import os

# Set before MLflow is imported. MLflow's own retries block a call for four minutes, and can
# create a run twice, so `retrying` and `Runs` retry instead.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "60")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

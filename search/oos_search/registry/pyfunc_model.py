"""The code that MLflow stores with each registered model, and runs to load it."""

from dataclasses import asdict
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

import oos_trainers


class OosModel(PythonModel):
    """Takes a table with a `text` column, and gives a row for each text."""

    def load_context(self, context: PythonModelContext) -> None:
        self._model = oos_trainers.load(context.artifacts["model"])

    def predict(
        self,
        context: PythonModelContext,
        model_input: pd.DataFrame,
        params: dict[str, Any] | None = None,
    ) -> pd.DataFrame:
        predictions = self._model.predict(model_input["text"].tolist())
        # As objects, or pandas would turn a rejected text's label from None into NaN.
        return pd.DataFrame([asdict(prediction) for prediction in predictions], dtype=object)


set_model(OosModel())

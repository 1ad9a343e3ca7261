"""A saved model, wrapped as an MLflow pyfunc model."""

from importlib.metadata import version
from pathlib import Path
from typing import Final

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types.schema import Array, ColSpec, DataType, Object, Property, Schema

import oos_trainers
from oos_trainers.model.storage import requirements

SAVED_MODEL: Final = "artifacts/model"
"""The path, inside the package, of the folder that `oos_trainers.load` opens."""

REQUIREMENTS: Final = (
    "huggingface-hub",
    "icu4py",
    "lazy-loader",
    "mlflow",
    "numpy",
    "onnxruntime",
    "pandas",
    "pydantic",
    "safetensors",
    "scipy",
    "threadpoolctl",
    "tokenizers",
    "torch",
)

_RANKED = Object([Property("label", "string"), Property("score", "double")])
_REQUEST = Object(
    [
        Property("text", "string"),
        Property("label", "string"),
        Property("confidence", "double", False),
    ]
)
SIGNATURE: Final = ModelSignature(
    inputs=Schema([ColSpec("string", "text")]),
    outputs=Schema(
        [
            ColSpec("string", "text"),
            ColSpec("string", "label", required=False),
            ColSpec("boolean", "out_of_scope"),
            ColSpec("double", "oos_score"),
            ColSpec("double", "threshold"),
            ColSpec(Array(_RANKED), "ranking"),
            ColSpec("double", "confidence", required=False),
            ColSpec(Array(DataType.string), "shortlist", required=False),
            ColSpec(Array(_REQUEST), "requests"),
            ColSpec("string", "reason"),
            ColSpec("boolean", "sure"),
            ColSpec(Array(DataType.string), "unhandled"),
            ColSpec(Array(DataType.string), "labels"),
        ]
    ),
)


def package(saved_model: Path, folder: Path) -> None:
    """`oos_trainers` is bundled as code, so the package loads where oos-search is not installed."""
    needed = sorted({*REQUIREMENTS, *requirements(saved_model)})
    assert saved_model.name == Path(SAVED_MODEL).name, "MLflow keeps an artifact's own name."
    mlflow.pyfunc.save_model(
        str(folder),
        python_model=str(Path(__file__).with_name("pyfunc_model.py")),
        artifacts={"model": str(saved_model)},
        code_paths=[str(Path(oos_trainers.__file__).parent)],
        signature=SIGNATURE,
        # Drop the local version suffix, because PyPI has no version such as "2.13.0+cpu".
        pip_requirements=[f"{name}=={version(name).partition('+')[0]}" for name in needed],
    )

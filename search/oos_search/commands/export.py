"""Writes a model to a folder that the light package opens."""

from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from oos_trainers.core.origins import Use, may
from oos_trainers.features.onnx_embedder import OnnxEmbedder
from oos_trainers.metrics.scores import Metrics
from oos_trainers.model import storage
from oos_trainers.model.model import Model


class Exported(BaseModel):
    path: Path
    before: Metrics | None = None
    """With int8: the validation metrics with the original embedders."""
    after: Metrics | None = None
    warnings: list[str] = []


def export_model(model: Model, folder: Path, *, int8: bool, with_texts: bool) -> Exported:
    result = Exported(path=folder)
    if int8:
        from oos_trainers.features.onnx_conversion import quantised
        from oos_trainers.model_selection.refitting import with_embedders

        if model.fitted.decision.operating_point:
            result.warnings.append("With int8, the named error rate is only an estimate.")
        result.before = model.fitted.validation_metrics()
        model = with_embedders(model, quantised)
        result.after = model.fitted.validation_metrics()
    if not with_texts:
        model = replace(model, fitted=model.fitted.without_texts())
        speller = model.fitted.reader.speller
        if speller and not all(map(str.isascii, speller.vocabulary.words)):
            result.warnings.append("Without its texts, it restores only common words' accents.")
    storage.export(model, folder)
    if (rows := model.fitted.stored_rows) and may(Use.CARRY_OVER, rows.origins).any():
        folder.chmod(0o700)
        result.warnings.append("It holds users' texts, so only you can read it. See --no-texts.")
    is_converted = all(isinstance(embedder, OnnxEmbedder) for embedder in model.embedders)
    if not is_converted or not all(each.head.is_light for each in model.fitted.ensemble.members):
        result.warnings.append("This model cannot run on the light package. It needs oos-search.")
    return result

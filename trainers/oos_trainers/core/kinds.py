"""The module that defines each kind of stored component. Loading imports those that it needs."""

from typing import Final

MODULE_OF_KIND: Final = {
    "blended-ridge": "heads.blended_ridge",
    "candidate": "training.candidate",
    "centre-similarity": "heads.centre_similarity",
    "classifier": "model.classifier",
    "cnn": "heads.cnn",
    "distance-rule": "detectors.distance",
    "fitted": "model.fitted",
    "forest-voter": "detectors.forest_voter",
    "fused-scores": "detectors.fused",
    "identity": "heads.identity",
    "isolation-forest": "detectors.forest_voter",
    "kernel-ridge": "heads.kernel_ridge",
    "linear": "heads.linear",
    "max-rule": "detectors.max",
    "medoid-voter": "detectors.medoid_voter",
    "nearest-mean": "detectors.nearest_mean",
    "nearest-rows": "detectors.nearest_rows",
    "network": "heads.network",
    "open-ensemble": "detectors.open_ensemble",
    "openmax": "detectors.openmax",
    "scored": "metrics.scores",
    "softmax-rule": "detectors.softmax",
    "spelling": "features.ngrams",
    "tuned": "heads.tuned",
    "weibull": "detectors.weibull",
    "weibull-calibration": "detectors.weibull_calibration",
    "word-vectors": "features.word_vectors",
}

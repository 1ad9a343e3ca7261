"""Every method that a search can try. To add one, write its file and list it here."""

from pkgutil import resolve_name
from typing import Final

from oos_trainers.methods.base import Method

_CLASSES: Final = (
    "fusion.Fusion",
    "fine_tune.FineTune",
    "softmax.Softmax",
    "max.Max",
    "one_hot_distance.OneHotDistance",
    "random_encoding.RandomEncoding",
    "word_graph.WordGraph",
    "ces.ClassEncodingSearch",
    "kernel_ridge.KernelRidgeRegression",
    "cnn.StaticCnn",
    "openmax.OpenMaxMethod",
    "open_ensemble.OpenEnsembleMethod",
    "ncm.NearestClassMean",
    "knn.Knn",
    "mahalanobis.Mahalanobis",
    "svm.Svm",
    "cbs_svm.CbsSvm",
    "weibull_svm.WeibullSvm",
)

METHODS: Final[dict[str, type[Method]]] = {
    method.name: method
    for method in (resolve_name(f"{__package__}.{entry.replace('.', ':')}") for entry in _CLASSES)
}

"""Every method that a search can try. To add one, write its class and list it here."""

from pkgutil import resolve_name
from typing import Final

from oos_trainers.methods.base import Method

_CLASSES: Final = (
    "fusion.Fusion",
    "fine_tune.FineTune",
    "dense_encodings.Softmax",
    "dense_encodings.Max",
    "dense_encodings.OneHotDistance",
    "dense_encodings.RandomEncoding",
    "dense_encodings.WordGraph",
    "dense_encodings.ClassEncodingSearch",
    "closed_form.KernelRidgeRegression",
    "open_set.StaticCnn",
    "open_set.OpenMaxMethod",
    "open_set.OpenEnsembleMethod",
    "open_set.NearestClassMean",
    "closed_form.Knn",
    "closed_form.Mahalanobis",
    "open_set.Svm",
    "open_set.CbsSvm",
    "open_set.WeibullSvm",
)

METHODS: Final[dict[str, type[Method]]] = {
    method.name: method
    for method in (resolve_name(f"{__package__}.{entry.replace('.', ':')}") for entry in _CLASSES)
}

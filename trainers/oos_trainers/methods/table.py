"""Every method that a search can try. To add one, write its class and list it here."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Final

from oos_trainers.core.rows import Example, have_several_labels
from oos_trainers.errors import InputError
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


def check_can_learn(methods: Iterable[Method], examples: Iterable[Example]) -> None:
    unable = [method.name for method in methods if not method.suits_several_labels]
    if unable and have_several_labels(examples):
        able = ", ".join(name for name, kind in METHODS.items() if kind().suits_several_labels)
        raise InputError(
            f"{unable[0]} cannot learn rows with several labels. With their default settings, "
            f"these methods can: {able}."
        )

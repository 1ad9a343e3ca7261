"""Every method that a search can try. To add one, write its file and list it here."""

from typing import Final

from oos_trainers.methods.base import Method
from oos_trainers.methods.cbs_svm import CbsSvm
from oos_trainers.methods.ces import ClassEncodingSearch
from oos_trainers.methods.cnn import StaticCnn
from oos_trainers.methods.fine_tune import FineTune
from oos_trainers.methods.fusion import Fusion
from oos_trainers.methods.kernel_ridge import KernelRidgeRegression
from oos_trainers.methods.knn import Knn
from oos_trainers.methods.mahalanobis import Mahalanobis
from oos_trainers.methods.max import Max
from oos_trainers.methods.ncm import NearestClassMean
from oos_trainers.methods.one_hot_distance import OneHotDistance
from oos_trainers.methods.open_ensemble import OpenEnsembleMethod
from oos_trainers.methods.openmax import OpenMaxMethod
from oos_trainers.methods.random_encoding import RandomEncoding
from oos_trainers.methods.softmax import Softmax
from oos_trainers.methods.svm import Svm
from oos_trainers.methods.weibull_svm import WeibullSvm
from oos_trainers.methods.word_graph import WordGraph

METHODS: Final[dict[str, type[Method]]] = {
    method.name: method
    for method in (
        Fusion,
        FineTune,
        Softmax,
        Max,
        OneHotDistance,
        RandomEncoding,
        WordGraph,
        ClassEncodingSearch,
        KernelRidgeRegression,
        StaticCnn,
        OpenMaxMethod,
        OpenEnsembleMethod,
        NearestClassMean,
        Knn,
        Mahalanobis,
        Svm,
        CbsSvm,
        WeibullSvm,
    )
}

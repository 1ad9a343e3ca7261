from .errors import InputError
from .estimator import OpenSetClassifier
from .model.model import Model
from .model.prediction import Prediction
from .model.storage import load
from .teaching.second_opinion import SecondOpinion

__all__ = ["InputError", "Model", "OpenSetClassifier", "Prediction", "SecondOpinion", "load"]

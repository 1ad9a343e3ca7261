from .errors import InputError
from .model import Model, Prediction
from .storage import load

__all__ = ["InputError", "Model", "Prediction", "load"]

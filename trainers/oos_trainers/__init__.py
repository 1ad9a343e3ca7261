"""Open-set text classifiers. Fitting and loading one needs no Ray, Optuna or MLflow."""

import lazy_loader

# Lazy, so that reading a data file does not wait for torch. `__init__.pyi` lists the names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

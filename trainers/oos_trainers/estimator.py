"""The scikit-learn estimator. It fits one method in this process, with no Ray and no MLflow."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from operator import eq
from pathlib import Path
from statistics import mode
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from oos_trainers.calibration.goal import Goal
from oos_trainers.calibration.target_rate import TargetRate
from oos_trainers.core.labels import WRITTEN_OOS_LABEL, label_of, means_out_of_scope, names_in
from oos_trainers.core.rows import IN_SCOPE, Example, class_sets, classes_of
from oos_trainers.core.validation import check_same_length, checked_labels, checked_texts
from oos_trainers.errors import InputError, quoted
from oos_trainers.features.cache import CachedEmbedder
from oos_trainers.features.defaults import DEFAULT_EMBEDDER
from oos_trainers.features.embedding import open_embedder
from oos_trainers.methods.base import Method
from oos_trainers.methods.names import DEFAULT_METHOD
from oos_trainers.methods.table import METHODS, check_can_learn
from oos_trainers.metrics.objective import Objective
from oos_trainers.metrics.scores import Scores
from oos_trainers.model.model import Model, scores_of_texts, with_cache
from oos_trainers.model.storage import export
from oos_trainers.model_selection.final_fit import EnsemblePlan, FinalFit
from oos_trainers.model_selection.multilabel import MultilabelAnswers, as_lists, matrix_columns
from oos_trainers.model_selection.problems import equipped_for, make_problem
from oos_trainers.model_selection.splits import split, with_calibration_rows
from oos_trainers.model_selection.trial import run_trial


class OpenSetClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A text classifier that can answer "none of these".

    It splits off validation rows, trains one method, and sets the threshold, in the same way as
    a search does for its winner. It does not search: `oos_search.launch` does that.

    Parameters
    ----------
    method : str, default="fusion"
        The name of the method, as `oos-search launch --method` takes it.
    method_params : dict, optional
        Settings of the method, under the names that a trial's parameters have.
    embedder : str or list of str, default="sentence-transformers/all-MiniLM-L6-v2"
        A sentence-transformers name or folder. The vectors of several embedders are joined.
    embedder_prompt : str, optional
        What to put before each text, such as "query: ". The default is the embedder's own.
    objective : {"eer", "far"}, default="eer"
        Whether the threshold makes FAR and FRR equal, or holds FRR to 0.1.
    max_frr : float, optional
        The share of in-scope texts to reject at most. Some rows are set aside to calibrate it.
    max_far : float, optional
        The share of out-of-scope texts to accept at most. Give this or `max_frr`, not both.
    min_precision : float, optional
        The share of the labels that must be right. Those that are not sure enough are rejected.
    data_is_traffic : bool, default=False
        Whether the rows of `fit` are a fair sample of real messages, out-of-scope ones included.
    oos_label : str or int, default="oos"
        The label of out-of-scope rows in `fit`, and of rejected texts in `predict`. The default
        also stands for the other usual names, such as "OOS" and "out_of_scope". If the labels
        are numbers, a rejected text gets -1.
    cache_dir : str or path, optional
        A folder in which embeddings are kept, so that cross-validation embeds each text once.
    random_state : int, RandomState or None, default=0
        The seed of everything random.

    Attributes
    ----------
    model_ : Model
        The fitted model, as `load` would give it.
    classes_ : ndarray
        The labels that `predict` can give: those of the classes, and `oos_label_`. If `y` had
        several labels for a text, a rejected one gets none, and `oos_label_` is not among them.
    oos_label_ : str or int
        The label of a rejected text: `oos_label`, as the labels of `fit` spell it.

    Examples
    --------
    >>> import pandas as pd
    >>> from oos_trainers import OpenSetClassifier
    >>> rows = pd.read_csv("examples/bike_share.csv")
    >>> classifier = OpenSetClassifier(oos_label="oos").fit(rows.text, rows.label)
    >>> classifier.predict(["my bike will not unlock", "a recipe for lentil soup"]).tolist()
    ['unlock_problem', 'oos']
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        method_params: Mapping[str, Any] | None = None,
        embedder: str | Sequence[str] = DEFAULT_EMBEDDER,
        embedder_prompt: str | None = None,
        objective: str = "eer",
        max_frr: float | None = None,
        max_far: float | None = None,
        min_precision: float | None = None,
        data_is_traffic: bool = False,
        oos_label: str | int = "oos",
        cache_dir: str | os.PathLike[str] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.method = method
        self.method_params = method_params
        self.embedder = embedder
        self.embedder_prompt = embedder_prompt
        self.objective = objective
        self.max_frr = max_frr
        self.max_far = max_far
        self.min_precision = min_precision
        self.data_is_traffic = data_is_traffic
        self.oos_label = oos_label
        self.cache_dir = cache_dir
        self.random_state = random_state

    def fit(
        self,
        X: Iterable[str],
        y: Iterable[Any] | None = None,
        *,
        X_val: Iterable[str] | None = None,
        y_val: Iterable[Any] | None = None,
    ) -> Self:
        """Train the method and set its threshold.

        Parameters
        ----------
        X : list, array or Series of str
            The texts.
        y : list, array or Series, optional
            The label of each text. Out-of-scope rows are welcome, but not needed. With no labels,
            the model is a guard, whose one class is "in_scope". For several labels a text, give
            a list for each text, or an indicator matrix. A text with none is out of scope.
        X_val, y_val : list, array or Series, optional
            Validation rows. Without them, 15 % of the in-scope rows and all the out-of-scope rows
            are taken for validation.

        Returns
        -------
        OpenSetClassifier
            This estimator.
        """
        method, objective = self._checked_method(), self._checked_objective()
        target_rate, seed = TargetRate.of(self.max_frr, self.max_far), self._seed()
        goal = Goal(objective, target_rate, min_precision=self.min_precision)
        texts = checked_texts(X)
        labels = [IN_SCOPE] * len(texts) if y is None else checked_labels(as_lists(y))
        every = [each for label in labels for each in names_in(label)]
        oos_label = self._oos_label_among(every)
        if (X_val is None) != (y_val is None):
            raise InputError("Give both X_val and y_val, or neither.")
        validation = None
        if X_val is not None and y_val is not None:
            validation = self._examples(X_val, as_lists(y_val), oos_label)
        splits = split(
            self._examples(texts, labels, oos_label),
            validation,
            with_test=False,
            is_traffic=self.data_is_traffic,
        )
        check_can_learn([method], splits.rows)
        if unknown := sorted(set(classes_of(splits.validation)) - set(splits.classes)):
            message = (
                f"These labels of y_val are not in y, and count as out of scope: {quoted(unknown)}."
            )
            warnings.warn(message, stacklevel=2)
        if target_rate and not splits.has_live_estimate:
            splits = with_calibration_rows(splits, target_rate)

        names = [self.embedder] if isinstance(self.embedder, str | os.PathLike) else self.embedder
        embedders = tuple(
            open_embedder(os.fspath(name)).with_prompt(self.embedder_prompt) for name in names
        )
        if not embedders:
            raise InputError("embedder is empty. Name at least one.")

        # The last fit reads the validation texts again, so even one fit needs a cache.
        with TemporaryDirectory() as scratch:
            cached = [CachedEmbedder(each, Path(self.cache_dir or scratch)) for each in embedders]
            problem = make_problem(splits, cached, objective)
            problem = equipped_for([type(method)], problem, embedders[0])
            plan = EnsemblePlan.of([run_trial(method, problem, seed)], problem)
            fitted = FinalFit(problem, cached, splits, goal).fit(plan)
        if (point := fitted.decision.precision_point) and not point.is_held:
            warnings.warn(f"{point}.", stacklevel=2)
        self.model_ = Model(embedders, fitted)
        self.oos_label_ = oos_label
        classes = {label for label in every if str(label) in splits.classes}
        self._multilabel = None
        if any(isinstance(label, tuple) for label in labels):
            columns = matrix_columns(y)
            ordered = columns or sorted(classes, key=_numbers_first)
            self._multilabel = MultilabelAnswers.fit(fitted, ordered, is_matrix=bool(columns))
        else:
            ordered = sorted({oos_label, *classes}, key=_numbers_first)
        self.classes_ = _label_array(ordered)
        return self

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        """Label each text, or reject it.

        Parameters
        ----------
        X : list, array or Series of str
            The texts.

        Returns
        -------
        ndarray
            The label of each text, and `oos_label_` for a text that is rejected. If `y` had
            lists of labels, or was an indicator matrix, the answers have that form.
        """
        check_is_fitted(self)
        if self._multilabel:
            return self._multilabel.answers(self._scores(X))
        predictions = self._model().predict(X, top_k=1)
        as_given: dict[str | None, Any] = {str(label): label for label in self.classes_.tolist()}
        labels = [as_given.get(prediction.label, self.oos_label_) for prediction in predictions]
        return np.array(labels, self.classes_.dtype)

    def predict_proba(self, X: Iterable[str]) -> NDArray[np.float64]:
        """Give the chance of each label, being out of scope among them.

        Parameters
        ----------
        X : list, array or Series of str
            The texts.

        Returns
        -------
        ndarray
            Shaped (texts, labels), in the order of `classes_`. Each row sums to 1, and is largest
            for the label that `predict` gives. `cross_val_predict` numbers the labels, so give it
            numbered ones, and the out-of-scope number as `oos_label`. With several labels a text,
            each chance stands alone, and is above a half for the labels that `predict` gives.
        """
        scores, decision = self._scores(X), self.model_.fitted.decision
        if self._multilabel:
            return self._multilabel.chances(scores).astype(np.float64)
        assert decision.confidence, "Every model that is fitted today has one."
        chances = decision.confidence.probabilities(scores, scores.is_rejected(decision.threshold))
        return chances[:, self._columns()].astype(np.float64)

    def decision_function(self, X: Iterable[str]) -> NDArray[np.float64]:
        """Score each label, so that the one that `predict` gives scores highest.

        Parameters
        ----------
        X : list, array or Series of str
            The texts.

        Returns
        -------
        ndarray
            Shaped (texts, labels), in the order of `classes_`. A guard has two labels, and so gives
            one score for each text, which is above 0 for `classes_[1]`. With several labels a
            text, each of them scores above 0.
        """
        scores = self._scores(X)
        if self._multilabel:
            return self._multilabel.margins(scores).astype(np.float64)
        # A text at the threshold is accepted, so rejecting must score a little less there.
        rejecting = scores.class_scores.max(axis=1) + (
            scores.oos_score - self.model_.threshold - 1e-9
        )
        every = np.column_stack([scores.class_scores, rejecting])[:, self._columns()]
        return np.asarray(every[:, 1] - every[:, 0] if len(self.classes_) == 2 else every, float)

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """Measure the share of the texts whose answer is wholly right.

        Parameters
        ----------
        X : list, array or Series of str
            The texts.
        y : list, array or Series
            Their labels, in any form that `fit` takes.
        sample_weight : array, optional
            A weight for each text.

        Returns
        -------
        float
            The accuracy.
        """
        predicted = self.predict(texts := checked_texts(X))
        answers = (
            [self.classes_[row > 0] for row in predicted] if predicted.ndim == 2 else predicted
        )
        right, given = (
            self._examples(texts, each, self.oos_label_) for each in (as_lists(y), answers)
        )
        return float(np.average(list(map(eq, right, given)), weights=sample_weight))

    def oos_score(self, X: Iterable[str]) -> NDArray[np.float64]:
        """Score how far out of scope each text is.

        Parameters
        ----------
        X : list, array or Series of str
            The texts.

        Returns
        -------
        ndarray
            A score for each text. A text that scores above `model_.threshold` is rejected.
        """
        return self._scores(X).oos_score.astype(np.float64)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Save the model with its embedder, for `load`, `oos-search predict` and `serve`.

        Parameters
        ----------
        folder : str or path
            A folder that is empty, or does not exist yet.
        """
        check_is_fitted(self)
        export(self.model_, Path(folder))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _model(self) -> Model:
        check_is_fitted(self)
        return with_cache(self.model_, Path(self.cache_dir)) if self.cache_dir else self.model_

    def _scores(self, texts: Iterable[str]) -> Scores:
        return scores_of_texts(self._model(), checked_texts(texts))

    def _columns(self) -> list[int]:
        """The model's index of each of `classes_`. `OOS` indexes the last column."""
        names = [None if label == self.oos_label_ else str(label) for label in self.classes_]
        return list(class_sets(names, self.model_.classes)[:, 0].tolist())

    def _oos_label_among(self, labels: Sequence[Any]) -> Any:
        if self.oos_label != WRITTEN_OOS_LABEL:
            return self.oos_label
        if any(isinstance(label, str) for label in labels):
            spellings = (label for label in labels if means_out_of_scope(str(label), ()))
            return mode([*spellings, self.oos_label])
        if -1 not in labels:
            return -1
        message = "The label -1 is taken for a class. If it means out of scope, set oos_label=-1."
        warnings.warn(message, stacklevel=3)
        return min(labels) - 1

    def _examples(
        self, texts: Iterable[str], labels: Iterable[Any], oos_label: Any
    ) -> list[Example]:
        texts, labels = checked_texts(texts), checked_labels(labels)
        check_same_length(texts, labels)
        is_default = self.oos_label == WRITTEN_OOS_LABEL
        name_of = {
            label: str(label)
            for label in {each for label in labels for each in names_in(label)} - {oos_label}
            if not (is_default and means_out_of_scope(str(label), ()))
        }
        names = ((name_of[each] for each in names_in(label) if each in name_of) for label in labels)
        return list(map(Example, texts, map(label_of, names)))

    def _checked_method(self) -> Method:
        if self.method not in METHODS:
            raise InputError(
                f"There is no method {self.method!r}. Choose from: {', '.join(METHODS)}."
            )
        params, known = self.method_params or {}, [f.name for f in fields(METHODS[self.method])]
        if unknown := [name for name in params if name not in known]:
            raise InputError(
                f"method_params: {self.method} has no setting {unknown[0]!r}. "
                f"Choose from: {', '.join(known)}."
            )
        return METHODS[self.method](**params)

    def _checked_objective(self) -> Objective:
        if self.objective not in tuple(Objective):
            raise InputError(f"There is no objective {self.objective!r}. Choose 'eer' or 'far'.")
        return Objective(self.objective)

    def _seed(self) -> int:
        if isinstance(self.random_state, int):
            return self.random_state
        return int(check_random_state(self.random_state).randint(2**31 - 1))


def _label_array(labels: Sequence[Any]) -> NDArray[Any]:
    """Strings are kept as objects, because an array of strings cuts those that are too long."""
    return np.array(labels, object if any(isinstance(each, str) for each in labels) else None)


def _numbers_first(label: Any) -> tuple[bool, Any]:
    return isinstance(label, str), label

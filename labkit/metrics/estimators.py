"""Any fitting procedure as a scikit-learn estimator, so that all of it runs inside the folds."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from labkit.errors import LabkitError, require_choice, require_columns
from labkit.metrics import inputs
from labkit.metrics.classes import classify
from labkit.metrics.cross_validation import Procedure, as_procedure
from labkit.metrics.held_out import final_model, observed


def estimator(
    procedure: Procedure, kind: str | None = None, *, threshold: float = 0.5
) -> "Estimator":
    """Wrap a procedure so that ``cross_val_score`` and its relatives rerun it in every fold.

    ``procedure`` takes a training data frame and returns a fit or a selection result. Whatever
    it does on the way, such as resampling or selecting, never sees the held-out rows. Give
    scikit-learn a data frame as ``X``, with or without the response, and the response as ``y``.
    ``threshold`` turns a two-class model's probabilities into classes.

    With ``cv=5`` or the like, scikit-learn takes the folds in the order of the rows, and
    stratifies them only if ``kind`` is ``"classifier"``. ``lk.cross_validate`` shuffles them.

    >>> import labkit as lk
    >>> from sklearn.model_selection import cross_val_score
    >>> cars = lk.load("mtcars")
    >>> model = lk.estimator(lambda train: lk.lm("mpg ~ wt", train))
    >>> cross_val_score(model, cars, cars["mpg"], cv=4, scoring="neg_mean_absolute_error").shape
    (4,)
    """
    require_choice("kind", kind, (None, "classifier", "regressor"))
    return Estimator(as_procedure(procedure), kind, threshold)


class Estimator(BaseEstimator):
    """What ``estimator`` returns. Once it is fitted, ``model_`` is the procedure's result."""

    def __init__(self, procedure: Procedure, kind: str | None, threshold: float) -> None:
        self.procedure = procedure
        self.kind = kind
        self.threshold = threshold

    def fit(self, X: pd.DataFrame, y: Any = None) -> "Estimator":
        """Run the procedure on these rows, and check that it models ``y``."""
        require_columns(X)
        target = inputs.as_column(y, "y, the response,")
        inputs.complete_rows(y, X[[]])
        train, self.model_ = self._run(X, target)
        response, self.event_ = observed(self.model_, train, None)
        if response.dtype != "category":
            matches = np.allclose(response, inputs.as_numbers(target, "y"), rtol=1e-6, atol=0)
        elif self.kind == "regressor":
            raise LabkitError("This model predicts classes. Pass kind='classifier'.")
        else:
            # scikit-learn sorts the classes in its own way, and may have recoded them as 0, 1, ...
            pairs = sorted(set(zip(target.dropna(), response.dropna())))
            self.classes_ = np.array([label for label, _ in pairs])
            self.levels_ = [level for _, level in pairs]
            matches = len(pairs) == target.nunique() == response.nunique() and not target.hasnans
        if not matches:
            raise LabkitError(
                f"The model predicts {response.name}, but y holds something else, or has missing "
                "values. Pass as y the values of the formula's left side, and drop incomplete rows."
            )
        return self

    def _run(self, X: pd.DataFrame, y: pd.Series) -> tuple[pd.DataFrame, Any]:
        """The training frame, with the response put back if X lacks it, and the result."""
        name, train = y.name, X.copy()
        if name is None:  # cross_val_predict strips it. The column that is missed supplies it.
            try:
                return X, self.procedure(X.copy())
            except LabkitError as error:
                if (name := error.missing_column) is None:
                    raise
        if name not in train.columns:
            train[name] = y.array
        return train, self.procedure(train.copy())

    def _predict(self, X: pd.DataFrame) -> Any:
        check_is_fitted(self)
        predicted = final_model(self.model_).predict(X)
        if predicted.isna().any(axis=None):
            raise LabkitError("Some rows lack a predictor. Drop them: data.dropna(subset=[...]).")
        return predicted

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Each row's predicted class or value."""
        predicted = self._predict(X)
        if not hasattr(self, "classes_"):
            return predicted.to_numpy()
        pair = sorted(self.levels_, key=lambda level: level == self.event_)
        called = classify(predicted, self.threshold, levels=pair if predicted.ndim == 1 else None)
        return self.classes_[inputs.recode(called.array, self.levels_)]

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """(rows, classes) probabilities, in the order of ``classes_``."""
        p = self._predict(X)
        if not hasattr(self, "classes_"):
            raise LabkitError("This model predicts numbers, not classes. Use a regression score.")
        if p.ndim == 2:
            return p[self.levels_].to_numpy()
        return np.column_stack([p if level == self.event_ else 1 - p for level in self.levels_])

    def score(self, X: pd.DataFrame, y: Any) -> float:
        """Accuracy for a classifier and R² for a regressor, as in scikit-learn."""
        return (accuracy_score if hasattr(self, "classes_") else r2_score)(y, self.predict(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        fitted_kind = "classifier" if hasattr(self, "classes_") else "regressor"
        tags.estimator_type = fitted_kind if hasattr(self, "model_") else self.kind
        return tags

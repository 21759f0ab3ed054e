"""Any fitting procedure as a scikit-learn estimator, so that all of it runs inside the folds."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.validation import check_is_fitted

from labkit.data.bootstrapping import ignores_argument
from labkit.errors import LabkitError, require_choice, require_columns
from labkit.formula.syntax import read_expression
from labkit.metrics import inputs
from labkit.metrics.classes import classify
from labkit.metrics.comparison import final_model

Procedure = Callable[[pd.DataFrame], Any]
REGRESSION_WORDS = {"lm", "gaussian", "poisson", "quasipoisson", "gamma"}
REGRESSION_WORDS |= {"lasso", "cv_lasso", "hier_lasso", "cv_hier_lasso", "ramp", "best_subsets"}
CLASSIFICATION_WORDS = {"binomial", "quasibinomial", "firth", "multinomial", "ordinal"}


def estimator(
    procedure: Procedure, kind: str | None = None, *, threshold: float = 0.5
) -> "Estimator":
    """Wrap a procedure so that ``cross_val_score`` and its relatives rerun it in every fold.

    ``procedure`` takes a training data frame and returns a fit or a selection result. Whatever
    it does on the way, such as resampling or selecting, never sees the held-out rows. Give
    scikit-learn a data frame as ``X``, with or without the response, and the response as ``y``.
    ``threshold`` turns a two-class model's probabilities into classes. The procedure is first
    tried once on ``None``, and refused if that works, as it must then be using some other data.

    With ``cv=5`` or the like, scikit-learn stratifies the folds for a classifier only, and asks
    before anything is fitted. ``kind`` (``"classifier"`` or ``"regressor"``) answers it. By
    default the procedure is a classifier unless its code names only models for numbers, such as
    ``lm`` or a ``lasso`` with no family.

    >>> import labkit as lk
    >>> from sklearn.model_selection import cross_val_score
    >>> cars = lk.load("mtcars")
    >>> model = lk.estimator(lambda train: lk.lm("mpg ~ wt", train))
    >>> cross_val_score(model, cars, cars["mpg"], cv=4, scoring="neg_mean_absolute_error").shape
    (4,)
    """
    require_choice("kind", kind, (None, "classifier", "regressor"))
    if not callable(procedure):
        raise LabkitError(
            "Pass the procedure, not its result: lk.estimator(lambda train: lk.lm('y ~ x', train))."
        )
    if ignores_argument(procedure):
        raise LabkitError(
            "The procedure never uses its argument, so it would learn from the held-out rows. "
            "Fit to the rows that it is given: lambda train: lk.lm('y ~ x', train)."
        )
    return Estimator(procedure, kind or _likely_kind(procedure), threshold)


def _likely_kind(procedure: Procedure) -> str:
    """A guess from the names and strings in the procedure, as there is no data to run it on yet."""
    code = getattr(procedure, "__code__", None)
    words = {*code.co_names, *code.co_consts} if code else set()
    regresses = words & REGRESSION_WORDS and not words & CLASSIFICATION_WORDS
    return "regressor" if regresses else "classifier"


class Estimator(BaseEstimator):
    """What ``estimator`` returns. Once it is fitted, ``model_`` is the procedure's result."""

    def __init__(self, procedure: Procedure, kind: str, threshold: float) -> None:
        self.procedure = procedure
        self.kind = kind
        self.threshold = threshold

    def fit(self, X: pd.DataFrame, y: Any = None) -> "Estimator":
        """Run the procedure on these rows, and check that it models ``y``."""
        require_columns(X)
        if y is None:
            raise LabkitError("Pass the response too: cross_val_score(model, data, data['y']).")
        inputs.require_same_rows(X, y)
        target = inputs.as_column(y, "y").set_axis(X.index)
        if target.isna().any():
            raise LabkitError("y has missing values. Drop those rows before cross-validating.")
        train, self.model_ = self._run(X, target)
        model = final_model(self.model_)
        response = model.problem.observed(train)
        read = read_expression(str(response.name)).names
        if any(name not in X.columns and str(name) not in read for name in train.columns):
            raise LabkitError(
                f"{train.columns[-1]!r} is neither a column of X nor the model's response "
                f"({response.name}). Check its spelling, and pass the response column as y."
            )
        self.hidden_ = [name for name in train.columns if (str(name),) == read]

        if model.event is None and response.dtype != "category":
            self.kind_ = "regressor"
            matches = np.allclose(response, inputs.as_numbers(target, "y"), rtol=1e-6, atol=0)
        elif self.kind == "regressor":
            raise LabkitError(
                "This model predicts classes. Pass kind='classifier' to lk.estimator."
            )
        else:
            # scikit-learn sorts the classes in its own way, and may have recoded them as 0, 1, ...
            self.kind_ = "classifier"
            pairs = pd.DataFrame({"y": target.array, "level": response.array}).drop_duplicates()
            matches = pairs["y"].is_unique and pairs["level"].is_unique
            labels = np.array(pairs["y"].tolist())
            order = labels.argsort()
            self.classes_, self.levels_ = labels[order], pairs["level"].iloc[order].tolist()
        if not matches:
            raise LabkitError(
                f"The model predicts {response.name}, but y holds something else. Keep the "
                "response's columns in X, and pass as y the values of the formula's left side."
            )
        return self

    def _run(self, X: pd.DataFrame, y: pd.Series) -> tuple[pd.DataFrame, Any]:
        """The training frame, with the response put back if X lacks it, and the result."""
        name, train = y.name, X.copy(deep=False)
        if name is None:
            # cross_val_predict strips y of its name. The column that is missed supplies it.
            try:
                return X, self.procedure(train)
            except LabkitError as error:
                if error.missing_column is None:
                    raise
                name, train = error.missing_column, X.copy(deep=False)
        if name not in train.columns:
            train[name] = y.array
        return train, self.procedure(train.copy(deep=False))

    def _predict(self, X: pd.DataFrame) -> Any:
        check_is_fitted(self)
        require_columns(X)
        predicted = final_model(self.model_).predict(X.drop(columns=self.hidden_, errors="ignore"))
        if predicted.isna().to_numpy().any():
            raise LabkitError(
                "Some rows lack a predictor, so they cannot be scored. Drop them before "
                "cross-validating, with data.dropna(subset=[...])."
            )
        return predicted

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Each row's predicted class or value."""
        predicted = self._predict(X)
        if self.kind_ == "regressor":
            return predicted.to_numpy()
        return self.classes_[inputs.recode(classify(predicted, self.threshold).array, self.levels_)]

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """(rows, classes) probabilities, in the order of ``classes_``."""
        predicted = self._predict(X)
        if self.kind_ == "regressor":
            raise LabkitError("This model predicts numbers, not classes. Use a regression score.")
        if predicted.ndim == 2:
            return predicted[self.levels_].to_numpy()
        event, chance = final_model(self.model_).event, predicted.to_numpy()
        return np.column_stack([chance if level == event else 1 - chance for level in self.levels_])

    def score(self, X: pd.DataFrame, y: Any) -> float:
        """Accuracy for a classifier and R² for a regressor, as in scikit-learn."""
        predicted = self.predict(X)
        return (r2_score if self.kind_ == "regressor" else accuracy_score)(y, predicted)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = getattr(self, "kind_", self.kind)
        tags.target_tags.required = True
        if tags.estimator_type == "classifier":
            tags.classifier_tags = ClassifierTags()
        else:
            tags.regressor_tags = RegressorTags()
        return tags

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"lk.estimator({getattr(self.procedure, '__name__', '...')}, kind={self.kind!r})"

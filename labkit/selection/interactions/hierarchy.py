"""The hierarchical lasso, from a formula, and the choice of its penalty by cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.random import RStream
from labkit.display import Report, progress
from labkit.errors import LabkitError, warn
from labkit.models.problem import Problem
from labkit.selection.calls import user_call
from labkit.selection.interactions.hierarchy_path import largest_penalty, walk
from labkit.selection.interactions.main_effects import prepare_main_effects, redundant, standardise
from labkit.selection.interactions.products import linear_predictor, multiply
from labkit.selection.penalised.cross_validation import CrossValidation, validate
from labkit.selection.penalised.folds import assign_folds
from labkit.selection.penalised.lasso import read_lambdas
from labkit.selection.penalised.results import LassoFit, PenalisedPath

PENALTIES = 20
MAX_COLUMNS, MAX_CELLS, MAX_TERMS = 500, 20_000_000, 1_300


@user_call
def hier_lasso(
    formula: str,
    data: pd.DataFrame,
    family: str = "gaussian",
    hierarchy: str = "strong",
    lambdas: Any = None,
    *,
    event: Any = None,
) -> "HierPath":
    """Fit a lasso of main effects and their products (Bien, Taylor and Tibshirani 2013).

    The formula lists main effects. A product is only ever in the model with both its parents
    (``hierarchy="strong"``) or with at least one (``"weak"``). ``family`` is ``"gaussian"`` or
    ``"binomial"``, and ``event`` is as in ``glm``. ``lambdas`` is one penalty or several; by
    default there are 20, from the smallest that zeroes everything down to 1% of it. As in R's
    ``hierNet``, coefficients are those of the standardised predictors and their products.

    The result has ``table`` and ``coef`` for the whole path, and ``at(penalty)`` gives one model.

    >>> import labkit as lk
    >>> coef = lk.hier_lasso("y ~ .", lk.load("diabetes")).at(3000).coef
    >>> coef[coef != 0].round(1).to_dict()
    {'(Intercept)': 151.1, 'bmi': 23.7, 'map': 8.4, 'hdl': -5.2, 'ltg': 20.9, 'bmi:map': 2.5}
    """
    problem = prepare_main_effects(formula, data, family, hierarchy, event)
    return _fit_path(problem, hierarchy, read_lambdas(lambdas))


@user_call
def cv_hier_lasso(
    formula: str,
    data: pd.DataFrame,
    family: str = "gaussian",
    hierarchy: str = "strong",
    folds: Any = 10,
    seed: int | None = 1,
    *,
    measure: str | None = None,
    lambdas: Any = None,
    event: Any = None,
) -> CrossValidation:
    """Choose the hierarchical lasso's penalty by cross-validation, as R's ``hierNet.cv`` does.

    ``folds`` is a count, drawn as R draws them after ``set.seed(seed)``, or a label for each row,
    or the name of a column of labels. ``measure`` is any of ``cv_lasso``'s; by default it is
    ``"mse"``, or for a binomial model ``"class"``. The other arguments are ``hier_lasso``'s.

    The result has ``lambda_min``, ``lambda_1se``, ``table`` and ``path``. Its ``coef`` and
    ``predict`` use ``lambda_1se``, and ``best("min")`` is the model at ``lambda_min``.

    >>> import labkit as lk
    >>> cv = lk.cv_hier_lasso("y ~ .", lk.load("diabetes"))
    >>> round(cv.lambda_1se), cv.best().interactions.index.tolist()
    (2251, ['bmi:map', 'bmi:glu'])
    """
    problem = prepare_main_effects(formula, data, family, hierarchy, event)
    measure = measure or ("class" if problem.levels else "mse")
    x = problem.design.x
    labels = assign_folds(problem, folds, measure, RStream(seed), strata=np.zeros(len(x)))
    path = _fit_path(problem, hierarchy, read_lambdas(lambdas))

    @user_call
    def predict(rows: np.ndarray) -> np.ndarray:
        columns, centre, unit = standardise(x[~rows])
        held_out = ((x[rows] - centre) / unit).T
        models = _models(problem, columns, problem.y[~rows], hierarchy, path.lambdas)
        return np.array([linear_predictor(held_out, model) for _, model in models])

    return validate(path, labels, measure, predict, equal_folds=True)


def _models(
    problem: Problem, x: np.ndarray, y: np.ndarray, hierarchy: str, lambdas: np.ndarray | None
) -> Iterator[tuple[float, np.ndarray]]:
    """Each penalty with its model, for these rows of the standardised columns."""
    x[redundant(x)] = 0
    term, strong = problem.design.assign, hierarchy == "strong"
    allowed = (term[:, None] > 0) & (term[:, None] < term)  # none within a factor or a spline
    if lambdas is None:
        lambdas = largest_penalty(x, y, allowed, strong) * np.geomspace(1, 0.01, PENALTIES)
    return zip(lambdas, walk(x, y, problem.family, allowed, strong, lambdas))


def _fit_path(problem: Problem, hierarchy: str, lambdas: np.ndarray | None) -> "HierPath":
    n, p = len(problem.y), sum(problem.design.widths)
    if p - 1 > MAX_COLUMNS or n * p > MAX_CELLS:
        raise LabkitError(
            f"The hierarchical lasso takes at most {MAX_COLUMNS} columns and {MAX_CELLS:,} values, "
            f"and this is {n:,} rows of {p - 1:,} columns. Use fewer of either, or lk.ramp."
        )
    x, centre, unit = standardise(problem.design.x)
    found = {}
    for penalty, model in progress(_models(problem, x, problem.y, hierarchy, lambdas), "Penalties"):
        found[penalty] = model
        if lambdas is None and np.count_nonzero(model) > MAX_TERMS and len(found) < PENALTIES:
            warn(f"The path stops at lambda = {penalty:.4g}, where it passes {MAX_TERMS:,} terms.")
            break
    models = np.array(list(found.values()))
    listed = models.any(axis=0) | (np.arange(p) == 0)[:, None]  # with every main effect
    products = Products(hierarchy, np.argwhere(listed), centre, unit)
    method = f"Lasso with {hierarchy} hierarchy"
    return HierPath(problem, method, np.array(list(found)), models[:, listed], products)


@dataclass(frozen=True, eq=False)
class Products:
    """A path's terms: every main effect, and each product that enters anywhere on it."""

    hierarchy: str
    pairs: np.ndarray  # (m, 2) the design's columns that each term multiplies; column 0 is ones
    centre: np.ndarray  # (p,) how the design's columns were standardised
    unit: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class HierFit(LassoFit):
    """The model at one ``penalty``. ``coef`` is on the scale of the standardised predictors."""

    products: Products

    @property
    def hierarchy(self) -> str:
        return self.products.hierarchy

    @property
    def caption(self) -> str:
        return "for the standardised predictors:"

    @property
    def interactions(self) -> pd.Series:
        """The coefficients of the products that are in the model."""
        return self.coef[(self.products.pairs[:, 0] > 0) & (self.coef != 0)]

    @property
    def matrix(self) -> pd.DataFrame:
        """A symmetric table with the main effects on its diagonal and the products off it."""
        names = self.problem.design.names
        grid = np.zeros((len(names),) * 2)
        left, right = self.products.pairs.T
        left = np.where(left, left, right)
        grid[left, right] = grid[right, left] = self.coef
        return pd.DataFrame(grid[1:, 1:], names[1:], names[1:])

    def link(self, new: pd.DataFrame) -> np.ndarray:
        kept = self.coef.to_numpy() != 0  # a gap in a column that was left out does no harm
        x = (self.problem.design.matrix(new)[0] - self.products.centre) / self.products.unit
        return self.coef.to_numpy()[kept] @ multiply(x.T, self.products.pairs[kept])


@dataclass(frozen=True, repr=False, eq=False)
class HierPath(PenalisedPath):
    """The models along a path of penalties, largest first."""

    products: Products

    @property
    def terms(self) -> pd.Index:
        names, pairs = self.problem.design.names, self.products.pairs.tolist()
        return pd.Index(
            [f"{names[j]}:{names[k]}" if j else names[k] for j, k in pairs], name="term"
        )

    @property
    def table(self) -> pd.DataFrame:
        """A row per penalty: ``lambda``, ``nonzero``, ``main_effects`` and ``interactions``."""
        count = np.count_nonzero(self.estimates[:, self.products.pairs[:, 0] > 0], axis=1)
        table = pd.DataFrame({"lambda": self.lambdas, "nonzero": self.nonzero})
        return table.assign(main_effects=self.nonzero - count, interactions=count)

    def _refit(self, penalty: float) -> "HierPath":
        return _fit_path(self.problem, self.products.hierarchy, read_lambdas(penalty))

    def _model(self, penalty: float, coef: pd.Series) -> HierFit:
        return HierFit(self.problem, self.method, penalty, coef, self.products)

    def summary(self) -> Report:
        return Report(self.heading, self.table)

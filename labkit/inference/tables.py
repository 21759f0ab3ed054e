"""broom's three verbs: a row per coefficient, a figure per model, and a row per observation."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from labkit.display import number
from labkit.errors import LabkitError, require_choice
from labkit.inference.profile import profile_intervals
from labkit.inference.uncertainty import covariance, wald_columns
from labkit.models.families import Array
from labkit.models.fit import Fit, require_fit
from labkit.models.solver import leverage


def tidy(
    fit: Fit,
    conf_int: bool = False,
    exponentiate: bool = False,
    cluster: Any = None,
    *,
    robust: bool | str = False,
    level: float = 0.95,
    method: str = "profile",
    standardize: bool = False,
) -> pd.DataFrame:
    """A row per coefficient: ``estimate``, ``std_error``, ``statistic`` and ``p_value``.

    ``conf_int`` adds ``conf_low`` and ``conf_high``: by profile likelihood for a ``glm`` or
    ``firth`` fit, unless ``method="wald"``. ``exponentiate`` turns the estimate and its interval
    into odds or rate ratios. ``robust`` (True for HC3, or ``"HC0"`` to ``"HC3"``) and ``cluster``
    (a column's name, or a label per row) give sandwich errors, with Wald intervals.
    ``standardize`` gives each slope per standard deviation of its column and, in a linear model,
    in standard deviations of the response.

    >>> import labkit as lk
    >>> lk.tidy(lk.lm("mpg ~ wt", lk.load("mtcars")), conf_int=True).round(2)
                 estimate  std_error  statistic  p_value  conf_low  conf_high
    term
    (Intercept)     37.29       1.88      19.86      0.0     33.45      41.12
    wt              -5.34       0.56      -9.56      0.0     -6.49      -4.20
    """
    require_fit(fit)
    if conf_int not in (True, False) or exponentiate not in (True, False):
        raise LabkitError("conf_int and exponentiate are True or False. For 90%, add level=0.9.")
    require_choice("method", method, ("profile", "wald"))
    coef, problem = fit.coef, fit.problem
    matrix, df = covariance(fit, robust, cluster)
    sandwich = robust or cluster is not None
    std_error = np.full(len(coef), np.nan)
    std_error[fit.solution.kept] = np.sqrt(np.maximum(matrix.diagonal(), 0))
    std_error[np.isinf(coef.to_numpy())] = np.nan
    columns = wald_columns(coef.to_numpy(), std_error, df, level)

    if method == "profile" and problem.method == "firth":
        from labkit.models.firth import penalised_tests

        columns |= penalised_tests(fit, level if conf_int else None)
    elif conf_int and method == "profile" and problem.method == "glm" and not sandwich:
        columns["conf_low"], columns["conf_high"] = profile_intervals(fit, level)
    if not conf_int:
        del columns["conf_low"], columns["conf_high"]

    sized = [name for name in ("estimate", "conf_low", "conf_high") if name in columns]
    if standardize:
        units = _standard_units(fit)
        columns |= {name: columns[name] * units for name in [*sized, "std_error"]}
    if exponentiate:
        with np.errstate(over="ignore"):
            columns |= {name: np.exp(columns[name]) for name in sized}
    table = pd.DataFrame(np.column_stack(list(columns.values())), coef.index, list(columns))
    return table.drop(index="(Intercept)", errors="ignore") if standardize else table


def _standard_units(fit: Fit) -> Array:
    require_fit(fit, "lm", "glm", "firth")
    problem = fit.problem

    def spread(values: Array) -> float:
        centred = values - np.average(values, weights=problem.weights)
        return float(np.sqrt(np.average(centred**2, weights=problem.weights)))

    units = np.array([spread(column) for column in problem.design.x.T])
    if problem.family.is_linear:
        return units / (spread(problem.y) or np.nan)
    return units * np.sqrt(fit.nobs / (fit.nobs - 1))


class Figures(pd.Series):
    """A Series that prints each value on its own scale, as counts and p-values share it."""

    def __repr__(self) -> str:
        return self.to_string(float_format=lambda value: number(value, 6))

    def __getitem__(self, key: Any) -> Any:
        chosen = super().__getitem__(key)
        return Figures(chosen) if isinstance(chosen, pd.Series) else chosen


def glance(fit: Fit) -> pd.Series:
    """A model's measures of fit.

    Every model has ``nobs``, ``n_missing``, ``df_model``, ``df_residual``, ``deviance``,
    ``null_deviance``, ``loglik``, ``aic`` and ``bic`` (R's ``AIC`` and ``BIC``), and the
    ``statistic`` and ``p_value`` of the test against the null model: F where a dispersion is
    estimated, and otherwise likelihood ratio. A linear model adds ``r_squared``,
    ``adj_r_squared`` and ``sigma``. The others add ``dispersion`` or the pseudo-R² of
    ``mcfadden``, ``cox_snell`` and ``nagelkerke``, with ``tjur`` for two classes.

    >>> import labkit as lk
    >>> lk.glance(lk.lm("mpg ~ wt", lk.load("mtcars")))[["r_squared", "aic"]].round(3).tolist()
    [0.753, 166.029]
    """
    require_fit(fit)
    problem, solution, family = fit.problem, fit.solution, fit.problem.family
    null = fit.null
    loglik = np.float64(problem.loglik(solution.deviance))
    parameters = solution.rank + (family.name in ("gaussian", "gamma"))
    df_model = solution.rank - null.rank
    gain = np.float64(max(null.deviance - solution.deviance, 0) if df_model else 0)
    if problem.method == "firth":
        from labkit.models.firth import penalised_gain

        test = deviance_test(penalised_gain(fit, fit.terms[solution.kept] > 0), df_model, fit)
    else:
        test = deviance_test(gain, df_model, fit)
    figures = {
        "nobs": fit.nobs,
        "n_missing": problem.n_missing,
        "df_model": df_model,
        "df_residual": fit.df_residual,
        "deviance": solution.deviance,
        "null_deviance": null.deviance,
        "loglik": loglik,
        "aic": 2 * parameters - 2 * loglik,
        "bic": np.log(fit.nobs) * parameters - 2 * loglik,
        "statistic": test[0],
        "p_value": test[1],
    }
    with np.errstate(all="ignore"):
        if family.is_linear:
            figures["r_squared"] = explained = gain / null.deviance
            shrink = (fit.nobs - null.rank) / (fit.df_residual or np.nan)
            figures["adj_r_squared"] = 1 - (1 - explained) * shrink
            figures["sigma"] = np.sqrt(fit.dispersion)
        elif family.has_dispersion:
            figures["dispersion"] = fit.dispersion
        else:
            figures |= _pseudo_r_squared(fit, gain, problem.loglik(null.deviance))
    return Figures(list(figures.values()), index=list(figures), dtype=float)


def _pseudo_r_squared(fit: Fit, gain: float, null_loglik: float) -> dict[str, Any]:
    problem = fit.problem
    n = problem.weights.sum() if problem.levels else fit.nobs
    cox_snell = -np.expm1(-gain / n)
    figures = {
        "mcfadden": gain / (-2 * null_loglik),
        "cox_snell": cox_snell,
        "nagelkerke": cox_snell / -np.expm1(2 * null_loglik / n),
    }
    if problem.family.name == "binomial" and problem.family.binary:
        mu, events = problem.family.mean(fit.solution.eta), problem.weights * problem.y
        others = problem.weights - events
        figures["tjur"] = mu @ events / events.sum() - mu @ others / others.sum()
    return figures


def deviance_test(gain: Any, df: Any, fit: Fit, test: str | None = None) -> tuple[Any, Any]:
    """The statistic and p-value for a fall in deviance, scaled by this fit's dispersion."""
    test = "chisq" if test in ("Chisq", "LRT") else test  # R's two names for it
    require_choice("test", test, (None, "F", "chisq"))
    if test == "F" and not fit.problem.family.has_dispersion:
        raise LabkitError("An F test needs an estimated dispersion. Use test='chisq'.")
    df = np.where(np.asarray(df) > 0, df, np.nan)
    with np.errstate(all="ignore"):
        scaled = np.maximum(gain, 0) / fit.dispersion + 0 * df
    if test == "chisq" or not fit.problem.family.has_dispersion:
        return scaled, special.chdtrc(df, scaled)
    return scaled / df, special.fdtrc(df, fit.df_residual, scaled / df)


def augment(fit: Fit, *, scale: str = "response") -> pd.DataFrame:
    """The data's rows, all of them, with each one's fitted value and diagnostics.

    The new columns are ``fitted`` (on ``scale``), ``resid`` (for a GLM, the deviance residual),
    ``std_resid``, ``student_resid``, ``hat`` (leverage), ``cooksd`` (Cook's distance) and
    ``sigma`` (the residual error without that row). They are NaN in a row that was dropped. A
    column of the data that has one of these names is kept, with ``_data`` appended. For
    ``multinomial`` and ``ordinal`` fits they are ``fitted``, the likeliest class, and each
    class's probability.

    >>> import labkit as lk
    >>> rows = lk.augment(lk.lm("mpg ~ wt", lk.load("mtcars")))
    >>> rows[["fitted", "resid", "hat"]].iloc[0].round(3).tolist()
    [23.283, -2.283, 0.043]
    """
    require_fit(fit)
    require_choice("scale", scale, ("response", "link"))
    problem, data = fit.problem, fit.problem.data
    if problem.method in ("multinomial", "ordinal"):
        chances = problem.spread(fit.predict(data.iloc[problem.design.rows]).to_numpy())
        likeliest = np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))
        added: dict[str, Any] = {"fitted": pd.Categorical.from_codes(likeliest, problem.levels)}
        added |= {f"prob_{level}": chance for level, chance in zip(problem.levels or (), chances.T)}
    else:
        added = {name: problem.spread(values) for name, values in _influence(fit, scale).items()}
    kept = data.rename(columns={name: f"{name}_data" for name in added if name in data.columns})
    rows = pd.concat([kept, pd.DataFrame(added, index=data.index)], axis=1)
    return rows if fit.event is None else problem.label(rows)


def _influence(fit: Fit, scale: str) -> dict[str, Array]:
    problem, solution, family = fit.problem, fit.solution, fit.problem.family
    mu = family.mean(solution.eta)
    raw = problem.y - mu
    deviance = np.sign(raw) * np.sqrt(problem.weights * np.abs(family.unit_deviance(problem.y, mu)))
    pearson = raw * np.sqrt(problem.weights / family.variance(mu))
    hat = solution.working_weights * leverage(fit.columns, solution.root)
    # Nothing can be said of a row that the model must pass through, or that it ignores.
    room = np.where((hat < 1 - 1e-10) & (problem.weights > 0), 1 - hat, np.nan)
    with np.errstate(all="ignore"):
        without = solution.deviance - np.nan_to_num(deviance**2 / room)
        sigma = np.sqrt(without / (fit.df_residual - 1 if fit.df_residual > 1 else np.nan))
        student = np.sign(raw) * np.sqrt(deviance**2 + hat * pearson**2 / room)
        return {
            "fitted": mu if scale == "response" else solution.eta,
            "resid": raw if problem.method == "lm" else deviance,
            "std_resid": deviance / np.sqrt(fit.dispersion * room),
            "student_resid": student / sigma if family.has_dispersion else student,
            "hat": hat,
            "cooksd": (pearson / room) ** 2 * hat / (fit.dispersion * solution.rank),
            "sigma": sigma,
        }

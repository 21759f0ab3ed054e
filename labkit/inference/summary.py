"""``fit.summary()``: R's layout, from the figures of ``tidy`` and ``glance``."""

import numpy as np
import pandas as pd

from labkit.display import Report, number, p_value
from labkit.errors import listing
from labkit.inference.tables import glance, tidy
from labkit.models.fit import Fit

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "Signif. codes: 0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


def summarise(fit: Fit) -> Report:
    figures = glance(fit).to_dict()
    is_lm = fit.problem.method == "lm"
    return Report(
        fit.heading,
        _residuals(fit) if is_lm else "",
        _coefficients(fit),
        "\n".join([_LEGEND, *_cautions(fit)]),
        _linear_footer(fit, figures) if is_lm else _likelihood_footer(fit, figures),
    )


def _coefficients(fit: Fit) -> pd.DataFrame:
    table = tidy(fit)
    letter = "z" if fit.test_df == np.inf else "t"
    heads = [f"{letter} value", f"Pr(>|{letter}|)"]
    if fit.problem.method == "firth":
        heads = ["Chisq", "Pr(>Chisq)"]
    rows = [
        [number(estimate, 5), number(error, 5), f"{statistic:.3f}", p_value(p), _stars(p)]
        for estimate, error, statistic, p in table.to_numpy().tolist()
    ]
    rows = [[cell.replace("nan", "NA") for cell in row] for row in rows]
    return pd.DataFrame(rows, fit.names, ["Estimate", "Std. Error", *heads, ""])


def _stars(p: float) -> str:
    return next((stars for limit, stars in _STARS if p < limit), "").ljust(3)


def _residuals(fit: Fit) -> str:
    problem = fit.problem
    residuals = (np.sqrt(problem.weights) * fit.working_residuals)[problem.weights > 0]
    points = np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1])
    points[np.abs(points) < 1e-12 * np.abs(problem.y).max()] = 0  # rounding error
    shown = zip(("Min", "1Q", "Median", "3Q", "Max"), points)
    title = "Residuals" if problem.given_weights is None else "Weighted residuals"
    return f"{title}: " + ", ".join(f"{name} {number(value)}" for name, value in shown)


def _cautions(fit: Fit) -> list[str]:
    lines = []
    if aliased := list(fit.coef.index[fit.coef.isna()]):
        lines.append(f"Aliased, so not estimated: {listing(aliased)}")
    if fit.separated:
        lines.append(f"Separation: no finite estimate exists for {listing(fit.separated)}")
    return lines


def _linear_footer(fit: Fit, figures: dict[str, float]) -> str:
    shown = {name: number(value) for name, value in figures.items()}
    lines = [f"Residual standard error: {shown['sigma']} on {fit.df_residual} degrees of freedom"]
    if figures["df_model"]:
        about = "" if fit.problem.design.formula.intercept else " (about zero: no intercept)"
        lines += [
            f"Multiple R-squared: {shown['r_squared']}, "
            f"Adjusted R-squared: {shown['adj_r_squared']}{about}",
            f"F-statistic: {shown['statistic']} on {figures['df_model']:.0f} and "
            f"{fit.df_residual} DF, p-value: {p_value(figures['p_value'])}",
        ]
    return "\n".join(lines)


def _likelihood_footer(fit: Fit, figures: dict[str, float]) -> str:
    shown = {name: number(value, 5).replace("nan", "NA") for name, value in figures.items()}
    null_df = fit.df_residual + int(figures["df_model"])
    lines = [
        f"Null deviance: {shown['null_deviance']} on {null_df} degrees of freedom",
        f"Residual deviance: {shown['deviance']} on {fit.df_residual} degrees of freedom",
        f"AIC: {shown['aic']}",
    ]
    if fit.problem.method == "glm":
        family = fit.problem.family.name
        taken = number(fit.dispersion, 6)
        lines.insert(0, f"(Dispersion parameter for {family} family taken to be {taken})")
        if not fit.separated:  # or the count would depend on rounding error
            lines.append(f"Number of Fisher Scoring iterations: {fit.solution.iterations}")
    return "\n".join(lines)

"""The linear model: a Gaussian GLM whose intervals are exact, shown as R's ``lm`` is."""

from typing import Any

import numpy as np

from labkit.display import Report, number, p_value
from labkit.models.fit import Fit
from labkit.models.glm import GlmFit


class LinearFit(GlmFit):
    method, title, sums_of_squares = "lm", "lm", True
    tests = Fit.tests

    def summary(self) -> Report:
        problem, residuals = self.problem, self.resid_of("pearson")
        points = np.quantile(residuals[problem.weights > 0], [0, 0.25, 0.5, 0.75, 1])
        points[np.abs(points) < 1e-12 * np.abs(problem.y).max()] = 0  # rounding error
        shown = map("{} {}".format, ("Min", "1Q", "Median", "3Q", "Max"), map(number, points))
        title = "Residuals" if problem.given_weights is None else "Weighted residuals"
        heading, *rest = super().summary().blocks
        return Report(heading, f"{title}: {', '.join(shown)}", *rest)

    def footer(self) -> list[str]:
        figures = self.measures()
        shown, df = {name: number(value) for name, value in figures.items()}, self.df_residual
        lines = [f"Residual standard error: {shown['sigma']} on {df} degrees of freedom"]
        if figures["df_model"]:
            about = "" if self.problem.design.formula.intercept else " (about zero: no intercept)"
            lines += [
                f"Multiple R-squared: {shown['r_squared']}, "
                f"Adjusted R-squared: {shown['adj_r_squared']}{about}",
                f"F-statistic: {shown['statistic']} on {figures['df_model']} and {df} DF, "
                f"p-value: {p_value(figures['p_value'])}",
            ]
        return lines

    def to_statsmodels(self) -> Any:
        import statsmodels.api as sm

        y, x, offset, weights = self.named_rows()
        is_plain = self.problem.given_weights is None
        return (sm.OLS(y - offset, x) if is_plain else sm.WLS(y - offset, x, weights)).fit()

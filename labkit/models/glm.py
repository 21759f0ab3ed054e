"""Generalised linear models: one mean for each row, through a link."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from labkit.display import number
from labkit.errors import LabkitError, listing, warn
from labkit.models.algebra import invert, leverage, take_columns
from labkit.models.families import LINKS, Array
from labkit.models.fit import Fit
from labkit.models.problem import Problem
from labkit.models.separation import find_separation
from labkit.models.significance import profile_limits, quantile
from labkit.models.solver import Irls, Solution, deviances

MAX_COEFFICIENTS = 5_000


def require_solvable(problem: Problem) -> None:
    if (count := sum(problem.design.widths)) > MAX_COEFFICIENTS:
        limit = f"the limit is {MAX_COEFFICIENTS:,}. Use fewer terms or levels, or lk.lasso."
        raise LabkitError(f"The model has {count:,} coefficients, and {limit}")


class GlmFit(Fit):
    solution: Solution
    method, by_irls = "glm", True

    @classmethod
    def estimate(cls, problem: Problem) -> Self:
        fit = cls(problem, problem.solve(problem.design.x))
        family, fit = problem.family, fit if problem.family.is_continuous else fit._check_drift()
        is_certain = family.is_binomial and family.link == "log" and fit.solution.eta.max() > -1e-5
        if is_certain or not (fit.solution.converged or fit.separated):
            raise LabkitError(
                "The fit did not converge, perhaps because a mean is at the edge of what the link "
                "allows. Try the default link, or a simpler model."
            )
        return fit

    def _check_drift(self) -> Self:
        """A fit that stopped while still moving is separated, or else needs more steps."""
        problem, solution = self.problem, self.solution
        moves = np.abs(self.columns @ solution.last_step)[solution.working_weights > 0]
        if (moved := moves.max()) < 1e-3:
            return self
        low, high = LINKS[problem.family.link].limits
        used = slice(None) if problem.weights.all() else problem.weights > 0  # a slice is no copy
        side = np.select([problem.y == low, problem.y == high], [-1.0, 1.0])[used]
        directions = [solution.last_step]
        if (side * solution.eta[used] > 0).all():
            directions.insert(0, solution.coef[solution.kept])
        rows, columns = find_separation(self.columns[used], side, directions)
        if rows.any():
            way_on = "Use lk.firth for finite estimates" if problem.levels else "Drop the term"
            return self.with_separation(rows, columns, f"{way_on}, or merge rare levels.")
        further = problem.irls(problem.design.x).persist(solution) if moved > 0.05 else solution
        return replace(self, solution=further)

    def describe_aliases(self) -> str:
        """Which coefficients are NaN, and which columns each one repeats."""
        causes = [
            f"{name} is determined by {listing(recipe.index[recipe != 0], 6)}"
            if recipe.any()
            else f"{name} is always zero"
            for name, recipe in self.aliases.iloc[:, :5].items()
        ]
        lost, remedy = listing(self.aliases.columns), "Remove a variable, or merge levels."
        return f"Aliased, so not estimated (NaN): {lost}. {'; '.join(causes)}. {remedy}"

    def cautions(self) -> Iterator[str]:
        problem, family = self.problem, self.problem.family
        if self.rank < len(self.names):
            yield self.describe_aliases()
        yield from super().cautions()
        if family.has_dispersion and self.df_residual == 0:
            yield "The model has as many coefficients as rows, so it has no standard errors."
        elif family.is_linear and self.deviance <= 1e-28 * (problem.weights @ problem.y**2):
            yield "The fit is perfect, so its tests mean nothing. Is the response a predictor too?"
        missed = (np.abs(self.resid_of("response")) > 1 - 1e-15) & (problem.weights > 0)
        if family.is_binomial and len(rows := problem.data.index[problem.design.rows[missed]]):
            yield (
                f"The model makes the outcome at index {listing(rows, 5)} all but impossible. As "
                "in R, that understates its effect on the fit. Check it for a typing error."
            )

    @property
    def columns(self) -> Array:
        return take_columns(self.problem.design.x, self.solution.kept)

    @property
    def weighted_columns(self) -> Array:
        return self.columns * np.sqrt(self.solution.working_weights)[:, None]

    @cached_property
    def aliases(self) -> pd.DataFrame:
        """How each aliased column (across) is a sum of the other columns (down)."""
        x, kept, names = self.problem.design.x, self.solution.kept, np.array(self.names)
        lost = np.setdiff1d(np.arange(len(names)), kept)
        products = x.T @ (self.solution.working_weights[:, None] * x[:, lost])
        inverse = invert(self.solution.root)
        recipe = inverse @ (inverse.T @ products[kept])
        lengths = np.sqrt(np.einsum("ij,ij->j", x, x))
        recipe[np.abs(recipe) * lengths[kept, None] <= 1e-7 * lengths[lost]] = 0
        return pd.DataFrame(recipe, index=names[kept], columns=names[lost])

    def resid_of(self, kind: str | None = None) -> Array:
        kind = kind or ("response" if self.sums_of_squares else "deviance")
        family, y, weights = self.problem.family, self.problem.y, self.problem.weights
        mu = family.mean(self.solution.eta)
        if kind == "deviance":
            return np.sign(y - mu) * np.sqrt(weights * np.abs(family.unit_deviance(y, mu)))
        if kind == "pearson":
            return (y - mu) * np.sqrt(weights / family.variance(mu))
        if kind == "working":
            slope = family.slope(self.solution.eta, mu)
            return (y - mu) / slope * np.sqrt(self.solution.working_weights)
        return y - mu

    @cached_property
    def dispersion(self) -> float:
        if not self.problem.family.has_dispersion:
            return 1.0
        return float(np.sum(self.resid_of("working") ** 2) / (self.df_residual or np.nan))

    def deviances(self, x: Array, chosen: Array) -> tuple[Array, Array]:
        rows = self.problem.y, self.problem.weights, self.problem.offset, self.problem.family
        return deviances(x, *rows, chosen, self.solution.eta)

    def columns_of(self, new: pd.DataFrame) -> tuple[Array, Array]:
        x, offset = self.problem.design.matrix(new)
        kept = self.solution.kept
        if len(kept) < x.shape[1]:
            lost, x, recipe = np.delete(x, kept, axis=1), x[:, kept], self.aliases.to_numpy()
            size = np.abs(lost) + np.abs(x) @ np.abs(recipe)
            unknowable = (np.abs(lost - x @ recipe) > 1e-5 * size).any(axis=1)
            if unknowable.any():
                cause = f"{listing(self.aliases.columns)}, which the data could not estimate"
                warn(f"{unknowable.sum():,} prediction(s) are NaN, because they depend on {cause}.")
            offset = np.where(unknowable | np.isnan(lost).any(axis=1), np.nan, offset)
        return x, offset

    def means(self, x: Array, offset: Array, scale: str) -> Array:
        eta = (x @ self.solution.coef[self.solution.kept] + offset)[:, None]
        return self.problem.family.mean(eta) if scale == "response" else eta

    def gradient(self, x: Array, offset: Array, shares: Array, scale: str) -> Array:
        family, eta = self.problem.family, self.means(x, offset, "link").T
        slope = family.slope(eta, family.mean(eta)) if scale == "response" else np.ones_like(eta)
        return (shares * slope) @ x

    def limits(self, x: Array, offset: Array, scale: str, extra: Any, level: float) -> Array:
        variance = (leverage(x, self.solution.root) + extra) * self.dispersion
        reach = quantile(level, self.test_df) * np.sqrt(variance)
        low, high = (self.means(x, offset + step, scale)[:, 0] for step in (-reach, reach))
        if self.problem.family.link == "inverse" and scale == "response":  # 1/eta falls, and jumps
            return np.array([high, np.where(low * high < 0, np.inf, low)])
        return np.sort([low, high], axis=0)

    def tests(self, level: float, conf_int: bool) -> dict[str, Array]:
        columns = super().tests(level, conf_int)
        if conf_int:
            columns["conf_low"], columns["conf_high"] = profile_limits(self, level)
        return columns

    @staticmethod
    def surface(irls: Irls, coef: Array) -> tuple[float, Array, Array]:
        """The deviance at some coefficients, with the working residuals and weights there."""
        return (point := irls.at(coef)).deviance, *irls.linearise(point)

    def held_gain(self, j: Any, value: float) -> float:
        """The deviance added by holding one of the estimated coefficients at a value."""
        irls = self.problem.irls(np.delete(self.columns, j, axis=1))
        irls = replace(irls, offset=irls.offset + value * self.columns[:, j])
        try:
            return irls.solve().deviance - self.deviance
        except LabkitError:  # no valid means at this value
            return 1e6 * self.dispersion

    @np.errstate(all="ignore")
    def measures(self) -> dict[str, Any]:
        problem, family, (null_deviance, null_rank) = self.problem, self.problem.family, self.null
        figures, y, weights = super().measures(), problem.y, problem.weights
        if family.is_linear:
            explained = self.gain / null_deviance
            adjusted = 1 - (1 - explained) * (self.nobs - null_rank) / (self.df_residual or np.nan)
            sigma = np.sqrt(self.dispersion)
            return figures | {"r_squared": explained, "adj_r_squared": adjusted, "sigma": sigma}
        if family.has_dispersion:
            return figures | {"dispersion": self.dispersion}
        if not family.is_binomial:
            return figures | self.pseudo_r_squared(-2 * problem.loglik(null_deviance))
        # Grouped or not, these are the figures of the data with one row for each trial.
        null_deviance += 2 * weights @ (special.entr(y) + special.entr(1 - y))
        mu, events, others = family.mean(self.solution.eta), weights * y, weights * (1 - y)
        tjur = mu @ events / events.sum() - mu @ others / others.sum()
        return figures | self.pseudo_r_squared(null_deviance) | {"tjur": tjur}

    @property
    def title(self) -> str:
        return f"glm ({self.problem.family.name}, {self.problem.family.link})"

    def footer(self) -> list[str]:
        family, taken = self.problem.family.name, number(self.dispersion, 6)
        first = f"(Dispersion parameter for {family} family taken to be {taken})"
        last = f"Number of Fisher Scoring iterations: {self.solution.iterations}"
        # Under separation the count would depend on rounding error.
        return [first, *super().footer(), *([] if self.separated else [last])]

    def to_statsmodels(self) -> Any:
        import statsmodels.api as sm

        family, (y, x, offset, weights) = self.problem.family, self.named_rows()
        link = {"cloglog": "CLogLog", "inverse": "InversePower"}.get(family.link)
        link = getattr(sm.families.links, link or family.link.title())()
        if family.is_binomial and not family.binary:
            # Only given counts does statsmodels get a grouped model's likelihood right.
            y, weights = pd.concat([y * weights, (1 - y) * weights], axis=1), np.ones(len(y))
        name = family.name.removeprefix("quasi").title().replace("Negbin", "NegativeBinomial")
        shape = {} if np.isnan(family.theta) else {"alpha": 1 / family.theta}
        distribution = getattr(sm.families, name)(link, check_link=False, **shape)
        model = sm.GLM(y, x, distribution, offset=offset, var_weights=weights)
        return model.fit(self.solution.coef[self.solution.kept], scale=self.dispersion)

"""The negative binomial model: a GLM whose ``theta`` is estimated along with its coefficients."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import special

from labkit.errors import LabkitError
from labkit.models.glm import GlmFit
from labkit.models.problem import Problem

MAX_THETA = 1e6


class NegbinFit(GlmFit):
    by_irls = False

    @classmethod
    def estimate(cls, problem: Problem) -> Self:
        """Fit the coefficients and theta in turn. They hardly depend on each other."""
        if not problem.y @ problem.weights:
            raise LabkitError("Every count is zero. Check the filter that made the data.")
        theta = 1.0
        for _ in range(100):
            problem = replace(problem, family=replace(problem.family, theta=theta))
            mu = problem.family.mean(problem.solve(problem.design.x).eta)
            theta = _best_theta(problem.y, mu, problem.weights)
            if abs(theta / problem.family.theta - 1) < 1e-8:
                break
        fit, irls = super().estimate(problem), problem.irls(problem.design.x)
        return fit if fit.separated else replace(fit, solution=irls.persist(fit.solution))

    def cautions(self) -> Iterator[str]:
        yield from super().cautions()
        if self.problem.family.theta == MAX_THETA:
            yield "The counts vary no more than Poisson ones, so theta has no limit. Use 'poisson'."

    def measures(self) -> dict[str, Any]:
        return super().measures() | {"theta": self.problem.family.theta}

    def footer(self) -> list[str]:
        return [*super().footer()[1:4], f"Theta: {self.problem.family.theta:.5g}"]


def _best_theta(y: np.ndarray, mu: np.ndarray, weights: np.ndarray) -> float:
    from scipy.optimize import brentq

    def score(theta: float) -> float:
        gammas = special.digamma(theta + y) - special.digamma(theta)
        return weights @ (gammas - np.log1p(mu / theta) + (mu - y) / (mu + theta))

    return brentq(score, 1e-10, MAX_THETA, rtol=1e-10) if score(MAX_THETA) < 0 else MAX_THETA

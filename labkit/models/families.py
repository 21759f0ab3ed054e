"""One record for each family of responses, and for each link.

statsmodels has these too, but they sit in the innermost loop of every fit and search, and its
versions check and copy their input on each call.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import special

from labkit.errors import LabkitError, require_choice

Array = np.ndarray
EPS = np.finfo(float).eps  # means stay this far from a boundary, so weights never reach zero


class Link(NamedTuple):
    """``eta`` maps a mean to the linear predictor, and ``mean`` maps back, with this ``slope``."""

    eta: Callable[[Array], Array]
    mean: Callable[[Array], Array]
    slope: Callable[[Array, Array], Array]
    limits: tuple[float, float] = (np.nan, np.nan)  # the means as eta falls and rises for ever


def _logistic(eta: Array) -> Array:
    return 1 / (1 + np.exp(-eta.clip(-36, 36)))  # quicker than special.expit


LINKS = {
    "identity": Link(lambda mu: mu, lambda eta: eta, lambda eta, mu: np.ones_like(eta)),
    "sqrt": Link(np.sqrt, np.square, lambda eta, mu: 2 * eta),
    "inverse": Link(np.reciprocal, np.reciprocal, lambda eta, mu: -mu * mu),
    "log": Link(np.log, lambda eta: np.exp(eta.clip(-300, 300)), lambda eta, mu: mu, (0, np.inf)),
    "logit": Link(special.logit, _logistic, lambda eta, mu: mu * (1 - mu), (0, 1)),
    "probit": Link(
        special.ndtri,
        lambda eta: special.ndtr(eta).clip(EPS, 1 - EPS),
        lambda eta, mu: np.maximum(np.exp(-eta * eta / 2) / np.sqrt(2 * np.pi), EPS),
        (0, 1),
    ),
    "cloglog": Link(
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: (-np.expm1(-np.exp(np.minimum(eta, 4)))).clip(EPS, 1 - EPS),
        lambda eta, mu: np.maximum(np.exp(np.minimum(eta, 4) - np.exp(np.minimum(eta, 4))), EPS),
        (0, 1),
    ),
}


@dataclass(frozen=True)
class Family:
    """A response's distribution, with its link. A new family is a subclass, listed below."""

    link: str
    binary: bool = False  # a promise that every y is 0 or 1
    theta: float = np.nan  # the negative binomial's shape, once it is estimated

    name = ""
    links: ClassVar[tuple[str, ...]]  # the first is the default
    has_dispersion = False  # estimated, rather than fixed at 1
    has_likelihood = True
    is_binomial = False
    is_continuous = False
    extra_parameters = 0  # those that AIC counts beside the coefficients
    variance_power = 1

    @property
    def is_linear(self) -> bool:
        return isinstance(self, Gaussian) and self.link == "identity"

    @property
    def takes_any_eta(self) -> bool:
        """Whether the likelihood has no edge, so that a fit may start from another model's."""
        return LINKS[self.link].limits == ((0, 1) if self.is_binomial else (0, np.inf))

    def mean(self, eta: Array) -> Array:
        return LINKS[self.link].mean(eta)

    def slope(self, eta: Array, mu: Array) -> Array:
        return LINKS[self.link].slope(eta, mu)

    def variance(self, mu: Array) -> Array:
        return mu**self.variance_power

    def first_mean(self, y: Array, trials: Array) -> Array:
        """R's starting point: the data themselves, pulled in from the boundary."""
        return np.where(y > 0, y, np.abs(y).mean())

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        """Each row's share of the deviance, before its weight."""
        raise NotImplementedError

    def deviance(self, y: Array, mu: Array, weights: Array) -> Any:
        return self.unit_deviance(y, mu) @ weights

    def loglik(self, y: Array, deviance: Any, weights: Array, trials: Array | None) -> Any:
        """The log-likelihood of a fit with this deviance, or of several."""
        return -deviance / 2

    def objection(self, y: Array) -> str:
        """Why these numbers cannot be its response, or nothing if they can."""
        return ""


class Gaussian(Family):
    name, links, variance_power = "gaussian", ("identity", "log", "inverse"), 0
    has_dispersion, is_continuous, extra_parameters = True, True, 1

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        return (y - mu) ** 2

    def loglik(self, y: Array, deviance: Any, weights: Array, trials: Array | None) -> Any:
        n = np.count_nonzero(weights)
        return (np.log(weights[weights > 0]).sum() - n * (np.log(2 * np.pi * deviance / n) + 1)) / 2


class Gamma(Family):
    name, links, variance_power = "gamma", ("inverse", "log", "identity"), 2
    has_dispersion, is_continuous, extra_parameters = True, True, 1

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        return 2 * ((y - mu) / mu - np.log(y / mu))

    def loglik(self, y: Array, deviance: Any, weights: Array, trials: Array | None) -> Any:
        shape = weights.sum() / deviance
        per_row = shape * (np.log(shape) - 1) - special.gammaln(shape) - 1 / 2
        return np.where(deviance <= 0, np.inf, weights.sum() * per_row - weights @ np.log(y))

    def objection(self, y: Array) -> str:
        return "must be above zero for the gamma family. Use another." if y.min() <= 0 else ""


class Poisson(Family):
    name, links = "poisson", ("log", "identity", "sqrt")

    def first_mean(self, y: Array, trials: Array) -> Array:
        return y + 0.1

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        return 2 * special.kl_div(y, mu)

    def loglik(self, y: Array, deviance: Any, weights: Array, trials: Array | None) -> Any:
        return weights @ _log_poisson_at_its_mean(y) - deviance / 2

    def objection(self, y: Array) -> str:
        if y.min() < 0:
            return "has negative values, so it is not a count. Use another family."
        remedy = "For a rate, add offset(log(exposure)); otherwise use family='quasipoisson'."
        return f"is not whole counts. {remedy}" if self.has_likelihood and not is_whole(y) else ""


class NegativeBinomial(Poisson):
    name, extra_parameters = "negbin", 1

    def variance(self, mu: Array) -> Array:
        return mu + mu * mu / self.theta

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        excess = (y + self.theta) * np.log1p((y - mu) / (mu + self.theta))
        return 2 * (special.rel_entr(y, mu) - excess)

    def loglik(self, y: Array, deviance: Any, weights: Array, trials: Array | None) -> Any:
        theta = self.theta
        ways = -special.betaln(theta, y + 1) - np.log(y + theta)
        perfect = ways + special.xlogy(y, y / (y + theta)) - theta * np.log1p(y / theta)
        return weights @ perfect - deviance / 2


class Binomial(Family):
    name, links, is_binomial = "binomial", ("logit", "probit", "cloglog", "log"), True

    def variance(self, mu: Array) -> Array:
        return mu * (1 - mu)

    def first_mean(self, y: Array, trials: Array) -> Array:
        return (trials * y + 0.5) / (trials + 1)

    def unit_deviance(self, y: Array, mu: Array) -> Array:
        if self.binary and self.takes_any_eta:  # the same, with one logarithm
            return -2 * np.log(np.abs((1 - y) - mu))
        mu = np.where(mu < 1, mu, np.nan)  # the log link can reach 1, where there is no variance
        return 2 * (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu))

    def loglik(self, y: Array, deviance: Any, weights: Array, trials: Array | None) -> Any:
        if self.binary:
            return -deviance / 2
        # A binomial probability is a ratio of three Poisson ones.
        trials = np.where(weights > 0, weights if trials is None else trials, 1)
        hits, misses, total = (_log_poisson_at_its_mean(trials * share) for share in (y, 1 - y, 1))
        return (weights / trials) @ (hits + misses - total) - deviance / 2


class QuasiBinomial(Binomial):
    name, has_dispersion, has_likelihood = "quasibinomial", True, False


class QuasiPoisson(Poisson):
    name, has_dispersion, has_likelihood = "quasipoisson", True, False


_EVERY = Gaussian, Binomial, Poisson, NegativeBinomial, Gamma, QuasiBinomial, QuasiPoisson
FAMILIES = {family.name: family for family in _EVERY}


def find_family(name: str, link: str | None = None) -> Family:
    """The family of this name, with its default link unless another is given."""
    name = name.lower() if isinstance(name, str) else name
    require_choice("family", name, FAMILIES)
    links = FAMILIES[name].links
    if link is not None and link not in links:
        raise LabkitError(f"The {name} family has no link {link!r}. Use {' or '.join(links)}.")
    return FAMILIES[name](link or links[0])


def is_whole(values: Array, tolerance: float = 1e-7) -> bool:
    return bool((np.abs(values - np.round(values)) <= tolerance).all())


def _log_poisson_at_its_mean(count: Array) -> Array:
    return special.xlogy(count, count) - count - special.gammaln(count + 1)

"""The optimality conditions, written out here afresh, hold on awkward random problems."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from scipy.special import expit

import labkit as lk
from labkit.models.families import find_family
from labkit.selection.penalised.solver import solve_penalty

MEANS = {"gaussian": lambda eta: eta, "binomial": expit, "poisson": np.exp}
KINDS = ["plain", "correlated", "collinear", "dummies", "scales", "strong"]


def draw(seed, n, p, family, kind):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    if kind == "correlated":
        x = 0.02 * x + rng.normal(size=(n, 1))
    if kind == "dummies":
        x = (x > 1.8).astype(float)
    if kind == "collinear":
        x = np.column_stack([x, x[:, 0], x[:, 0] - x[:, -1], np.full(n, 0.1)])
    eta = x[:, 0] - x[:, -1] / 2
    if family == "gaussian":
        y = eta + rng.normal(size=n) * (kind != "strong")
    elif family == "binomial":
        y = rng.random(n) < expit(eta * (1000 if kind == "strong" else 1))
    else:
        y = rng.poisson(np.exp(eta * (3 if kind == "strong" else 1)))
    if kind == "scales":
        x = (x + 1000) * 10.0 ** rng.integers(-8, 8, size=p)
    return x, y.astype(float), rng.integers(0, 4, size=n) + (np.arange(n) < 2)


def violation(gradient, coef, l1):
    return np.where(coef == 0, np.abs(gradient) - l1, np.abs(gradient + l1 * np.sign(coef))).max()


@given(
    seed=st.integers(0, 10_000),
    n=st.sampled_from([6, 15, 40, 150]),
    p=st.sampled_from([1, 3, 12, 50, 300]),
    family=st.sampled_from(list(MEANS)),
    kind=st.sampled_from(KINDS),
    alpha=st.sampled_from([1, 1, 0.9, 0.1, 0]),
    lambdas=st.sampled_from([None, None, [0.3, 1e-3, 1e-5]]),
)
@example(seed=1, n=5000, p=12, family="binomial", kind="correlated", alpha=1, lambdas=None)
@example(seed=4711, n=15, p=50, family="gaussian", kind="collinear", alpha=0.1, lambdas=[1e-5])
@example(seed=1, n=8000, p=120, family="poisson", kind="dummies", alpha=0.9, lambdas=None)
@example(seed=2, n=400, p=200, family="gaussian", kind="collinear", alpha=1, lambdas=None)
@example(seed=2, n=600, p=120, family="poisson", kind="plain", alpha=1, lambdas=None)
@example(seed=6193, n=6, p=300, family="gaussian", kind="scales", alpha=0, lambdas=None)
def test_every_model_on_a_path_is_optimal(seed, n, p, family, kind, alpha, lambdas):
    x, y, weights = draw(seed, n, p, family, kind)
    varies = np.ptp(x[weights > 0], axis=0) > 0
    assume(np.ptp(y[weights > 0]) > 0 and varies.any())
    data = pd.DataFrame(x).add_prefix("x").assign(y=y)
    path = lk.lasso("y ~ .", data, family, alpha, lambdas, weights=weights)
    assert not path.estimates[:, 1:][:, ~varies].any()

    w = weights / weights.sum()
    centred = (x - w @ x)[:, varies]
    scale, spread = np.sqrt(w @ centred**2), np.sqrt(w @ (y - w @ y) ** 2)
    ridge = (1 - alpha) / (spread if family == "gaussian" else 1)
    allowed = 1e-7 * np.sqrt(w @ y**2)
    for penalty, coef in zip(path.lambdas, path.estimates):
        residual = w * (MEANS[family]((coef[0] + x @ coef[1:]) * (w > 0)) - y)
        slopes = coef[1:][varies] * scale
        gradient = residual @ centred / scale + penalty * ridge * slopes
        assert abs(residual.sum()) < allowed
        assert violation(gradient, slopes, penalty * alpha) < allowed


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("p", [8, 200])
def test_one_penalty_with_free_columns_is_optimal_from_any_start(family, p):
    x, y, _ = draw(3, 80, p, family, "plain")
    x = np.column_stack([np.ones(80), x])
    penalties = np.r_[0, 0, 0, np.linspace(0.03, 0.1, p - 2)]
    for start in np.zeros(p + 1), np.random.default_rng(1).normal(size=p + 1) / p:
        coef = solve_penalty(x, y, find_family(family), penalties, start)
        assert violation((MEANS[family](x @ coef) - y) @ x / 80, coef, penalties) < 1e-8

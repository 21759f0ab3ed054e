"""Choosing terms.

labkit's lasso starts from a formula and converges fully. glmnet is handed a ready matrix (a
sparse one for factors) and keeps its default tolerance.
"""

from collections.abc import Iterator
from functools import partial

import pandas as pd

import labkit as lk
from benchmarks.bench_models import obesity_training_set
from benchmarks.harness import Case, R
from benchmarks.simulated import linear, logistic, size
from labkit.data.catalog import is_available

GLMNET = """
    suppressMessages(library(glmnet))
    x <- d[names(d) != "y"]
    x <- if (all(sapply(x, is.numeric))) as.matrix(x) else sparse.model.matrix(y ~ ., d)[, -1]
    set.seed(1)
"""


def step_case(data: pd.DataFrame) -> Case:
    fit = lk.glm("y ~ 1", data, "binomial")
    setup = "fit <- glm(y ~ 1, binomial, d); upper <- reformulate(setdiff(names(d), 'y'))"
    peers = {"R": R("step(fit, upper, trace = 0)", data, setup)}
    work = "`step`, both ways, logistic, obesity"
    return Case(work, size(data), lambda: lk.step(fit, scope="y ~ .").steps, peers, 10)


def subsets_case(name: str, data: pd.DataFrame, target: float | None = None) -> Case:
    call = "summary(regsubsets(y ~ ., d, nvmax = 50, really.big = TRUE))"
    peers = {"leaps": R(call, data, "library(leaps)")}
    work = f"`best_subsets`, {name}"
    return Case(work, size(data), lambda: lk.best_subsets("y ~ .", data).table, peers, target)


def cv_glmnet(data: pd.DataFrame, family: str) -> R:
    return R(f'cv.glmnet(x, d$y, family = "{family}")', data, GLMNET)


def lasso_case(name: str, data: pd.DataFrame, family: str, target: float | None = None) -> Case:
    run, peers = partial(lk.cv_lasso, "y ~ .", data, family), {"glmnet": cv_glmnet(data, family)}
    return Case(f"`cv_lasso`, {name}", size(data), run, peers, target)


def cases() -> Iterator[Case]:
    if is_available("obesity"):
        yield step_case(obesity_training_set())
    yield subsets_case("a quarter of the columns matter", linear(500, 40), 40)
    yield subsets_case("correlated columns", linear(500, 34, chain=0.9))

    ionosphere = lk.load("ionosphere").rename(columns={"Class": "y"})
    yield lasso_case("logistic, ionosphere", ionosphere, "binomial", 2)
    yield lasso_case("linear, tall", linear(100_000, 50), "gaussian")
    yield lasso_case("linear, wide", linear(200, 5000, share=0.002), "gaussian")
    yield lasso_case("logistic, a 200-level factor", logistic(5000, 5, levels=200), "binomial")

    # hierNet and RAMP are not on conda-forge, so the targets are set against one glmnet run.
    diabetes, peers = (
        lk.load("diabetes"),
        {"glmnet on ionosphere": cv_glmnet(ionosphere, "binomial")},
    )
    for search in lk.cv_hier_lasso, lk.ramp:
        run = partial(search, "y ~ .", diabetes)
        yield Case(f"`{search.__name__}`, diabetes", size(diabetes), run, peers, 2)

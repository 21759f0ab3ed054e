"""Stepwise selection and best subsets."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import labkit as lk
from benchmarks.bench_models import obesity_training_set
from benchmarks.bench_plots import drawn
from benchmarks.harness import Case, R
from labkit.data.catalog import is_available


def simulate(n: int, p: int, share: float = 0.25, chain: float = 0, factors: int = 0):
    """``share`` of the columns matter, and each has the correlation ``chain`` with the next."""
    rng = np.random.default_rng(7)
    x = rng.normal(size=(n, p))
    for j in range(1, p):
        x[:, j] = chain * x[:, j - 1] + np.sqrt(1 - chain**2) * x[:, j]
    y = x @ (rng.normal(size=p) * (rng.random(p) < share)) + 2 * rng.normal(size=n)
    data = pd.DataFrame(x).add_prefix("x")
    for j in range(factors):
        codes = rng.integers(20, size=n)
        data[f"f{j}"] = pd.Categorical.from_codes(codes, list("abcdefghijklmnopqrst"))
        y += j % 2 * rng.normal(size=20)[codes]
    return data.assign(y=y)


def equally_strong(n: int, p: int) -> pd.DataFrame:
    """The hardest kind for best subsets: all those of one size are nearly tied."""
    data = simulate(n, p, share=0)
    return data.assign(y=data.sum(axis=1))


def size(data: pd.DataFrame) -> str:
    return f"{len(data):,} x {data.shape[1] - 1:,}"


def model(data: pd.DataFrame, formula: str) -> tuple[lk.Fit, str]:
    """The fit here and the call that makes it in R: logistic if y is 0 or 1."""
    if data.y.nunique() == 2:
        return lk.glm(formula, data, "binomial"), f"glm({formula}, binomial, d)"
    return lk.lm(formula, data), f"lm({formula}, d)"


def step_case(name: str, data: pd.DataFrame, direction: str, target=None, steps=1000) -> Case:
    fit, r_fit = model(data, "y ~ ." if direction == "backward" else "y ~ 1")
    scope = None if direction == "backward" else "y ~ ."
    call = f"step(fit, upper, direction = '{direction}', trace = 0, steps = {steps})"
    setup = f"fit <- {r_fit}; upper <- reformulate(setdiff(names(d), 'y'))"
    return Case(
        f"`step`, {direction}, {name}",
        size(data),
        lambda: lk.step(fit, direction, scope, max_steps=steps).steps,
        {"R": R(call, data, setup)},
        target,
    )


def subsets_case(name: str, data: pd.DataFrame, target=None, nbest=1, leaps=True) -> Case:
    peer = R(
        f"summary(regsubsets(y ~ ., d, nbest = {nbest}, nvmax = 50, really.big = TRUE))",
        data,
        "library(leaps)",
    )
    family = "binomial" if data.y.nunique() == 2 else None
    return Case(
        f"`best_subsets`, {name}",
        size(data),
        lambda: lk.best_subsets("y ~ .", data, nbest, family=family).table,
        {"leaps": peer} if leaps else {},
        target,
    )


def single_term_cases(data: pd.DataFrame) -> Iterator[Case]:
    (full, r_full), (small, r_small) = model(data, "y ~ ."), model(data, "y ~ x0")
    kind, setup = full.method, f"full <- {r_full}; small <- {r_small}"
    calls: dict[str, tuple[Callable[[], object], str]] = {
        "drop1": (partial(lk.drop1, full), "drop1(full, test = 'Chisq')"),
        "add1": (partial(lk.add1, small, full), "add1(small, full, test = 'Chisq')"),
    }
    for name, (run, call) in calls.items():
        yield Case(f"`{name}`, {kind}", size(data), run, {"R": R(call, data, setup)})


def as_classes(data: pd.DataFrame) -> pd.DataFrame:
    return data.assign(y=(data.y > 0).astype(int))


def cases() -> Iterator[Case]:
    if is_available("obesity"):
        obesity = obesity_training_set().rename(columns={"Obese": "y"})
        yield step_case("obesity", obesity, "both", 10)
        yield step_case("obesity", obesity, "backward", 8)
    diabetes, crime = lk.load("diabetes"), lk.load("uscrime")
    yield step_case("diabetes", diabetes, "backward")
    yield step_case("correlated", simulate(500, 40, chain=0.9), "both")
    yield step_case("20-level factors", simulate(2000, 6, factors=8), "backward")
    yield step_case("first 2 moves", simulate(100_000, 50), "forward", steps=2)
    yield step_case("first 2 moves", simulate(200, 1000, share=0.01), "forward", steps=2)
    wide = step_case("first 20 moves", simulate(200, 5000, share=0.002), "forward", steps=20)
    yield replace(wide, peers={})  # R needs many minutes
    yield from single_term_cases(simulate(500, 10))
    yield from single_term_cases(as_classes(simulate(5000, 20)))

    yield subsets_case("a quarter matter", simulate(500, 40), 40)
    yield subsets_case("correlated", simulate(500, 34, chain=0.9), 10)
    yield subsets_case("pure noise", simulate(500, 34, share=0), 10)
    yield subsets_case("equally strong", equally_strong(500, 27), 10)
    yield subsets_case("tall", simulate(100_000, 30))
    yield subsets_case("50 of each size, UScrime", crime, nbest=50)
    # leaps takes minutes on the first two of these, and cannot do the others.
    yield subsets_case("equally strong", equally_strong(500, 45), leaps=False)
    yield subsets_case("tall", simulate(100_000, 50), leaps=False)
    yield subsets_case("20-level factors", simulate(2000, 20, factors=10), leaps=False)
    yield subsets_case("logistic", as_classes(simulate(500, 20)), leaps=False)
    yield subsets_case("logistic, equally strong", as_classes(equally_strong(500, 16)), leaps=False)

    for data in diabetes, simulate(5000, 30):
        fit = lk.lm("y ~ .", data)
        frequencies = partial(lk.selection_frequencies, fit, repeats=10)
        loop = "replicate(10, step(lm(y ~ ., d[sample(nrow(d), replace = TRUE), ]), trace = 0))"
        peers = {"R": R(loop, data)} if data is diabetes else {}
        yield Case("`selection_frequencies`, 10 samples", size(data), frequencies, peers)
        results = {
            "steps": lk.step(fit),
            "selection_frequencies": frequencies(),
            "subsets": lk.best_subsets("y ~ .", data, 5),
        }
        for name, result in results.items():
            plot = partial(getattr(lk.plots, name), result)
            yield Case(f"`plots.{name}`", size(data), partial(drawn, plot))

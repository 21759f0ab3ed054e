"""best_subsets against brute force, leaps and the published analysis."""

import warnings
from itertools import chain, combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from tqdm import tqdm

import labkit as lk
from labkit.data.random import RStream
from labkit.models.fitting import prepare
from labkit.selection.searches import bounds, branching
from tests.support import field_case, from_r, published

TERMS = ["a", "b", "c", "d", "e", "f", "g", "h", "total", "twin", "close", "a:b", "a:f", "f:g"]


def simulated(seed, n, family):
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(n, 5)) + rng.choice([0, 3]) * rng.normal(size=(n, 1))
    data = pd.DataFrame(numbers / numbers.std(), columns=list("abcde"))
    for name, levels in {"f": "pqr", "g": "uv", "h": "klmno"}.items():
        data[name] = rng.permutation(np.resize(list(levels), n))
    data["total"] = data.a + data.b
    data["twin"] = data.h.where(data.h == "k", data.g)  # shares one column with h
    data["close"] = data.c + 1e-5 * rng.normal(size=n)
    data["w"] = rng.integers(1, 4, n)
    signal = data[list("abcde")] @ rng.normal(0, 0.4, 5) + (data.f == "q") + (data.h == "m") / 2
    data["y"] = {
        None: signal + rng.normal(size=n),
        "binomial": np.append([0, 1], (signal + rng.logistic(size=n) > 0)[2:]),
        "poisson": rng.poisson(np.exp(signal / 2)),
        "gamma": rng.gamma(5, np.exp(signal / 2)),
    }[family]
    return data


def brute_force(problem, forced, max_size):
    """Solve each subset from its own formula, unless one of its terms adds nothing."""
    formula, found = problem.design.formula, []
    for terms in chain(*(combinations(formula.terms, size) for size in range(max_size + 1))):
        needed = [t for t in formula.terms if any(set(t) < set(term) for term in terms)]
        if not set(terms) >= {*needed, *forced}:
            continue
        design = problem.with_formula(formula.with_terms(terms)).design
        fit = problem.solve(design.x)
        free = [k for k, term in enumerate(design.formula.terms, 1) if term not in forced]
        without = (np.where(design.assign != k, design.x, 0) for k in free)
        if all(np.linalg.matrix_rank(x) < fit.rank for x in without):
            count = fit.rank + problem.family.has_dispersion
            misfit = -2 * problem.loglik(fit.deviance)
            criteria = misfit + 2 * count, misfit + np.log(problem.nobs) * count
            found.append((len(terms), fit.deviance, *criteria))
    return pd.DataFrame(found, columns=["size", "deviance", "aic", "bic"])


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10_000),
    terms=st.lists(st.sampled_from(TERMS), min_size=1, max_size=6, unique=True),
    family=st.sampled_from([None, None, None, "binomial", "poisson", "gamma"]),
    nbest=st.integers(1, 4),
    max_size=st.integers(1, 9),
    extra=st.sampled_from(["", " + offset(e / 2)"]),
    force=st.booleans(),
    weights=st.sampled_from([None, "w"]),
)
def test_equals_brute_force(seed, terms, family, nbest, max_size, extra, force, weights):
    data = simulated(seed, 60, family)
    formula = "y ~ " + " + ".join(terms).replace(":", "*") + extra
    model = {"family": family, "link": "log" if family == "gamma" else None, "weights": weights}
    problem = prepare(formula, data, **model)
    forced = problem.design.formula.terms[:force]
    every = brute_force(problem, forced, max_size)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lk.LabkitWarning)
        names = [term[0] for term in forced]
        subsets = lk.best_subsets(formula, data, nbest, force=names, max_size=max_size, **model)
        for name in ("aic", "bic"):
            assert lk.glance(subsets.best(name))[name] == pytest.approx(every[name].min())
    expected = every.query("size > 0").sort_values(["size", "deviance"]).groupby("size").head(nbest)
    assert_allclose(subsets.table.iloc[:, [0, 2]], expected[["size", "deviance"]], rtol=1e-6)


@pytest.mark.parametrize("batch_cells", [2_000, branching.BATCH_CELLS])
def test_equals_leaps_however_the_nodes_are_batched(batch_cells, monkeypatch):
    monkeypatch.setattr(branching, "BATCH_CELLS", batch_cells)
    x = RStream(5).integers(1000, 60 * 25).reshape(25, 60).T + 1
    data = pd.DataFrame(x[:, :24]).add_prefix("x").assign(y=x[:, [0, 1, 2, 24]] @ [1, 1, -1, 3])
    table = lk.best_subsets("y ~ .", data, nbest=5).table
    assert_allclose(table["rss"], from_r("search")["leaps_rss"], rtol=1e-9)
    assert_allclose(table["cp"], from_r("search")["leaps_cp"], rtol=1e-9)
    assert_allclose(table["adj_r_squared"], from_r("search")["leaps_adjr2"], rtol=1e-9)


@given(seed=st.integers(0, 10_000), widths=st.lists(st.integers(1, 3), min_size=2, max_size=6))
def test_no_drop_that_is_affordable_is_ruled_out(seed, widths):
    rng, m = np.random.default_rng(seed), sum(widths)
    root, coef = rng.normal(size=(m, m + 3)), rng.normal(size=m)
    inverse, owner = root @ root.T, np.repeat(range(len(widths)), widths)

    def cost(terms):
        gone = np.isin(owner, terms)
        return coef[gone] @ np.linalg.solve(inverse[gone][:, gone], coef[gone])

    drops = np.arange(1, len(widths) + 1)
    least = np.array([min(map(cost, combinations(range(len(widths)), d))) for d in drops])
    models = np.tile(coef, (len(drops), 1)), np.tile(inverse, (len(drops), 1, 1))
    shared = *models, np.linalg.eigvalsh(inverse)[-1], np.array(widths), drops
    assert not bounds.exceeds_budget(*shared, least * (1 + 1e-9)).any()
    assert bounds.exceeds_budget(*shared, 0 * least)[-1]


@pytest.mark.parametrize("factors", ["", " + f + h"])
def test_equally_strong_terms_with_the_tighter_bound_at_every_level(factors, monkeypatch):
    monkeypatch.setattr(branching, "MANY_CELLS", 0)
    data = noise(60, 10 - 2 * bool(factors))
    formula = "y ~ " + " + ".join(data.columns[1:]) + factors
    data = data.assign(y=data.sum(axis=1)).join(simulated(1, 60, None)[["f", "h"]])
    every = brute_force(prepare(formula, data), (), 10)
    expected = every.query("size > 0").sort_values(["size", "deviance"]).groupby("size").head(2)
    # With the guesses gone, the exact search has to find every subset by itself.
    monkeypatch.setattr(branching.Tree, "_guess", lambda self: None)
    monkeypatch.setattr(branching, "BATCH_CELLS", 200)
    subsets = lk.best_subsets(formula, data, 2)
    assert_allclose(subsets.table["rss"], expected["deviance"])
    assert subsets.winner("bic")["bic"] == pytest.approx(every["bic"].min())


def test_the_progress_bar_only_rises_and_ends_full(monkeypatch):
    seen = []

    class Bar(tqdm):
        def update(self, n):
            self.n += n
            seen.append(self.n / self.total)

    monkeypatch.setattr(branching, "BATCH_CELLS", 2_000)
    monkeypatch.setattr(
        branching, "progress", lambda items, label, total=0: Bar(items, total=total, disable=True)
    )
    data = noise(60, 14)
    lk.best_subsets("y ~ .", data.assign(y=data.sum(axis=1)))
    assert seen == sorted(seen) and len(set(seen)) > 10 and seen[-1] == pytest.approx(1, abs=2e-3)


def test_separation_is_named_as_the_cause_of_a_perfect_fit():
    with pytest.warns(lk.LabkitWarning, match="Complete separation.*lk.firth"):
        subsets = lk.best_subsets("am ~ wt + qsec", lk.load("mtcars"), family="binomial")
    assert "32 rows; the event is 1" in repr(subsets)


def test_published_crime_subsets():
    expected = published("uscrime")
    subsets = lk.best_subsets("y ~ .", lk.load("uscrime"), nbest=50)
    rows = pd.DataFrame(expected["best_50_per_size"])
    assert_allclose(subsets.table[["size", "rank", "rss"]], rows[["predictors", "rank", "rss"]])
    assert subsets.table["terms"].tolist() == rows["terms"].tolist()
    for name in ("aic", "bic"):
        best = expected[f"exhaustive_{name}"]
        assert subsets.best(name).formula == best["formula"]
        assert subsets.table[name].min() == pytest.approx(best["glance"][name.upper()])
        assert_allclose(subsets.best(name).coef, [row["estimate"] for row in best["coefficients"]])
    assert subsets.best(size=1).formula == "y ~ Po1"

    rss, bic = lk.plots.subsets(subsets).axes
    assert_allclose(rss.lines[0].get_ydata(), rows["rss"])
    assert_allclose(bic.lines[-1].get_xydata(), [[6, best["glance"]["BIC"]]])
    plt.close("all")


def test_a_redundant_column_is_named_and_never_joins_its_parts():
    data, expected = field_case(19)
    with pytest.warns(lk.LabkitWarning, match="total is determined by a, b"):
        subsets = lk.best_subsets("y ~ a + b + total + c + d", data)
    assert len(subsets.table) == len(expected["best_subsets"])
    for row, best in zip(subsets.table.itertuples(), expected["best_subsets"]):
        assert row.rss == pytest.approx(best["rss"])
        assert row.terms.replace(" ", "") == best["tied_best"][0]
        assert subsets.best(size=row.size).names[1:] == row.terms.split(" + ")


def test_every_subset_has_the_same_rows():
    data, expected = field_case(7)
    subsets = lk.best_subsets("y ~ x + z", data)
    assert "13 rows, 3 dropped" in repr(subsets)
    with pytest.warns(lk.LabkitWarning, match="13 rows"):
        assert subsets.best().coef.to_dict() == pytest.approx(expected["stepAIC_on_common_rows"])


def noise(n, p):
    values = np.random.default_rng(0).normal(size=(n, p + 1))
    return pd.DataFrame(values).add_prefix("x").rename(columns={"x0": "y"})


def test_more_columns_than_rows_needs_a_largest_size():
    data = noise(15, 30)
    with pytest.raises(lk.LabkitError, match="31 columns for 15 rows.* max_size=5"):
        lk.best_subsets("y ~ .", data)
    expected = brute_force(prepare("y ~ .", data), (), 2).groupby("size")["deviance"].min()
    assert_allclose(lk.best_subsets("y ~ .", data, max_size=2).table["rss"], expected[1:])
    assert lk.best_subsets("y ~ .", noise(5, 6)).table["size"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("seed", range(6))
def test_cp_and_adjusted_r_squared_choose_among_all_subsets_with_factors(seed):
    data, terms = simulated(seed, 40, None), list("abcfh")
    subsets = lk.best_subsets("y ~ " + " + ".join(terms), data, weights="w")
    choices = chain(*(combinations(terms, size) for size in range(6)))
    fits = [lk.lm(" + ".join(["y ~ 1", *choice]), data, "w") for choice in choices]
    cp = [fit.deviance / fits[-1].dispersion + 2 * fit.rank - 40 for fit in fits]
    adjusted = [lk.glance(fit)["adj_r_squared"] for fit in fits]
    assert subsets.winner("cp")["cp"] == pytest.approx(min(cp))
    assert lk.glance(subsets.best("adj_r_squared"))["adj_r_squared"] == pytest.approx(max(adjusted))


def test_cp_is_undefined_without_a_residual():
    subsets = lk.best_subsets("y ~ .", noise(5, 6))
    assert subsets.table["cp"].isna().all()
    with pytest.raises(lk.LabkitError, match="Cp needs more rows"):
        subsets.best("cp")


def test_no_intercept():
    data = simulated(1, 60, None)
    formula = "y ~ 0 + a + f + b + c"
    expected = brute_force(prepare(formula, data), (), 4).groupby("size")["deviance"].min()
    assert_allclose(lk.best_subsets(formula, data).table["rss"], expected[1:])


def test_an_exact_fit_gives_the_smallest_subset():
    with pytest.warns(lk.LabkitWarning, match="perfect"):
        subsets = lk.best_subsets("y ~ .", noise(50, 20).eval("y = x3 - x7"))
    assert subsets.winner("aic")["terms"] == "x3 + x7"


def test_force_takes_a_column_by_its_own_name():
    data = noise(30, 4).rename(columns={"x2": "my column"})
    table = lk.best_subsets("y ~ .", data, 9, force=data.columns[2:3]).table
    assert len(table) == 2**3
    assert table["terms"].str.contains("`my column`").all()


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ .", {}, "60 terms .* lk.step or lk.cv_lasso"),
        ("I(y > 0) ~ (x1 + x2 + x3 + x4 + x5 + x6 + x7)^2", {"family": "binomial"}, "limit is 25"),
        ("I(y > 0) ~ x1", {"family": "quasibinomial"}, "no likelihood"),
        ("I(round(abs(y))) ~ x1", {"family": "negbin"}, "theta"),
        ("y ~ x1", {"nvmax": 1}, "max_size="),
        ("y ~ 1", {}, "no terms"),
        ("y ~ 0 + I(x1 > 0) + I(x2 > 0)", {}, "Keep the intercept"),
        ("y ~ x1 + x2", {"force": "x3"}, "force has x3"),
        ("y ~ x1 * x2", {"force": "x1:x2", "max_size": 2}, "3 or more"),
        ("y ~ .", {"nbest": 10**9}, "Lower nbest"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(lk.LabkitError, match=message):
        lk.best_subsets(formula, noise(100, 60), **options)

"""The hierarchical lasso against hierNet's answers, and against its own definition."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog, minimize_scalar
from scipy.special import expit

import labkit as lk
from tests.support import outside_file, published

HIERARCHIES = ["strong", "weak"]
WALLABIES = "rw ~ edible + inedible + canopy + distance + shelter"


def standardised(frame):
    return ((frame - frame.mean()) / frame.std().replace(0, 1)).to_numpy(float)


def penalty(main, products, hierarchy):
    """The paper's penalty. For weak hierarchy, at the best split of each product between rows."""
    size, p = np.abs(products), len(main)
    if hierarchy == "strong":
        return np.maximum(np.abs(main), size.sum(axis=1)).sum() + size.sum() / 2
    # Variables: each row's maximum, then the share of each product that its first parent takes.
    first, second = np.triu_indices(p, 1)
    rows = np.eye(p)[:, first] - np.eye(p)[:, second]
    best = linprog(
        np.r_[np.ones(p), np.zeros(len(first))],
        np.hstack([-np.eye(p), rows]),
        -2 * np.tril(size).sum(axis=1),
        bounds=[(b, None) for b in np.abs(main)] + [(0, 2 * t) for t in size[first, second]],
    )
    return best.fun + size.sum() / 2


def parts(model):
    grid = model.matrix.to_numpy()
    return grid.diagonal(), grid - np.diag(grid.diagonal())


def loss(y, eta, family):
    if family == "gaussian":
        return ((y - eta) ** 2).sum() / 2
    return (np.logaddexp(0, eta) - y * eta).sum()


def assert_optimal(model, x, y, terms=None):
    """The scores lie in the penalty's dual ball, and there is no duality gap."""
    main, products = parts(model)
    residual, lam = y - model.predict().to_numpy(), model.penalty
    g, cross = x.T @ residual, x.T @ (x * residual[:, None])
    size = np.abs(g)
    parents = (
        size + size[:, None] if model.hierarchy == "strong" else 2 * np.maximum(size, size[:, None])
    )
    terms = np.arange(len(g)) if terms is None else terms
    assert abs(residual.sum()) < 1e-6 * lam
    assert size.max() < lam * (1 + 1e-6)
    assert ((np.abs(cross) + parents)[terms[:, None] != terms] < 3 * lam * (1 + 1e-6)).all()
    paid = lam * penalty(main, products, model.hierarchy)
    assert g @ main + (cross * products).sum() / 2 == pytest.approx(paid, rel=1e-5, abs=1e-7 * lam)


@pytest.fixture(scope="module", params=["diabetes", "wallabies"])
def source(request):
    if request.param == "diabetes":
        return "diabetes", "y ~ .", lk.load("diabetes"), "gaussian", 1
    return "wallabies", WALLABIES, pd.read_csv(outside_file("wallabies")), "binomial", 9


@pytest.mark.parametrize("hierarchy", HIERARCHIES)
def test_path_is_optimal_and_never_worse_than_hiernet(source, hierarchy):
    name, formula, data, family, _ = source
    r = published("hiernet")[f"{name}_{hierarchy}"]
    x, y = standardised(data[r["columns"]]), data[formula.split()[0]].to_numpy(float)
    path = lk.hier_lasso(formula, data, family, hierarchy)
    assert_allclose(path.lambdas, r["lambda"], rtol=1e-10)
    for step, lam in enumerate(path.lambdas):
        model = path.at(lam)
        assert_optimal(model, x, y)
        main, products = parts(model)
        ours = loss(y, model.predict(scale="link"), family)
        ours += lam * penalty(main, products, hierarchy)
        assert ours <= r["objective"][step] * (1 + 1e-9)

        # R's slopes, given the best intercept, are no better either.
        r_main, r_products = (np.array(r[f"{k}_by_lambda"][step]) for k in ("main", "interactions"))
        eta = x @ r_main + (x @ r_products * x).sum(axis=1) / 2
        theirs = minimize_scalar(lambda b, eta=eta: loss(y, eta + b, family)).fun
        r_penalty = lam * penalty(r_main, r_products, hierarchy)
        assert -1e-9 < (theirs + r_penalty) / ours - 1 < 1e-5
        near = 0.02 if name == "diabetes" else 0.005  # R stops short of the optimum
        assert_allclose(main, r_main, atol=near)
        assert_allclose(products, r_products, atol=near)
        if (name, hierarchy) == ("wallabies", "strong"):  # R never moves its intercept from zero
            assert r["objective"][step] == pytest.approx(loss(y, eta, family) + r_penalty)
            assert ours < r["objective"][step] - 1


@pytest.mark.parametrize("hierarchy", HIERARCHIES)
def test_cross_validation_matches_hiernet(source, hierarchy):
    name, formula, data, family, seed = source
    r = published("hiernet")[f"{name}_{hierarchy}"]
    cv = lk.cv_hier_lasso(formula, data, family, hierarchy, seed=seed)
    for fold, rows in enumerate(r["cv_folds_one_based"], 1):
        assert sorted(rows) == (np.flatnonzero(cv.folds == fold) + 1).tolist()
    if (name, hierarchy) != ("wallabies", "strong"):  # R's errors there lack an intercept
        assert_allclose(cv.table["error"], r["cv_error"], rtol=1e-4)
        assert_allclose(cv.table["se"], r["cv_se"], rtol=1e-3)
        assert (cv.lambda_min, cv.lambda_1se) == pytest.approx((r["lambda_min"], r["lambda_1se"]))


def test_cross_validation_is_refitting_without_each_fold():
    data = lk.load("penguins")
    formula, folds = "sex ~ species + bill_depth_mm + body_mass_g", np.arange(len(data)) % 3
    cv = lk.cv_hier_lasso(formula, data, "binomial", folds=folds, lambdas=[20, 1])
    for lam, error in zip([20, 1], cv.table["error"]):
        wrong = []
        for fold in range(3):
            test = data[folds == fold].dropna(subset="sex")
            path = lk.hier_lasso(formula, data[folds != fold], "binomial", lambdas=lam)
            wrong.append(((path.predict(test) > 0.5) != (test["sex"] == "male")).mean())
        assert error == pytest.approx(np.mean(wrong))


@given(
    st.integers(0, 10_000),
    st.sampled_from([12, 40, 150]),
    st.integers(1, 8),
    st.sampled_from([0, 0.6, 0.999]),
    st.sampled_from(["gaussian", "binomial"]),
    st.sampled_from(HIERARCHIES),
)
def test_hierarchy_holds_at_every_penalty(seed, n, p, rho, family, hierarchy):
    rng = np.random.default_rng(seed)
    x = np.sqrt(1 - rho) * rng.normal(size=(n, p)) + np.sqrt(rho) * rng.normal(size=(n, 1))
    y = x[:, 0] + 2 * x[:, -1] * x[:, p // 2] + rng.normal(size=n)
    y = y if family == "gaussian" else 1.0 * (y > np.median(y))
    data = pd.DataFrame(x).add_prefix("x")
    path = lk.hier_lasso("y ~ .", data.assign(y=y), family, hierarchy)
    coef, rule = path.coef != 0, all if hierarchy == "strong" else any
    assert not coef.iloc[1:, 0].any()
    for lam, kept in coef.items():
        for term in kept.index[kept][1:]:
            assert rule(kept[parent] for parent in term.split(":")), (lam, term)
    assert_optimal(path.at(path.lambdas[seed % 20]), standardised(data), y)


def test_a_factor_is_not_multiplied_by_itself():
    data = lk.load("penguins").dropna()
    formula = "body_mass_g ~ species + sex + bill_length_mm"
    model = lk.hier_lasso(formula, data, lambdas=1).at(1)
    assert "speciesChinstrap:sexmale" in model.interactions
    assert "speciesChinstrap:speciesGentoo" not in model.coef
    x = pd.get_dummies(data[["species", "sex"]], drop_first=True, dtype=float)
    x = standardised(x.join(data["bill_length_mm"]))
    assert_optimal(model, x, data["body_mass_g"].to_numpy(float), np.array([0, 0, 1, 2]))


def test_a_tiny_penalty_gives_the_full_model():
    data = lk.load("wells")
    formula = "switch ~ arsenic + distance + education"
    full = lk.glm("switch ~ (arsenic + distance + education)^2", data, "binomial")
    path = lk.hier_lasso(formula, data, "binomial", lambdas=1e-6)
    assert_allclose(path.predict(data.head(50)), full.predict(data.head(50)), atol=1e-7)


def test_coefficients_multiply_the_standardised_columns():
    data = lk.load("mtcars")
    model = lk.hier_lasso("am ~ wt + hp + qsec", data, "binomial").at(0.05)
    x = pd.DataFrame(standardised(data[["wt", "hp", "qsec"]]), data.index, ["wt", "hp", "qsec"])
    x = x.assign(**{f"{a}:{b}": x[a] * x[b] for a, b in combinations(x, 2)}, **{"(Intercept)": 1})
    assert_allclose(model.predict(data), expit(x[model.coef.index] @ model.coef))


def test_a_pure_interaction_starts_the_path():
    data = pd.DataFrame({"a": [-1, -1, 1, 1] * 5, "b": [-1, 1] * 10})
    path = lk.hier_lasso("I(a * b) ~ a + b", data)
    assert path.table["interactions"].tolist() == [0] + [1] * 19


def test_constant_and_repeated_columns_change_nothing():
    data = lk.load("diabetes")
    plain = lk.hier_lasso("y ~ .", data)
    padded = lk.hier_lasso("y ~ .", data.assign(same=0.1, twice=2 * data["bmi"] + 1))
    assert not padded.coef.loc[["same", "twice"]].any(axis=None)
    assert_allclose(padded.coef.drop(["same", "twice"]), plain.coef, atol=1e-6)


def test_results_describe_themselves():
    cv = lk.cv_hier_lasso("y ~ .", lk.load("diabetes").assign(same=1), hierarchy="weak")
    for result in cv, cv.path, cv.best():
        assert repr(result).startswith("Lasso with weak hierarchy (gaussian): y ~ age + sex")
        assert "constant, so always zero: same" in result._repr_html_()


def test_a_gap_gives_a_missing_prediction_only_if_the_model_uses_it():
    data = lk.load("diabetes")
    new = data.head(3).assign(bmi=[np.nan, 25, 25], tc=[150, np.nan, 150])
    predicted = lk.hier_lasso("y ~ .", data).predict(new, penalty=3000)
    assert predicted.isna().tolist() == [True, False, False]


@pytest.mark.parametrize("search", [lk.hier_lasso, lk.cv_hier_lasso, lk.ramp])
@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("mpg ~ wt * hp", {}, "Remove wt:hp"),
        ("mpg ~ wt + offset(hp)", {}, "no offset"),
        ("mpg ~ wt + hp - 1", {}, "intercept"),
        ("mpg ~ 1", {}, "predictor"),
        ("mpg ~ wt", {"hierarchy": "stong"}, "Did you mean 'strong'"),
        ("carb ~ wt", {"family": "poisson"}, "no family 'poisson'"),
        ("cbind(carb, gear) ~ wt", {"family": "binomial"}, "two classes"),
    ],
)
def test_bad_requests_are_refused(search, formula, options, message):
    with pytest.raises(lk.LabkitError, match=message):
        search(formula, lk.load("mtcars"), **options)


def test_the_default_path_stops_once_the_model_is_huge(monkeypatch):
    monkeypatch.setattr("labkit.selection.interactions.hierarchy.MAX_TERMS", 8)
    with pytest.warns(lk.LabkitWarning, match="stops at lambda = 2251"):
        assert len(lk.cv_hier_lasso("y ~ .", lk.load("diabetes")).table) == 10


def test_too_many_columns_are_refused():
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 502))).add_prefix("x")
    with pytest.raises(lk.LabkitError, match="at most 500 columns"):
        lk.cv_hier_lasso("x0 ~ .", data)


def test_the_map_draws_the_chosen_coefficients():
    cv = lk.cv_hier_lasso("y ~ .", lk.load("diabetes"))
    ax = lk.plots.interaction_map(cv)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == ["sex", "bmi", "map", "hdl", "ltg", "glu"]
    cells = ax.collections[0].get_array()
    assert cells.count() == 8
    assert cells[2, 1] == cv.coef["bmi:map"]
    assert not lk.plots.interaction_map(cv.path.at(1e6)).collections
    assert lk.plots.cv(cv).get_ylabel() == "Mean squared error"
    with pytest.raises(lk.LabkitError, match=r"\.at\(penalty\)"):
        lk.plots.interaction_map(cv.path)
    plt.close("all")

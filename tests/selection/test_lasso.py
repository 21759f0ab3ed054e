import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import labkit as lk
from tests.support import field_case, from_r, published

R = from_r("lasso")
DATA = pd.DataFrame(R["data"])
RIGHT = "a * g + b + big"
CARS = lk.load("mtcars")


def label(case):
    return "-".join(str(case[key]) for key in ("family", "alpha", "extras") if key in case)


def assert_path(path, case):
    rows = R["rows"]
    assert list(path.coef.index) == R["names"]
    assert len(path.table) == case["length"]
    assert_allclose(path.table["lambda"][rows], case["lambda"], rtol=1e-9)
    assert_allclose(path.table["deviance"][rows], case["deviance"], rtol=1e-7)
    assert path.table["nonzero"][rows].tolist() == case["df"]
    assert_allclose(path.coef.iloc[:, rows].T, case["coef"], rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("case", R["paths"], ids=label)
def test_paths_match_glmnet(case):
    formula = f"{case['family']} ~ {RIGHT}" + " + offset(log(exposure))" * case["extras"]
    weights = "w" if case["extras"] else None
    assert_path(lk.lasso(formula, DATA, case["family"], case["alpha"], weights=weights), case)


def test_grouped_binomial_matches_glmnet():
    assert_path(lk.lasso(f"cbind(successes, failures) ~ {RIGHT}", DATA, "binomial"), R["grouped"])


@pytest.mark.parametrize("case", R["wide"], ids=label)
def test_more_columns_than_rows_matches_glmnet(case):
    i, j = np.arange(1, 21)[:, None], np.arange(1, 61)
    data = pd.DataFrame(np.sin(i * j + j**2 * np.sqrt(i))).add_prefix("x")
    y = 2 * data["x0"] - data["x1"] + np.cos(i[:, 0])
    data["y"] = y if case["family"] == "gaussian" else y > 0
    path = lk.lasso("y ~ .", data, case["family"], case["alpha"])
    assert (len(path.lambdas), path.nonzero[-1]) == (case["length"], case["df"])
    assert path.lambdas[-1] == pytest.approx(case["lambda"])
    assert_allclose(path.coef.iloc[:6, -1], case["coef"], atol=1e-6)


def test_ionosphere_is_the_converged_path():
    expected = published("ionosphere")["converged"]
    path = lk.lasso("Class ~ .", lk.load("ionosphere"), "binomial")
    assert_allclose(path.table["lambda"], expected["lambda"], rtol=1e-9)
    assert_allclose(path.table["deviance"], expected["deviance"], rtol=1e-6)
    assert path.table["nonzero"].tolist() == expected["nonzero"]
    for criterion in "aic", "bic":
        assert path.table[criterion].idxmin() + 1 == expected[f"{criterion}_index_one_based"]
        coef = pd.Series(expected[f"coef_at_{criterion}"])
        assert_allclose(path.best(criterion).coef[coef.index], coef, atol=1e-4)
    assert not path.coef.loc["V2"].any()
    assert "the event is good; constant, so always zero: V2" in repr(path)


def test_columns_on_very_different_scales():
    data, expected = field_case(20)
    formula = "y ~ income + ratio + age + noise"
    assert lk.lasso(formula, data).lambdas[0] == pytest.approx(expected["lambda_max"])
    for alpha, name in (1, "lasso_at_0.5"), (0, "ridge_at_0.5"):
        fit = lk.lasso(formula, data, alpha=alpha).at(0.5)
        assert fit.coef.to_dict() == pytest.approx(expected[name], rel=1e-6)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("alpha", [1, 0.5, 0])
def test_a_vanishing_penalty_gives_the_glm_and_its_criteria(family, alpha):
    formula = f"{family} ~ a + b + g"
    fit = lk.glm(formula, DATA, family, weights="w")
    path = lk.lasso(formula, DATA, family, alpha, 1e-10, weights="w")
    assert_allclose(path.predict(DATA), fit.predict(DATA), rtol=1e-6)
    assert_allclose(path.table.loc[0, ["aic", "bic"]], lk.glance(fit)[["aic", "bic"]].tolist())


def test_ridge_degrees_of_freedom_are_the_trace_of_its_hat_matrix():
    x = CARS[["wt", "hp", "qsec"]].to_numpy()
    z, ridge = (x - x.mean(axis=0)) / x.std(axis=0), 32 * 4.0 / CARS["mpg"].std(ddof=0)
    hat = z @ np.linalg.solve(z.T @ z + ridge * np.eye(3), z.T)
    path = lk.lasso("mpg ~ wt + hp + qsec", CARS, alpha=0, lambdas=4)
    assert path.table["df"][0] == pytest.approx(np.trace(hat))
    assert_allclose(path.standardised.iloc[1:, 0], path.coef.iloc[1:, 0] * x.std(axis=0))


def test_the_lasso_keeps_the_first_of_two_copies_and_ridge_shares():
    data = CARS.assign(again=3 - 2 * CARS["wt"])
    path, plain = lk.lasso("mpg ~ wt + hp + again", data), lk.lasso("mpg ~ wt + hp", data)
    assert not path.coef.loc["again"].any()
    assert_allclose(path.table, plain.table)
    ridge = lk.lasso("mpg ~ wt + hp + again", data, alpha=0).at(1).coef
    assert ridge["wt"] == pytest.approx(-2 * ridge["again"])


def test_separable_classes_have_a_finite_path_that_ends_at_a_near_perfect_fit():
    path = lk.lasso("I(wt > 3.3) ~ I(wt) + hp", CARS, "binomial")
    assert np.isfinite(path.coef).all(axis=None)
    assert path.table["deviance"].iloc[-1] < 0.01 * path.table["deviance"][0]
    assert ((path.predict(penalty=1e-9) > 0.5) == (CARS["wt"] > 3.3)).all()


def test_predictions_follow_the_new_rows_and_the_event():
    penguins = lk.load("penguins")
    fit = lk.lasso("sex ~ body_mass_g + species", penguins, "binomial").best()
    flipped = lk.lasso("sex ~ body_mass_g + species", penguins, "binomial", event="female").best()
    new = penguins.iloc[[3, 0, 0]]
    predicted = fit.predict(new)
    assert predicted.index.equals(new.index)
    assert predicted.isna().tolist() == [True, False, False]
    assert_allclose(predicted, 1 - flipped.predict(new), atol=1e-6)
    assert_allclose(fit.predict(new, "link"), np.log(predicted / (1 - predicted)))
    assert (fit.event, flipped.event) == ("male", "female")
    assert "11 dropped for missing values" in repr(fit)


def test_a_criterion_that_chooses_a_saturated_linear_model_warns():
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 60))).add_prefix("x")
    with pytest.warns(lk.LabkitWarning, match="cv_lasso"):
        lk.lasso("x0 ~ .", data).best("aic")


@pytest.mark.parametrize(
    "formula, options, message",
    [
        ("mpg ~ wt", {"alpha": 5}, "scikit-learn"),
        ("mpg ~ wt", {"family": "gamma"}, "no family 'gamma'"),
        ("mpg ~ wt", {"lambdas": [1, 0]}, "positive number"),
        ("mpg ~ wt", {"lambdas": []}, "positive number"),
        ("mpg ~ wt", {"lambdas": "min"}, "positive number"),
        ("mpg ~ wt", {"lambdas": np.inf}, "finite"),
        ("mpg ~ wt - 1", {}, "intercept"),
        ("mpg ~ 1", {}, "predictor that varies"),
        ("mpg ~ I(0 * wt)", {}, "predictor that varies"),
        ("I(0 * mpg) ~ wt", {}, "never varies"),
    ],
)
def test_bad_input_is_named(formula, options, message):
    with pytest.raises(lk.LabkitError, match=message):
        lk.lasso(formula, CARS, **options)


def test_a_whole_path_does_not_guess_which_model_is_meant():
    path = lk.lasso("mpg ~ wt + hp", CARS)
    with pytest.raises(lk.LabkitError, match="many models"):
        path.predict(CARS)
    with pytest.raises(lk.LabkitError, match="one penalty"):
        path.at([1, 2])

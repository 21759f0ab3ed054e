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


def assert_curve(cv, case):
    assert_allclose(cv.table["error"][R["rows"]], case["error"], rtol=1e-6)
    assert_allclose(cv.table["se"][R["rows"]], case["se"], rtol=1e-5)
    assert_allclose([cv.lambda_min, cv.lambda_1se], [case["lambda_min"], case["lambda_1se"]])


@pytest.mark.parametrize("case", R["curves"], ids="{0[family]}-{0[measure]}-{0[extras]}".format)
def test_every_measure_matches_cv_glmnet(case):
    formula = f"{case['family']} ~ {RIGHT}" + " + offset(log(exposure))" * case["extras"]
    options = {"alpha": 0.4, "weights": "w"} if case["extras"] else {}
    cv = lk.cv_lasso(
        formula, DATA, case["family"], folds=4, seed=7, measure=case["measure"], **options
    )
    assert_curve(cv, case)


def test_tiny_folds_and_grouped_counts_match_cv_glmnet():
    assert_curve(lk.cv_lasso(f"gaussian ~ {RIGHT}", DATA, folds=40, seed=7), R["small_folds"])
    grouped = f"cbind(successes, failures) ~ {RIGHT}"
    assert_curve(lk.cv_lasso(grouped, DATA, "binomial", folds=4, seed=7), R["grouped"])


def test_ionosphere():
    expected = published("ionosphere")["converged"]["cv_seed_1"]
    cv = lk.cv_lasso("Class ~ .", lk.load("ionosphere"), "binomial", measure="class")
    assert cv.folds.tolist() == expected["fold"]
    assert_allclose(cv.table[["error", "se"]].T, [expected["error"], expected["se"]])
    assert cv.lambda_min == pytest.approx(expected["lambda_min"])
    assert cv.lambda_1se == pytest.approx(expected["lambda_1se"])


def test_columns_are_standardised_within_each_fold():
    data, expected = field_case(20)
    expected = expected["cv"]
    formula = "y ~ income + ratio + age + noise"
    cv = lk.cv_lasso(formula, data, folds="fold", lambdas=expected["lambda"][::-1])
    assert_allclose(cv.table[["error", "se"]].T, [expected["cvm"], expected["cvsd"]], rtol=1e-6)
    assert (cv.lambda_min, cv.lambda_1se) == (expected["lambda_min"], expected["lambda_1se"])


def test_a_class_too_rare_for_the_folds():
    data, expected = field_case(21)
    message = "Too few cases of .*: holding out fold 1 leaves 1. Use stratified folds"
    with pytest.raises(lk.LabkitError, match=message):
        lk.cv_lasso("y ~ x1 + x2", data, "binomial", folds=data["fold"])
    coef = lk.lasso("y ~ x1 + x2", data, "binomial").at(0.05).coef
    assert coef.to_dict() == pytest.approx(expected["full_data_lasso_at_0.05"], rel=1e-6)
    folds = lk.folds(data, 4, stratify="y")
    assert lk.cv_lasso("y ~ x1 + x2", data, "binomial", folds=folds).table.notna().all(axis=None)
    with pytest.raises(lk.LabkitError, match="for an AUC, fold . has 0"):
        lk.cv_lasso("y ~ x1 + x2", data, "binomial", folds=folds, measure="auc")


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_folds_solved_together_equal_folds_fitted_alone(family):
    # One column is constant without the first row, and another is on a far smaller scale.
    data = DATA.assign(rare=np.arange(90) == 0, b=DATA["b"].mask(DATA.index == 0, 999_999))
    formula, folds, lambdas = f"{family} ~ a + b + g + rare", np.arange(90) % 3, [0.1, 0.01]
    cv = lk.cv_lasso(formula, data, family, folds=folds, measure="mae", lambdas=lambdas)
    misses = np.zeros(2)
    for fold in range(3):
        train, test = data[folds != fold].astype({"rare": int}), data[folds == fold]
        path, test = lk.lasso(formula, train, family, lambdas=lambdas), test.astype({"rare": int})
        misses += [(path.predict(test, penalty=at) - test[family]).abs().sum() for at in lambdas]
    assert_allclose(cv.table["error"], misses / 90 * (2 if family == "binomial" else 1), rtol=1e-6)


def test_labels_follow_their_rows_when_some_are_dropped():
    gappy = CARS.assign(wt=CARS["wt"].mask(CARS["cyl"] == 6), fold=list("abcd") * 8)
    cv = lk.cv_lasso("mpg ~ wt + hp", gappy, folds=gappy["fold"][::-1])
    assert_allclose(cv.table, lk.cv_lasso("mpg ~ wt + hp", gappy.dropna(), folds="fold").table)


def test_the_result_predicts_at_either_choice_or_any_penalty():
    cv = lk.cv_lasso("mpg ~ .", CARS)
    for penalty, number in ("1se", cv.lambda_1se), ("min", cv.lambda_min), (0.123, 0.123):
        alone = lk.lasso("mpg ~ .", CARS, lambdas=number)
        assert_allclose(cv.predict(CARS, penalty=penalty), alone.predict(CARS), rtol=1e-6)
    assert cv.predict(CARS).equals(cv.predict(penalty="1se"))
    assert cv.coef.equals(cv.path.at(cv.lambda_1se).coef)
    assert "smallest tried" in repr(lk.cv_lasso("mpg ~ .", CARS, lambdas=[5, 4]))


def test_repeats_continue_r_stream_for_each_number_of_folds():
    runs = lk.repeat_cv_lasso(f"gaussian ~ {RIGHT}", DATA, folds=[10, 5], seed=7, repeats=3)
    assert runs["repeat"].tolist() == [1, 2, 3] * 2
    assert_allclose(runs.loc[runs["folds"] == 5, ["lambda_min", "lambda_1se"]], R["repeated"])
    with pytest.raises(lk.LabkitError, match="draw their own folds"):
        lk.repeat_cv_lasso("mpg ~ .", CARS, folds=lk.folds(CARS))


@pytest.mark.parametrize(
    "formula, options, message",
    [
        ("mpg ~ .", {"folds": 1}, "2 or more"),
        ("mpg ~ .", {"nfolds": 5}, "Write folds="),
        ("mpg ~ .", {"lambda_": 1}, "Write lambdas="),
        ("mpg ~ .", {"folds": 33}, "fewer folds"),
        ("mpg ~ .", {"folds": [1, 2]}, "32 rows"),
        ("mpg ~ .", {"folds": [1] * 32}, "two distinct"),
        ("mpg ~ .", {"folds": [1, 2, 3, None] * 8}, "every row"),
        ("mpg ~ .", {"folds": "gear"}, "out of the formula"),
        ("mpg ~ wt", {"folds": "am", "weights": "am"}, "Every weight in fold 0"),
        ("mpg ~ .", {"measure": "auc"}, "binomial"),
        ("mpg ~ .", {"measure": "rmse"}, "Did you mean 'mse'"),
        ("I(carb == 8) ~ wt", {}, "never varies"),
    ],
)
def test_bad_input_is_named(formula, options, message):
    with pytest.raises(lk.LabkitError, match=message):
        lk.cv_lasso(formula, CARS, **options)


def test_a_response_that_is_constant_outside_one_fold_is_refused():
    data = pd.DataFrame({"x": range(9), "y": [0, 9, 5, 5, 5, 5, 5, 5, 5]})
    with pytest.raises(lk.LabkitError, match="Without fold a, the response never varies"):
        lk.cv_lasso("y ~ x", data, folds=list("aaabbbccc"))


def test_results_are_scored_like_any_other_model():
    from sklearn.model_selection import KFold, cross_val_predict

    train, test = CARS.iloc[16:], CARS.iloc[:16]
    cv = lk.cv_lasso("mpg ~ wt + hp", train, folds=4)
    table = lk.compare_models({"cv": cv, "bic": cv.path.best()}, test)
    assert table.loc["cv", "mae"] == pytest.approx((cv.predict(test) - test["mpg"]).abs().mean())
    model = lk.estimator(lambda rows: lk.cv_lasso("mpg ~ wt + hp", rows, folds=4))
    assert_allclose(cross_val_predict(model, CARS, CARS["mpg"], cv=KFold(2))[:16], cv.predict(test))


def test_frames_made_elsewhere_give_the_same_answer():
    foreign = CARS.convert_dtypes(dtype_backend="pyarrow").set_axis(["car"] * 32)
    cv, plain = lk.cv_lasso("mpg ~ .", foreign), lk.cv_lasso("mpg ~ .", CARS)
    assert_allclose(cv.table, plain.table)
    assert_allclose(cv.predict(foreign), plain.predict(CARS))

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import labkit as lk
from tests.support import from_r

R = from_r("metrics")["folds"]
PENGUINS, CARS = lk.load("penguins"), lk.load("mtcars")
DATA = PENGUINS.dropna()
FOLDS = np.arange(1, len(DATA) + 1) % 4
SIZES = ["body_mass_g", "bill_depth_mm"]


@pytest.mark.parametrize(
    "model",
    [
        lk.glm("sex ~ body_mass_g + bill_depth_mm", DATA, "binomial"),
        lk.glm("sex ~ body_mass_g + bill_depth_mm", DATA, "binomial", event="female"),
        lambda train: LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10).fit(
            train[SIZES], train["sex"]
        ),
    ],
)
def test_a_classifiers_folds_score_as_in_r(model):
    table = lk.cross_validate(model, DATA, FOLDS, response="sex").table
    assert table["accuracy"].tolist() == pytest.approx(R["accuracy"])
    assert table["auc"].tolist() == pytest.approx(R["roc_auc"])
    assert (-table["log_loss"]).tolist() == pytest.approx(R["neg_log_loss"])


def test_a_regressions_folds_score_as_in_r():
    fit = lk.lm("body_mass_g ~ flipper_length_mm + species", DATA)
    table = lk.cross_validate(fit, DATA.assign(part=FOLDS), "part").table
    assert (-table["rmse"]).tolist() == pytest.approx(R["neg_root_mean_squared_error"])


def test_sorted_rows_are_shuffled_and_missing_ones_counted():
    result = lk.cross_validate(lk.lm("body_mass_g ~ flipper_length_mm", PENGUINS), PENGUINS, 5)
    assert result.table["r_squared"].mean() == pytest.approx(0.75, abs=0.02)
    assert result.predictions.index.equals(PENGUINS.index)
    assert result.table["n"].sum() == 342 and "2 rows with a missing value" in repr(result)


@pytest.mark.parametrize(
    "model",
    [
        lk.lm("mpg ~ wt", CARS),
        lambda train: LinearRegression().fit(train[["wt"]], train["mpg"]),
    ],
)
def test_leaving_one_out_gives_the_press_residuals(model):
    cars = CARS.set_axis([0] * 32)
    rows = lk.augment(lk.lm("mpg ~ wt", CARS))
    result = lk.cross_validate(model, cars, folds=32, response="mpg")
    np.testing.assert_allclose(cars["mpg"] - result.predictions, rows["resid"] / (1 - rows["hat"]))


def test_a_procedure_sees_only_the_training_rows_of_lk_folds():
    seen = []

    def procedure(train):
        seen.append(list(train.index))
        return lk.step(lk.lm("mpg ~ wt + drat", train))

    lk.cross_validate(procedure, CARS, folds=3, seed=7)
    assert seen == [list(CARS.index[lk.folds(CARS, 3, 7) != fold]) for fold in (1, 2, 3)]


def test_three_classes():
    result = lk.cross_validate(lambda d: lk.multinomial("species ~ bill_length_mm", d), DATA, 3)
    right = result.predictions.idxmax(axis=1) == DATA["species"]
    assert result.scores["accuracy"] == pytest.approx(right.mean())


@pytest.mark.parametrize(
    ("model", "folds", "message"),
    [
        (lambda train: lk.lm("mpg ~ wt", CARS), 5, "never uses"),
        (lk.step(lk.lm("mpg ~ wt", CARS)), 5, "run again in each fold"),
        (lk.lm("mpg ~ factor(carb)", CARS), 5, "With fold . held out.*carb"),
        (lk.lm("mpg ~ wt", CARS), [1, 2], "a label for each"),
        (lk.lm("mpg ~ wt", CARS), [1] * 32, "two distinct"),
        (lambda train: train.mean, 5, "labkit model"),
    ],
)
def test_mistakes_are_named(model, folds, message):
    with pytest.raises(lk.LabkitError, match=message):
        lk.cross_validate(model, CARS, folds)

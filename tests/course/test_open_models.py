"""An open model's score is scikit-learn's, whatever form its predictions take."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import labkit as lk
from labkit.course.answers import Reading
from labkit.course.checks.open_models import (
    OpenModelCheck,
    declared_task,
    held_out_task,
    practice_task,
)
from labkit.course.comparing import compare
from labkit.course.keys import Key

BIRDS = lk.load("penguins").rename(columns={"body_mass_g": "mass", "bill_depth_mm": "depth"})
TRAIN, TEST = BIRDS.dropna().iloc[::2], BIRDS.dropna().iloc[1::2]
SEX = lk.glm("sex ~ mass + depth", TRAIN, "binomial")
SPECIES = lk.multinomial("species ~ mass", TRAIN)
MASS = lk.lm("mass ~ depth + species", TRAIN)
IS_MALE, CHANCE = TEST.sex == "male", SEX.predict(TEST)


@pytest.fixture
def task(tmp_path):
    def make(score, outcome, rows=TEST):
        rows.to_csv(tmp_path / "new.csv", index=False)
        return held_out_task(declared_task(None, score, outcome), tmp_path / "new.csv")

    return make


def given(model, task):
    return Reading.of(Key(task)).read("model", model, {})


@pytest.mark.parametrize(
    ("model", "score", "outcome", "expected"),
    [
        (SEX, "auc", "sex", metrics.roc_auc_score(IS_MALE, CHANCE)),
        (SEX, "brier", "sex", metrics.brier_score_loss(IS_MALE, CHANCE)),
        (SEX, "log_loss", "sex", metrics.log_loss(IS_MALE, CHANCE)),
        (SEX, "accuracy", "sex", metrics.accuracy_score(IS_MALE, CHANCE > 0.5)),
        (lambda new: new.mass, "auc", "sex", metrics.roc_auc_score(IS_MALE, TEST.mass)),
        (lambda new: new.mass > 4000, "accuracy", "sex", np.mean((TEST.mass > 4000) == IS_MALE)),
        (
            lambda new: ["Adelie"] * len(new),
            "accuracy",
            "species",
            np.mean(TEST.species == "Adelie"),
        ),
        (SPECIES, "log_loss", "species", metrics.log_loss(TEST.species, SPECIES.predict(TEST))),
        (MASS, "mae", "mass", metrics.mean_absolute_error(TEST.mass, MASS.predict(TEST))),
        (
            lambda new: MASS.predict(new.sort_values("depth")),
            "rmse",
            "mass",
            metrics.root_mean_squared_error(TEST.mass, MASS.predict(TEST)),
        ),
    ],
)
def test_scores(task, model, score, outcome, expected):
    found = task(score, outcome)
    assert OpenModelCheck(Key(found)).score(given(model, found)) == pytest.approx(expected)


def test_marks_rise_from_the_baseline_to_the_solution(task):
    found = task("rmse", "mass")
    assert found["baseline"] == pytest.approx(TEST.mass.std(ddof=0))
    rmse = metrics.root_mean_squared_error(TEST.mass, MASS.predict(TEST))
    halfway = 2 * rmse - found["baseline"]
    for solution, credit in [(rmse, 1), (rmse + 50, 1), (halfway, 0.5)]:
        assert compare(given(MASS, found), Key(found | {"solution": solution})).credit == credit


def test_a_model_that_would_fail_in_grading_fails_on_the_made_up_rows(task):
    practice = practice_task(task("auc", "sex", TEST.assign(mass=TEST.mass.shift())))

    def said(*steps):
        columns = make_column_transformer((make_pipeline(*steps), ["mass"]), (OneHotEncoder(), [1]))
        model = make_pipeline(columns, LogisticRegression()).fit(
            TRAIN[["mass", "island"]], TRAIN.sex
        )
        return compare(given(model, practice), Key(practice)).message

    assert said(SimpleImputer(), StandardScaler()).startswith("It can predict.")
    assert "NaN" in said(StandardScaler())
    assert "no prediction" in compare(given(SEX, practice), Key(practice)).message


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (0.9, "type float"),
        (lambda new: 0.5, "one prediction for each row"),
        (lambda new: new.mass, "not probabilities"),
        (lambda new: new.island, "neither numbers nor"),
        (lambda new: new.mass * np.nan, "are missing"),
        (LogisticRegression(), "NotFittedError"),
        (LinearRegression().fit(TRAIN[["mass"]].to_numpy(), TRAIN.depth), "Fit a Pipeline"),
    ],
)
def test_an_answer_that_cannot_predict_is_told_why(task, model, said):
    practice = practice_task(task("brier", "sex"))
    verdict = compare(given(model, practice), Key(practice))
    assert verdict.status == "wrong" and said in verdict.message

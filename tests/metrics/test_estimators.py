from functools import partial

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    PredefinedSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)

import labkit as lk
from tests.support import from_r

R = from_r("metrics")["folds"]
DATA = lk.load("penguins").dropna()[["sex", "body_mass_g", "bill_depth_mm"]]
FOLDS = PredefinedSplit(np.arange(1, len(DATA) + 1) % 4)


def logistic(event=None, kind=None):
    return lk.estimator(
        lambda train: lk.glm("sex ~ .", train, family="binomial", event=event), kind
    )


def scores(model, x, y, scoring=None, cv=FOLDS):
    return cross_val_score(model, x, y, cv=cv, scoring=scoring, error_score="raise").tolist()


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "neg_log_loss"])
@pytest.mark.parametrize("event", [None, "female"])
@pytest.mark.parametrize("x", [DATA, DATA.drop(columns="sex")])
def test_a_classifier_scores_as_in_r(x, event, scoring):
    assert scores(logistic(event), x, DATA["sex"], scoring) == pytest.approx(R[scoring])


@pytest.mark.parametrize("dropped", [[], ["body_mass_g"]])
def test_a_regressor_scores_as_in_r(dropped):
    data, scoring = lk.load("penguins").dropna(), "neg_root_mean_squared_error"
    model = lk.estimator(lambda train: lk.lm("body_mass_g ~ flipper_length_mm + species", train))
    assert not is_classifier(model)
    found = scores(model, data.drop(columns=dropped), data["body_mass_g"], scoring)
    assert found == pytest.approx(R[scoring])


@pytest.mark.parametrize(
    "y",
    [
        DATA["sex"] == "female",
        DATA["sex"].to_numpy(),
        DATA["sex"].cat.reorder_categories(["male", "female"]),
    ],
)
def test_y_may_spell_the_classes_otherwise(y):
    assert scores(logistic(), DATA, y, "roc_auc") == pytest.approx(R["roc_auc"])


@pytest.mark.parametrize("x", [DATA, DATA.drop(columns="sex")])
def test_held_out_probabilities(x):
    male = cross_val_predict(logistic(), x, DATA["sex"], cv=FOLDS, method="predict_proba")[:, 1]
    losses = [lk.log_loss(DATA["sex"].iloc[rows], male[rows]) for _, rows in FOLDS.split()]
    assert losses == pytest.approx(-np.array(R["neg_log_loss"]))


def test_folds_are_stratified_for_a_declared_classifier():
    data = DATA.sort_values("sex")
    expected = scores(logistic(), data, data["sex"], cv=StratifiedKFold(2))
    assert scores(logistic(kind="classifier"), data, data["sex"], cv=2) == expected


LINE = lk.lm("body_mass_g ~ sex", DATA)


@pytest.mark.parametrize(
    "procedure", [partial(lk.lm, LINE.formula), lambda train: lk.refit(LINE, data=train), LINE]
)
def test_a_regressor_of_whole_numbers_gets_plain_folds_however_it_is_written(procedure):
    plain, y = lk.estimator(lambda train: lk.lm(LINE.formula, train)), DATA["body_mass_g"]
    assert scores(lk.estimator(procedure), DATA, y, cv=5) == scores(plain, DATA, y, cv=KFold(5))


def test_a_wrong_kind_is_refused():
    with pytest.raises(lk.LabkitError, match="kind='classifier'"):
        logistic(kind="regressor").fit(DATA, DATA["sex"])


def test_the_procedure_sees_training_rows_only_and_cannot_change_them():
    seen, data = [], DATA.copy()

    def procedure(train):
        seen.append(set(train.index))
        train["extra"] = 1
        return lk.step(lk.glm("sex ~ . - extra", lk.downsample(train, "sex"), family="binomial"))

    scores(lk.estimator(procedure), data, data["sex"])
    assert seen == [set(data.index[rows]) for rows, _ in FOLDS.split()]
    assert data.equals(DATA)


def test_the_held_out_response_changes_no_prediction():
    model = logistic().fit(DATA, DATA["sex"])
    np.testing.assert_equal(model.predict_proba(DATA), model.predict_proba(DATA.assign(sex="male")))


def test_three_classes_and_a_tuned_threshold():
    data = lk.load("penguins").dropna()
    model = lk.estimator(lambda train: lk.multinomial("species ~ bill_length_mm", train))
    fitted = model.fit(data, data["species"])
    assert fitted.predict(data).tolist() == fitted.model_.predict(data).idxmax(axis=1).tolist()
    search = GridSearchCV(logistic(), {"threshold": [0.01, 0.5]}, cv=FOLDS).fit(DATA, DATA["sex"])
    assert search.best_score_ == pytest.approx(np.mean(R["accuracy"]))


@pytest.mark.parametrize(
    ("procedure", "y", "message"),
    [
        (lambda train: lk.lm("body_mass_g ~ sex", DATA), DATA["body_mass_g"], "never uses"),
        (lk.step(LINE), DATA["body_mass_g"], "run again in each fold"),
        (lambda train: lk.lm("log(body_mass_g) ~ sex", train), DATA["body_mass_g"], "something"),
        (
            lambda train: lk.lm("body_mass_g ~ .", train),
            DATA["body_mass_g"].rename("y"),
            "column 'y'",
        ),
        (lambda train: lk.lm("body_mass_g ~ sez", train), DATA["body_mass_g"].to_numpy(), "sez"),
        (lambda train: lk.lm("body_mass_g ~ sex", train), DATA["body_mass_g"][::-1], "indexes"),
        (lambda train: train.mean, DATA["body_mass_g"], "labkit model"),
    ],
)
@pytest.mark.filterwarnings("ignore:The fit is perfect")
def test_mistakes_are_named(procedure, y, message):
    with pytest.raises(lk.LabkitError, match=message):
        lk.estimator(procedure).fit(DATA, y).predict(DATA)

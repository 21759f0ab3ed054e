import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import labkit as lk
from tests.support import from_r, outside_file, published

R = from_r("metrics")
PENGUINS = lk.load("penguins").dropna()
TRAIN, TEST = PENGUINS.iloc[::2], PENGUINS.iloc[1::2]


def logistic(right="body_mass_g", data=TRAIN, **options):
    return lk.glm(f"sex ~ {right}", data, family="binomial", **options)


def linear(left="body_mass_g", data=TRAIN):
    return lk.lm(f"{left} ~ flipper_length_mm", data)


def test_classifiers_agree_with_r():
    table = lk.compare_models(
        {"mass": logistic(), "both": logistic("body_mass_g + bill_depth_mm")}, TEST
    )
    for name, expected in R["classifiers"].items():
        assert table.loc[name, list(expected)].to_dict() == pytest.approx(expected)
    assert "event: male" in repr(table)
    assert "note" not in table


def test_a_regression_agrees_with_r():
    row = lk.compare_models({"line": linear()}, TEST).loc["line"]
    assert row[list(R["regression"])].to_dict() == pytest.approx(R["regression"])


@pytest.mark.filterwarnings("ignore::labkit.errors.LabkitWarning")  # the split warns of CALC
def test_the_published_obesity_models_score_as_in_r():
    outside_file("obesity")
    data, expected = lk.load("obesity"), published("obesity")
    data["Obese"] = data["NObeyesdad"].astype(str).str.startswith("Obesity")
    for name in ["FCVC", "CH2O", "FAF"]:
        data[name] = pd.Categorical(data[name].astype(float).round(), ordered=True)
    train, test = lk.split(data, test=0.4, seed=1759442669)
    formulas = {"simple": "Obese ~ NCP", "forward": expected["forward"]["final"]["formula"]}
    fits = {name: lk.glm(text, train, family="binomial") for name, text in formulas.items()}
    table = lk.compare_models(fits, test)
    for name, fit in fits.items():
        figures = expected[f"test_{name}"]
        result = lk.confusion(test["Obese"], lk.classify(fit.predict(test)))
        for cell in ["tp", "fp", "fn", "tn"]:
            assert result.by_class.loc[True, cell] == figures[cell]
        for metric in ["Accuracy", "Kappa", "Sensitivity", "Specificity", "Precision", "F1"]:
            assert table.loc[name, metric.lower()] == pytest.approx(figures[metric])


def test_a_row_that_one_model_lacks_is_left_out_for_all():
    fits = {"mass": logistic(), "both": logistic("body_mass_g + bill_depth_mm")}
    test = TEST.set_axis([0] * len(TEST))
    test.iloc[:20, test.columns.get_loc("bill_depth_mm")] = np.nan
    table = lk.compare_models(fits, test)
    np.testing.assert_allclose(table, lk.compare_models(fits, TEST.iloc[20:]))
    assert "20 rows with a missing value" in repr(table)


def test_the_fits_own_event_is_scored():
    male, female = (
        lk.compare_models({"m": logistic(event=event)}, TEST).loc["m"] for event in (None, "female")
    )
    assert female["auc"] == pytest.approx(R["classifiers"]["mass"]["auc"])
    assert female["sensitivity"] == male["specificity"] != male["sensitivity"]


def test_aic_is_withheld_when_the_training_rows_differ():
    table = lk.compare_models({"all": linear(), "some": linear(data=TRAIN.iloc[5:])}, TEST)
    assert table["aic"].isna().all()
    assert table["rmse"].notna().all()
    assert "different rows" in table.loc["all", "note"]


def test_a_count_models_aic_is_not_set_beside_a_linear_ones():
    cars = lk.load("mtcars")
    fits = {"lm": lk.lm("carb ~ hp", cars), "poisson": lk.glm("carb ~ hp", cars, "poisson")}
    assert lk.compare_models(fits, cars)["aic"].isna().all()


def test_an_undefined_metric_has_a_note():
    row = lk.compare_models({"null": logistic("1")}, TEST, threshold=0.9).loc["null"]
    assert np.isnan(row["precision"])
    assert "no row is predicted 'male'" in row["note"]
    assert row["auc"] == 0.5


def test_selection_results_are_scored_by_their_predictions():
    formula = "body_mass_g ~ flipper_length_mm + bill_depth_mm"
    lasso = lk.cv_lasso(formula, TRAIN, folds=3)
    table = lk.compare_models({"lasso": lasso, "step": lk.step(linear())}, TEST)
    errors = TEST["body_mass_g"] - lasso.predict(TEST)
    assert table["rmse"].tolist() == pytest.approx(
        [(errors**2).mean() ** 0.5, R["regression"]["rmse"]]
    )
    assert table["aic"].isna().tolist() == [True, False]


def test_multinomial_fits_are_scored():
    fit = lk.multinomial("species ~ bill_length_mm", TRAIN)
    row = lk.compare_models({"m": fit}, TEST).loc["m"]
    assert row["accuracy"] == (fit.predict(TEST).idxmax(axis=1) == TEST["species"]).mean()
    two = lk.compare_models({"m": lk.multinomial("sex ~ body_mass_g", TRAIN)}, TEST)
    assert two.loc["m", "log_loss"] == pytest.approx(R["classifiers"]["mass"]["log_loss"])


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (lambda: {"y": linear(), "log": linear("log(body_mass_g)")}, "different scales"),
        (lambda: {"a": logistic(), "b": logistic(event="female")}, "different events"),
        (lambda: {"few": logistic("island", TRAIN[TRAIN["island"] != "Dream"])}, "'few'.*Dream"),
        (lambda: [linear()], "as a dict"),
        (lambda: {"text": "y ~ x"}, "not str"),
    ],
)
def test_a_model_that_cannot_be_compared_is_an_error(models, message):
    with pytest.raises(lk.LabkitError, match=message):
        lk.compare_models(models(), TEST)


@pytest.mark.parametrize("by_name", [True, False])
def test_a_table_of_counts_scores_as_one_row_a_person(by_name):
    people = lk.load("icu")[["died", "admit", "infect"]]
    table = people.groupby(list(people), observed=False).size().reset_index(name="Freq")
    weights = "Freq" if by_name else table["Freq"]
    counted = lk.glm("died ~ admit + infect", table, "binomial", weights=weights)
    plain = lk.glm("died ~ admit + infect", people, "binomial")
    found = lk.compare_models({"m": counted}, table, threshold=0.3).drop(columns="bic")
    expected = lk.compare_models({"m": plain}, people, threshold=0.3).drop(columns="bic")
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert "weights: Freq" in repr(found)
    assert lk.compare_models({"m": counted}, table, weights=False).loc["m", "auc"] == 0.5
    with pytest.raises(lk.LabkitError, match="weights='Freq'"):
        lk.compare_models({"counted": counted, "plain": plain}, table)


def test_a_reset_index_is_still_the_same_rows():
    fits = {"a": linear(), "b": linear(data=TRAIN.reset_index(drop=True))}
    assert lk.compare_models(fits, TEST)["aic"].tolist() == pytest.approx(
        [R["regression"]["aic"]] * 2
    )


@pytest.mark.parametrize("event", [None, "female"])
def test_scikit_learn_models_score_as_the_same_models_in_r(event):
    theirs = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10)
    theirs.fit(TRAIN[["body_mass_g"]], TRAIN["sex"])
    table = lk.compare_models({"theirs": theirs, "ours": logistic(event=event)}, TEST)
    for name in ["accuracy", "auc", "log_loss"]:
        assert table[name].tolist() == pytest.approx([R["classifiers"]["mass"][name]] * 2)
    assert table["sensitivity"].nunique() == 1


def test_scikit_learn_models_alone_need_the_response():
    line = {"line": LinearRegression().fit(TRAIN[["flipper_length_mm"]], TRAIN["body_mass_g"])}
    with pytest.raises(lk.LabkitError, match="response="):
        lk.compare_models(line, TEST)
    gappy = pd.concat([TEST, TEST.head(2).assign(flipper_length_mm=np.nan)])
    table = lk.compare_models(line, gappy, response="body_mass_g")
    assert table.loc["line", "rmse"] == pytest.approx(R["regression"]["rmse"])
    with pytest.raises(lk.LabkitError, match="Fit a scikit-learn model first"):
        lk.compare_models({"line": LinearRegression()}, TEST, response="body_mass_g")

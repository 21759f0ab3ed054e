import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit as lk
from tests.support import from_r

R = from_r("metrics")
SCORES = [lk.auc, lk.log_loss, lk.brier]
TABLES = [lk.threshold_table, lk.calibration]


@pytest.mark.parametrize("score", SCORES)
def test_scores_agree_with_r(score):
    p = np.array(R["p"])
    expected = pytest.approx(R[score.__name__], rel=1e-10)
    assert score(R["truth"], p) == expected
    assert score(R["truth"], 1 - p, event="No") == expected
    assert score(R["truth"], pd.DataFrame({"Yes": p, "No": 1 - p})) == expected
    three = pd.DataFrame(R["shares"])[["c", "a", "b"]]
    assert score(R["kind"], three) == pytest.approx(R[f"three_{score.__name__}"], rel=1e-10)


@pytest.fixture(scope="module")
def stays():
    """A test set, and its probabilities of "no" from a model of that event."""
    train, test = lk.split(lk.load("wells"))
    fit = lk.glm("switch ~ arsenic + distance", train, "binomial", event="no")
    return test["switch"], fit.predict(test)


@pytest.mark.parametrize("function", SCORES + TABLES)
@pytest.mark.parametrize("carry", [pd.Series.copy, pd.Series.to_numpy, lambda p: pd.concat([p])])
def test_numbers_for_the_other_class_bring_a_question(stays, function, carry):
    truth, p = stays
    with pytest.raises(lk.LabkitError, match="event='no' or event='yes'"):
        function(truth, carry(p))


def test_a_given_event_is_obeyed(stays):
    truth, p = stays
    assert lk.auc(truth, p, event="no") == pytest.approx(0.649, abs=5e-4)
    assert lk.auc(truth, (1 - p).round(3)) == pytest.approx(0.649, abs=5e-4)
    assert lk.auc(truth, p, event="yes") == pytest.approx(0.351, abs=5e-4)
    assert repr(pickle.loads(pickle.dumps(lk.auc(truth, p, "no")))).endswith("(event: no)")


def test_untouched_predictions_know_their_classes(stays):
    truth, p = stays
    assert lk.auc(truth, p) == pytest.approx(0.649, abs=5e-4)
    assert lk.auc(truth == "no", p) == pytest.approx(0.649, abs=5e-4)
    assert (lk.classify(p) == "no").equals(p > 0.5)
    result = lk.confusion(truth, lk.classify(p))
    assert result.metrics["sensitivity"] == pytest.approx((p[truth == "no"] > 0.5).mean())
    assert lk.classify(1 - p).cat.categories.tolist() == [0, 1]


def test_a_models_event_does_not_reach_other_columns():
    rows = lk.augment(lk.glm("am ~ wt", lk.load("mtcars"), "binomial", event=0))
    assert lk.auc(rows["vs"], rows["mpg"]) == pytest.approx(0.911, abs=5e-4)


@pytest.mark.parametrize("labels", [["no", "yes"], [0, 1]])
def test_classes_from_a_model_of_the_first_level(stays, labels):
    truth, p = stays[0].cat.rename_categories(labels), stays[1].copy()
    named = lk.classify(p, levels=labels[::-1])
    for predicted, event in [
        (lk.classify(p), None),
        (lk.classify(p), labels[0]),
        (named.copy(), None),
    ]:
        with pytest.raises(lk.LabkitError, match="levels=.*event="):
            lk.confusion(truth, predicted, event)
    sensitivity = lk.confusion(truth, named, labels[0]).metrics["sensitivity"]
    assert sensitivity == pytest.approx((p[truth == labels[0]] > 0.5).mean())


def test_a_constant_probability_of_the_other_class_brings_a_question():
    truth, p = ["No"] * 95 + ["Yes"] * 5, np.full(100, 0.95)
    with pytest.raises(lk.LabkitError, match="event="):
        lk.brier(truth, p)
    with pytest.raises(lk.LabkitError, match="event="):
        lk.confusion(truth, lk.classify(p))


def test_the_threshold_table_agrees_with_caret():
    table = lk.threshold_table(R["truth"], R["p"])
    assert "event: Yes" in repr(table)
    for cut, name in [(0.5, "yes"), (0.2, "low_cut")]:
        expected = R[name]["overall"] | R[name]["by_class"]
        for metric in ["Accuracy", "Sensitivity", "Specificity", "Precision", "F1"]:
            assert table.loc[cut, metric.lower()] == pytest.approx(expected[metric])


def test_calibration_agrees_with_caret():
    table = lk.calibration(R["truth"], R["p"], bins=5)
    for ours, theirs in [("observed", "Percent"), ("conf_low", "Lower"), ("conf_high", "Upper")]:
        assert (100 * table[ours]).tolist() == pytest.approx(R["calibration"][theirs])


def test_rmse_and_its_missing_rows():
    result = lk.rmse(pd.array([1, 2, None, 4], "Int64"), [4, 6, 0, np.nan])
    assert (result, result.n_missing) == (pytest.approx(12.5**0.5), 2)


def test_a_certain_mistake_has_infinite_log_loss():
    loss = lk.log_loss([0, 1], [0.0, 0.0])
    assert loss == np.inf
    assert "probability 0" in repr(loss)


@pytest.mark.parametrize("function", SCORES + TABLES)
@pytest.mark.parametrize(
    ("truth", "probability", "message"),
    [
        (["a", "b", "c"], [0.1, 0.2, 0.3], "there are 3: a, b, c"),
        ([0, 1], [0.5], "2 true values but 1"),
        (pd.Series([0, 1], [5, 6]), pd.Series([0.1, 0.2]), "different indexes"),
        ([0.1, 0.2], ["No", "Yes"], "truth comes first"),
        ([0, 1], [None, None], "nothing can be scored"),
    ],
)
def test_bad_input_is_named(function, truth, probability, message):
    with pytest.raises(lk.LabkitError, match=message):
        function(truth, probability)


@pytest.mark.parametrize("function", [lk.log_loss, lk.brier, *TABLES])
def test_log_odds_are_not_probabilities(function):
    with pytest.raises(lk.LabkitError, match="run from -1.5 to 2"):
        function([0, 1], [-1.5, 2])


rows = st.lists(st.tuples(st.booleans(), st.integers(0, 10).map(lambda k: k / 10)), max_size=30)


@given(rows)
def test_auc_is_the_share_of_pairs_in_order(rows):
    truth, p = map(np.array, zip((True, 0.5), (False, 0.5), *rows))
    signs = np.sign(np.subtract.outer(p[truth], p[~truth]))
    assert lk.auc(truth, p, True) == pytest.approx((signs.mean() + 1) / 2)
    assert lk.auc(truth, 7 * p - 3, True) == lk.auc(truth, p, True)


@given(rows, st.integers(1, 12), st.sampled_from(["uniform", "quantile"]))
def test_calibration_puts_every_row_in_one_bin(rows, bins, strategy):
    truth, p = map(np.array, zip((True, 0.5), *rows))
    table = lk.calibration(truth, p, bins, strategy=strategy, event=True)
    assert table["n"].sum() == len(p)
    assert table["n"] @ table["observed"] == pytest.approx(truth.sum())
    assert table["n"] @ table["predicted"] == pytest.approx(p.sum())


@pytest.mark.parametrize("score", SCORES)
def test_a_weight_counts_as_that_many_rows(score):
    counts, three = np.arange(len(R["p"])) % 3, pd.DataFrame(R["shares"])
    repeated = score(np.repeat(R["truth"], counts), np.repeat(R["p"], counts))
    assert score(R["truth"], R["p"], weights=counts) == pytest.approx(repeated)
    counts = np.arange(len(three)) % 3
    repeated = score(np.repeat(R["kind"], counts), three.loc[three.index.repeat(counts)])
    assert score(R["kind"], three, weights=counts) == pytest.approx(repeated)

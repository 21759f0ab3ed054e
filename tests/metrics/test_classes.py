import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit as lk
from tests.support import field_case, from_r, published

R = from_r("metrics")
NO_YES = ("No", "Yes")
RENAMED = {
    "AccuracyLower": "accuracy_low",
    "AccuracyUpper": "accuracy_high",
    "AccuracyNull": "no_information_rate",
    "AccuracyPValue": "accuracy_p_value",
    "McnemarPValue": "mcnemar_p_value",
}


def from_caret(values):
    """caret's figures under labkit's names, with NaN for NA."""
    return {
        RENAMED.get(name, name.lower().replace(" ", "_")): np.nan if value is None else value
        for name, value in values.items()
    }


def assert_agrees(metrics, expected):
    expected = from_caret(expected)
    assert metrics[list(expected)].to_dict() == pytest.approx(expected, 1e-9, 0, nan_ok=True)


def counts(result):
    return result.by_class.loc[result.event, ["tp", "fp", "fn", "tn"]].to_dict()


@pytest.mark.parametrize(
    ("name", "cut", "event"), [("yes", 0.5, None), ("no", 0.5, "No"), ("low_cut", 0.2, "Yes")]
)
def test_two_classes_agree_with_caret(name, cut, event):
    result = lk.confusion(R["truth"], lk.classify(R["p"], cut, levels=NO_YES), event)
    assert result.table.to_numpy().tolist() == R[name]["table"]
    assert (result.table.index.name, result.table.columns.name) == ("predicted", "truth")
    assert_agrees(result.metrics, R[name]["overall"] | R[name]["by_class"])
    assert f"Event: {event or 'Yes'}" in repr(result)


def test_three_classes_agree_with_caret():
    result = lk.confusion(R["kind"], R["guess"])
    assert result.table.to_numpy().tolist() == R["three"]["table"]
    assert_agrees(result.metrics, R["three"]["overall"])
    for name, values in from_caret(R["three"]["by_class"]).items():
        assert result.by_class[name].tolist() == pytest.approx(values)
        assert result.metrics[name] == pytest.approx(np.mean(values))


@pytest.mark.parametrize("model", ["test_simple", "test_forward"])
def test_published_counts_give_the_published_metrics(model):
    expected = dict(published("obesity")[model])
    sizes = [expected.pop(cell) for cell in ("tp", "fp", "fn", "tn")]
    result = lk.confusion(np.repeat([1, 0, 1, 0], sizes), np.repeat([1, 1, 0, 0], sizes))
    assert_agrees(result.metrics, expected)


def test_the_event_is_the_second_level_and_auc_is_never_flipped():
    data, expected = field_case(22)
    result = lk.confusion(data["truth"], lk.classify(data["prob"]))
    assert counts(result) == expected["counts"]
    assert_agrees(result.metrics, expected["metrics"])
    assert lk.auc(data["truth"], data["prob"]) == pytest.approx(expected["auc"])


@pytest.mark.parametrize("batch", ["quiet", "missed"])
def test_an_undefined_metric_is_nan_with_its_reason(batch):
    data, expected = field_case(23)
    data, expected = data[data["batch"] == batch], expected[batch]
    result = lk.confusion(data["truth"], data["pred"])
    assert result.table.shape == (2, 2)
    assert counts(result) == expected["counts"]
    assert_agrees(result.metrics, expected["metrics"])
    assert set(result.undefined) == set(result.metrics.index[result.metrics.isna()])
    assert "precision is undefined: no row is predicted 1" in repr(result)
    area = lk.auc(data["truth"], data["prob"])
    assert area == pytest.approx(expected["auc"] or np.nan, nan_ok=True)
    assert ("only one class" in repr(area)) == (batch == "quiet")


def test_a_missing_probability_stays_missing_and_is_counted():
    classes = lk.classify(pd.Series([0.9, None, 0.5], list("xyx"), dtype="Float64"))
    assert classes.isna().tolist() == [False, True, False]
    result = lk.confusion(pd.Series([1, 1, 0], list("xyx")), classes)
    assert (result.n_missing, result.metrics["accuracy"]) == (1, 1)
    assert "1 row with a missing value" in repr(result)


@pytest.mark.parametrize("dtype", [bool, "boolean", "bool[pyarrow]", "Int8", float, "category"])
def test_true_and_one_are_the_same_label(dtype):
    truth = pd.Series([1, 0, 0, 1, 1]).astype(dtype)
    for predicted in ([1, 1, 0, 0, 1], np.array([True, True, False, False, True])):
        assert counts(lk.confusion(truth, predicted)) == {"tp": 2, "fp": 1, "fn": 1, "tn": 1}


def test_declared_order_sets_the_event_and_unused_levels_are_dropped():
    truth = pd.Categorical(["well", "ill", "ill"], ["well", "ill", "unknown"])
    result = lk.confusion(truth, ["ill", "ill", "ill"])
    assert (result.event, result.table.columns.tolist()) == ("ill", ["well", "ill"])


@pytest.mark.parametrize(
    ("truth", "predicted", "event", "expected"),
    [
        (["No", "No"], ["No", "Yes"], None, "Yes"),
        (["No", "No"], ["No", "No"], "Yes", "Yes"),
        (["Yes", "Yes"], ["Yes", "Yes"], "Yes", "Yes"),
        ([1, 1], [0, 0], None, 1),
        (["No", "No"], pd.Categorical(["No", "No"], NO_YES), None, "Yes"),
    ],
)
def test_one_class_still_gives_two_by_two(truth, predicted, event, expected):
    result = lk.confusion(truth, predicted, event)
    assert (result.table.shape, result.event) == ((2, 2), expected)


def test_a_table_of_probabilities_gives_the_likeliest_class():
    table = pd.DataFrame([[0.2, 0.3, 0.5], [np.nan] * 3, [0.4, 0.4, 0.2]], columns=list("abc"))
    assert lk.classify(table).tolist() == ["c", np.nan, "a"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lk.confusion(NO_YES, [0, 1]), "labels do not match"),
        (lambda: lk.confusion(NO_YES, ["no", "yes"]), "labels do not match"),
        (lambda: lk.confusion([0, 1], ["0", "1"]), "labels do not match"),
        (lambda: lk.confusion([0, 1], [0.2, 0.7]), "lk.classify"),
        (lambda: lk.confusion([0, 1] * 600, np.linspace(0, 1, 1200)), "lk.classify"),
        (lambda: lk.confusion([0, 1, 1], [0, 1, 2]), "labels do not match"),
        (lambda: lk.confusion([0, 1, 2], lk.classify([0.1, 0.9, 0.9])), "there are 3: 0, 1, 2"),
        (lambda: lk.confusion([0, 1, 2], [0, 1, 1], event=1), "Two classes were expected"),
        (lambda: lk.confusion([0, 1], [0, 1, 1]), "2 true values but 3"),
        (lambda: lk.confusion(pd.Series([0, 1]), pd.Series([0, 1], [1, 0])), "different indexes"),
        (lambda: lk.confusion(NO_YES, NO_YES, event="yes"), "Did you mean 'Yes'"),
        (lambda: lk.confusion(["No"], ["No"]), "event="),
        (lambda: lk.confusion([], []), "nothing can be scored"),
        (lambda: lk.confusion([[0], [1]], [0, 1]), "one column"),
        (lambda: lk.confusion("y", [0]), "one column"),
        (lambda: lk.classify([0.2, 1.3]), "between 0 and 1"),
        (lambda: lk.classify([0.2], 50), "threshold must be"),
        (lambda: lk.classify([0.2], levels=["a", "b", "c"]), "two labels"),
        (lambda: lk.classify(np.ones((3, 2)) / 2), "pick the column"),
        (lambda: lk.classify(pd.DataFrame({"fit": [0.5], "conf_low": [0.1]})), "sum to 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call()


def test_labels_stay_text_in_a_notebook():
    assert "<b>" not in lk.confusion(["<b>", "<a>"], ["<b>", "<b>"])._repr_html_()


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_swapping_the_event_swaps_sensitivity_and_specificity(rows):
    truth, predicted = zip(*rows)
    one, other = (lk.confusion(truth, predicted, event) for event in (True, False))
    np.testing.assert_equal(one.metrics["sensitivity"], other.metrics["specificity"])
    assert one.table.to_numpy().sum() == len(rows)
    assert one.metrics["accuracy_low"] <= one.metrics["accuracy"] <= one.metrics["accuracy_high"]


def test_a_notebook_shows_every_metric_in_half_the_rows():
    result = lk.confusion([0, 0, 1, 1], [0, 1, 1, 1])
    html = result._repr_html_().split("<table")[2]
    assert all(f">{name}<" in html for name in result.metrics.index)
    assert html.count("<tr>") == len(result.metrics) / 2

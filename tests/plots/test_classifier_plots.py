import numpy as np
import pandas as pd
import pytest

import labkit as lk
from tests.support import from_r

R = from_r("metrics")
TRUTH, P = R["truth"], np.array(R["p"])


def test_roc_draws_procs_curve():
    ax = lk.plots.roc(TRUTH, P)
    in_r = np.column_stack([1 - np.array(R["roc"]["specificity"]), R["roc"]["sensitivity"]])
    drawn = ax.lines[0].get_xydata()  # only the corners
    assert set(map(tuple, drawn.round(9))) <= set(map(tuple, in_r.round(9)))
    assert np.trapezoid(drawn[:, 1], drawn[:, 0]) == pytest.approx(R["auc"])
    assert f"AUC {R['auc']:.3f}" in ax.lines[0].get_label()


def test_precision_and_recall_by_hand():
    ax = lk.plots.precision_recall([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    assert "AP 0.833" in ax.lines[0].get_label()  # (1 + 2/3) / 2


@pytest.mark.parametrize("plot", ["roc", "precision_recall", "calibration"])
def test_models_are_drawn_from_the_same_rows(plot):
    gappy = np.where(np.arange(len(P)) < 30, np.nan, P)
    ax = getattr(lk.plots, plot)(TRUTH, {"whole": P, "gappy": gappy})
    np.testing.assert_equal(ax.lines[0].get_xydata(), ax.lines[1].get_xydata())
    assert "(event: Yes)\n30 rows" in ax.get_title()


def test_calibration_and_threshold_take_their_tables():
    line = lk.plots.calibration(lk.calibration(TRUTH, P, bins=5)).lines[0]
    assert 100 * line.get_ydata() == pytest.approx(R["calibration"]["Percent"])
    for ax in (lk.plots.threshold(TRUTH, P), lk.plots.threshold(lk.threshold_table(TRUTH, P))):
        at_half = dict(ax.lines[0].get_xydata())[0.5]
        assert at_half == pytest.approx(R["yes"]["by_class"]["Sensitivity"])


def test_confusion_puts_each_count_in_its_cell():
    ax = lk.plots.confusion(lk.confusion(R["kind"], R["guess"]))
    assert len(ax.texts) == 9
    for text in ax.texts:
        column, row = map(int, text.get_position())
        assert text.get_text().split()[0] == str(R["three"]["table"][row][column])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lk.plots.roc([1, 1], [0.2, 0.4]), "only one class"),
        (lambda: lk.plots.roc([0, 1], {}), "one or more"),
        (lambda: lk.plots.confusion(pd.DataFrame()), "lk.confusion"),
        (lambda: lk.plots.threshold(TRUTH, P, metrics=["recal"]), "no column 'recal'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call()


def test_the_calibration_key_keeps_clear_of_a_model_that_predicts_too_little():
    ax = lk.plots.calibration([1, 1, 1, 0, 1, 1], [0.05, 0.05, 0.25, 0.25, 0.45, 0.45])
    ax.figure.draw_without_rendering()
    key = ax.get_legend().get_window_extent()
    assert not key.overlaps(ax.lines[0].get_window_extent())

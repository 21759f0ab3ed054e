from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import labkit as lk

CARS = lk.load("mtcars")
LINE = lk.lm("mpg ~ wt + hp", CARS)
LOGIT = lk.glm("am ~ wt", CARS, family="binomial")


def test_coefficients_draws_tidys_intervals():
    ax = lk.plots.coefficients({"a": lk.lm("mpg ~ hp", CARS), "b": LINE}, standardize=True)
    table = lk.tidy(LINE, conf_int=True, standardize=True)
    ends = np.array(ax.collections[1].get_segments())
    np.testing.assert_allclose(ends[:, :, 0], table[["conf_low", "conf_high"]])
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert [labels[round(y)] for y in ends[:, 0, 1]] == ["wt", "hp"]


def test_standardised_coefficients_have_no_intercept_to_draw():
    assert len(lk.plots.coefficients(LINE, standardize=True, intercept=True).get_yticks()) == 2


def test_odds_ratios_are_on_a_log_axis():
    ax = lk.plots.coefficients(LOGIT, exponentiate=True)
    assert (ax.get_xscale(), ax.get_title()) == ("log", "Event: 1")
    assert ax.lines[1].get_xdata() == pytest.approx([np.exp(-4.02397)], rel=1e-5)  # R's glm


@pytest.mark.filterwarnings("ignore::labkit.errors.LabkitWarning")
def test_separation_is_not_drawn_as_an_estimate():
    fit = lk.glm("am ~ factor(gear)", CARS, family="binomial")
    ax = lk.plots.coefficients(fit, exponentiate=True)
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.texts] == ["no finite estimate"] * 2


def test_diagnostics_names_the_rows_that_r_names_without_overlap():
    figure = lk.plots.diagnostics(LINE)
    figure.draw_without_rendering()
    named = [{text.get_text() for text in ax.texts} for ax in figure.axes]
    assert named[0] == {"Toyota Corolla", "Fiat 128", "Chrysler Imperial"}
    assert named[3] == {"Toyota Corolla", "Maserati Bora", "Chrysler Imperial"}
    for ax in figure.axes:
        boxes = [Text.get_window_extent(text) for text in ax.texts]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_the_key_to_cooks_distance_lies_outside_its_panel():
    figure = lk.plots.diagnostics(lk.lm("brozek ~ abdom + height", lk.load("bodyfat")))
    figure.draw_without_rendering()
    ax = figure.axes[3]
    key = ax.get_legend().get_window_extent()
    assert key.y0 > 0 and key.y1 < ax.xaxis.label.get_window_extent().y0


def test_an_outlier_survives_the_sampling_of_a_long_table():
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(60_000, 2)), columns=["x", "y"])
    data.loc[123, "y"] = 50
    ax = lk.plots.diagnostics(lk.lm("y ~ x", data)).axes[0]
    assert len(ax.lines[0].get_xdata()) < len(data)
    assert ax.lines[0].get_ydata().max() > 49


def test_the_logistic_band_is_predicts():
    _, given = plt.subplots()
    assert lk.plots.logistic(LOGIT, ax=given) is given
    x, y = given.lines[0].get_data()
    expected = LOGIT.predict(pd.DataFrame({"wt": x}), interval="confidence")
    np.testing.assert_allclose(y, expected["fit"])
    band = given.collections[0].get_paths()[0].vertices
    for end in (0, -1):
        heights = np.unique(band[band[:, 0] == x[end], 1])
        np.testing.assert_allclose(heights, expected.iloc[end, 1:])


@pytest.mark.parametrize(
    ("formula", "x", "moderator", "values"),
    [
        ("mpg ~ wt * factor(cyl)", "wt", "cyl", [4, 6, 8]),
        ("mpg ~ wt * hp", "wt", "hp", CARS["hp"].mean() + CARS["hp"].std() * np.array([-1, 0, 1])),
        ("mpg ~ factor(vs) * factor(am)", "vs", "am", [0, 1]),
    ],
)
def test_interaction_lines_are_the_predictions(formula, x, moderator, values):
    fit = lk.lm(formula, CARS)
    ax = lk.plots.interaction(fit, x, moderator, points=False)
    for line, value in zip(ax.lines, values, strict=True):
        along = [0, 1] if x == "vs" else line.get_xdata()
        expected = fit.predict(pd.DataFrame({x: along, moderator: value}))
        np.testing.assert_allclose(line.get_ydata(), expected)


def test_margins_draws_its_table():
    table = lk.margins(LINE, at={"wt": [4, 2], "hp": [100, 200]})
    ax = lk.plots.margins(table, x="hp")
    assert [line.get_label() for line in ax.lines] == ["4", "2"]
    assert ax.lines[0].get_ydata() == pytest.approx(table.query("wt == 4")["estimate"].tolist())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lk.plots.logistic(LINE), "binomial"),
        (lambda: lk.plots.logistic(lk.glm("am ~ wt + hp", CARS, "binomial")), "x=: wt, hp"),
        (lambda: lk.plots.interaction(LINE, "wt", "cyl"), "no predictor 'cyl'"),
        (lambda: lk.plots.coefficients(lk.lm("mpg ~ 1", CARS)), "not 0"),
        (lambda: lk.plots.margins(lk.tidy(LINE, conf_int=True)), "lk.margins"),
        (lambda: lk.plots.diagnostics(CARS), "needs a fit"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call()


def test_the_line_and_its_band_are_rs():
    ax = lk.plots.line(lk.lm("mpg ~ wt", CARS))
    # predict(lm(mpg ~ wt, mtcars), data.frame(wt = 1.513), interval = "confidence")
    band = ax.collections[0].get_paths()[0].vertices
    assert ax.lines[0].get_ydata()[0] == pytest.approx(29.19894, abs=1e-5)
    assert np.unique(band[band[:, 0] == 1.513, 1]) == pytest.approx([26.96376, 31.43412], abs=1e-5)
    np.testing.assert_equal(ax.lines[1].get_xydata(), CARS[["wt", "mpg"]].to_numpy())


def test_a_multiclass_fit_gets_a_curve_for_each_class():
    fit = lk.multinomial("species ~ bill_length_mm", lk.load("penguins"))
    for ax in lk.plots.line(fit), lk.plots.margins(lk.margins(fit, {"bill_length_mm": [40, 50]})):
        expected = fit.predict(pd.DataFrame({"bill_length_mm": ax.lines[0].get_xdata()}))
        assert [line.get_label() for line in ax.lines] == list(expected)
        np.testing.assert_allclose([line.get_ydata() for line in ax.lines], expected.T, atol=1e-12)


@pytest.mark.parametrize(
    ("weights", "in_r"), [(None, [-9.11841, -2.282611]), ("carb", [-31.27746, -1.071288])]
)
def test_added_variable_points_are_cars(weights, in_r):
    figure = lk.plots.added_variable(lk.lm("mpg ~ wt + hp", CARS, weights=weights), "hp")
    assert figure.axes[0].lines[0].get_xydata()[0] == pytest.approx(in_r, abs=1e-5)


def test_a_binary_response_gets_binned_residuals():
    ax = lk.plots.diagnostics(lk.glm("am ~ factor(vs)", CARS, "binomial", link="probit")).axes[1]
    assert ax.get_title() == "Binned residuals"
    np.testing.assert_allclose(ax.lines[1].get_xydata(), [[6 / 18, 0], [7 / 14, 0]], atol=1e-7)
    wells = lk.load("wells")
    fit = lk.glm("switch ~ arsenic", wells, "binomial")
    low = wells["arsenic"] <= wells["arsenic"].quantile(1 / 40)
    by_hand = ((wells["switch"] == "yes") - fit.fitted)[low].mean()
    assert lk.plots.diagnostics(fit).axes[1].lines[1].get_ydata()[0] == pytest.approx(by_hand)


@pytest.mark.parametrize("fitter", [lk.ordinal, lk.multinomial])
def test_intercepts_and_cut_points_are_drawn_only_on_request(fitter):
    fit = fitter("poverty ~ age", lk.load("wvs"))
    slopes = [label.get_text() for label in lk.plots.coefficients(fit).get_yticklabels()]
    assert slopes and all(name.endswith("age") for name in slopes)
    assert len(lk.plots.coefficients(fit, intercept=True).get_yticks()) == len(fit.coef)


def test_subsets_joins_the_highest_adjusted_r_squared():
    result = lk.best_subsets("mpg ~ wt + hp", CARS, nbest=2)
    ax = lk.plots.subsets(result, criterion="adj_r_squared").axes[1]
    assert ax.lines[1].get_ydata()[-2:] == pytest.approx([0.7446, 0.8148], abs=1e-4)  # R's summary

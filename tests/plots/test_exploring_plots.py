import numpy as np
import pandas as pd
import pytest

import labkit as lk

PENGUINS = lk.load("penguins")


def test_one_missing_value_in_a_long_table_still_shows():
    data = pd.DataFrame({"a": np.ones(100_000), "b": 1.0})
    data.loc[99_999, "b"] = np.nan
    ax = lk.plots.missing(data)
    assert np.argwhere(~ax.images[0].get_array().mask).tolist() == [[1, 399]]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a (0)", "b (1)"]


def test_correlations_are_rs():
    ax = lk.plots.correlation(lk.load("mtcars"), columns=["mpg", "wt", "hp"])
    assert [text.get_text() for text in ax.texts] == ["-0.87", "-0.78", "0.66"]  # cor(mtcars)


def test_pairs_keeps_rows_whose_colour_is_missing():
    figure = lk.plots.pairs(PENGUINS, ["bill_length_mm", "body_mass_g"], hue="sex")
    assert len(figure.axes[1].collections[0].get_offsets()) == 342
    assert figure.legends[0].texts[-1].get_text() == "(missing)"


@pytest.mark.parametrize("plot", ["missing", "pairs", "correlation"])
def test_awkward_frames_are_drawn(plot):
    columns = {"$a_^$": [1, None, 3], "constant": 2, "empty": np.nan, 7: [1.5, np.inf, 0]}
    data = pd.DataFrame(columns, [0, 0, 1]).astype({"$a_^$": "int64[pyarrow]", "constant": "Int8"})
    figure = getattr(lk.plots, plot)(data).figure
    figure.draw_without_rendering()
    assert any(r"\$a_^\$" in text.get_text() for text in figure.findobj(is_text))


def is_text(artist):
    return hasattr(artist, "get_text")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lk.plots.pairs(lk.load("ionosphere")), "2 to 12 numeric columns"),
        (lambda: lk.plots.pairs(PENGUINS, ["sex", "year"]), "'sex' is not numeric"),
        (lambda: lk.plots.pairs(PENGUINS, hue="body_mass_g"), "too many"),
        (lambda: lk.plots.correlation(PENGUINS, columns=["yaer"]), "Did you mean 'year'"),
        (lambda: lk.plots.missing(PENGUINS.head(0)), "0 rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call()

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit as lk
from labkit.data.cleanliness import require_clean_levels
from tests.support import from_r


@pytest.fixture(params=["str", "object", "category", "string[pyarrow]"])
def size(request):
    values = ["mid", "low", None, "high", "low"]
    return pd.Series(values, list("vvxyz"), request.param, "size")


def shown(factor):
    values = [None if pd.isna(value) else value for value in factor]
    return values, list(factor.cat.categories), factor.cat.ordered


def test_each_helper_keeps_rows_and_missing_values(size):
    same = ["mid", "low", None, "high", "low"]
    scale = lk.order_levels(size, ["low", "mid", "high"])
    assert shown(scale) == (same, ["low", "mid", "high"], True)
    assert shown(lk.relevel(scale, "mid")) == (same, ["mid", "low", "high"], False)
    merged = lk.merge_levels(scale, {"big": ["mid", "high"]})
    assert shown(merged) == (["big", "low", None, "big", "low"], ["low", "big"], True)
    lumped = lk.lump_levels(scale, 2)
    assert shown(lumped) == (["Other", "low", None, "Other", "low"], ["low", "Other"], False)
    assert lumped.name == "size" and lumped.index.equals(size.index)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: lk.order_levels(s, ["low", "Mid", "high"]), "leave out 'mid'"),
        (lambda s: lk.order_levels(s, ["low", "low", "mid", "high"]), "once"),
        (lambda s: lk.relevel(s, "Low"), "Did you mean 'low'"),
        (lambda s: lk.relevel(s.to_frame(), "low"), "one column"),
        (lambda s: lk.merge_levels(s, {"a": "low", "b": ["low"]}), "two groups"),
        (lambda s: lk.merge_levels(s, ["low", "mid"]), "dictionary"),
        (lambda s: lk.order_levels(s), "lowest first"),
        (
            lambda s: lk.merge_levels(
                lk.order_levels(s, ["high", "low", "mid"]), {"a": ["high", "mid"]}
            ),
            "neighbouring",
        ),
    ],
)
def test_a_slip_never_loses_values(size, call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call(size)


def test_a_factor_with_as_many_levels_as_its_codes_can_hold():
    values = pd.Series(pd.Categorical(range(126)))
    assert lk.lump_levels(values, 2).tolist() == ["Other"] * 126


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        (["male", "Male"], "differ only"),
        (["New York", "New  York "], "differ only"),
        (["male", "male."], "differ only"),
        (["a", " "], "blank"),
        (["1.5", "2.5", "oops"], "also 'oops'"),
        (["0", "1", "yes"], "also 'yes'"),
        (["0", "1", "2", "many"], "also 'many'"),
        (["1", "2", "3+", "?"], "also"),
        (["<5", "7", "18", "40"], "also '<5'"),
        (["60", "75", "150"], "numbers as text"),
        (["1,5", "$2"], "numbers as text"),
        ([1.5, 2, "n/a"], "also 'n/a'"),
        ([f"{n}.5 kg" for n in range(9)], "unit ' kg'"),
    ],
)
def test_levels_that_are_slips_are_refused(levels, message):
    with pytest.raises(lk.LabkitError, match=message):
        require_clean_levels("g", levels)
    data = pd.DataFrame({"g": levels * 3, "y": np.sqrt(range(3 * len(levels)))})
    with pytest.raises(lk.LabkitError, match=message):
        lk.lm("y ~ g", data)
    assert len(lk.lm("y ~ factor(g)", data).coef) == len(levels)


@pytest.mark.parametrize(
    "levels",
    [
        ["None", "Some"],
        ["1", "2", "3+"],
        ["never", "<1", "1", "2", "3", "4", "5+"],
        ["2007", "2008", "2009"],
        ["10 mg", "20 mg", "placebo"],
        ["A", "A+", "A-"],
        [True, False],
    ],
)
def test_real_levels_are_fitted(levels):
    data = pd.DataFrame({"g": levels * 3, "y": np.sqrt(range(3 * len(levels)))})
    assert len(lk.lm("y ~ g", data).coef) == len(levels)


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_describe_matches_r(backend):
    table = lk.describe(lk.load("penguins").convert_dtypes(dtype_backend=backend))
    row, expected = table.loc["body_mass_g"], from_r("data")["body_mass"]
    assert list(row["min":"max"]) == expected["quantiles"]
    for name in ("mean", "sd", "gini_mean_difference", "distinct"):
        assert row[name] == pytest.approx(expected[name], rel=1e-11)
    assert list(table.loc["sex", :"distinct"]) == ["factor", 11, 2]


@given(st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=20))
def test_gini_mean_difference_is_the_mean_over_pairs(x):
    by_pairs = np.abs(np.subtract.outer(x, x)).sum() / (len(x) * (len(x) - 1))
    table = lk.describe(pd.DataFrame({"x": x}))
    assert table["gini_mean_difference"].item() == pytest.approx(by_pairs, abs=1e-7)


def test_describe_takes_awkward_columns():
    columns = {
        "none": [np.nan, np.nan],
        "one": [1, np.nan],
        "endless": [1, np.inf],
        "flag": [True, False],
        "day": pd.to_datetime(["2020-01-01", None]),
        "note": ["a", None],
    }
    table = lk.describe(pd.DataFrame(columns))
    assert list(table["type"]) == ["number"] * 3 + ["boolean", "date", "text"]
    assert list(table["missing"]) == [2, 1, 0, 0, 1, 1]
    assert list(table["distinct"]) == [0, 1, 2, 2, 1, 1]
    assert table["sd"].isna().all() and lk.describe(pd.DataFrame()).empty


def test_crosstab_matches_r_and_flags_cells():
    result = lk.crosstab(lk.load("icu"), "coma", "died")
    assert result.table.to_numpy().tolist() == from_r("data")["coma_by_died"]
    assert "0 (empty)" in repr(result) and "2 (small)" in result._repr_html_()


def test_crosstab_counts_missing_rows_and_refuses_a_huge_table():
    result = lk.crosstab(lk.load("penguins").query("species != 'Gentoo'"), "species", "sex")
    assert result.table.to_numpy().tolist() == [[73, 73], [34, 34]]
    assert result.missing == 6 and result.flagged.empty
    with pytest.raises(lk.LabkitError, match="limit"):
        lk.crosstab(lk.load("default"), "balance", "income")


def test_an_identifier_stored_as_text_is_offered_its_own_remedy():
    with pytest.raises(lk.LabkitError, match=r"leave it out: y ~ \. - ID"):
        lk.glm("class ~ .", lk.load("biopsy"), "binomial")


def test_levels_sort_as_in_r_whatever_their_case_and_accents():
    in_r = ["Always", "echec", "échec", "Échec", "Frequently", "Łódź", "no", "Øst", "Succès"]
    assert list(lk.relevel(pd.Series(in_r[::-1]), "Always").cat.categories) == in_r
    data = pd.DataFrame({"y": ["Succès", "Échec"] * 3, "x": [1, 2, 3, 4, 6, 5]})
    assert lk.glm("y ~ x", data, "binomial").event == "Succès"


@pytest.mark.parametrize(
    ("proportions", "in_r"),
    [
        (None, [[3, 4, 12], [8, 3, 2]]),
        ("rows", [[3 / 19, 4 / 19, 12 / 19], [8 / 13, 3 / 13, 2 / 13]]),
        ("columns", [[3 / 11, 4 / 7, 12 / 14], [8 / 11, 3 / 7, 2 / 14]]),
        ("all", np.array([[3, 4, 12], [8, 3, 2]]) / 32),
    ],
)
def test_weights_and_proportions_are_those_of_xtabs_and_prop_table(proportions, in_r):
    counted = lk.load("mtcars").value_counts(["am", "cyl"]).reset_index(name="Freq")
    result = lk.crosstab(counted, "am", "cyl", weights="Freq", proportions=proportions)
    np.testing.assert_allclose(result.table, in_r)
    assert result.flagged["count"].tolist() == [3, 4, 3, 2]

import numpy as np
import pandas as pd
import pytest

import labkit as lk
from tests.support import from_r

GROWERS = [lk.upsample, lk.smote, lk.rose]


@pytest.fixture(params=["numpy", "numpy_nullable", "pyarrow"])
def mixed(request):
    data = lk.load("penguins").assign(
        heavy=lambda d: d["body_mass_g"] > 4000,
        nest=lambda d: d["island"].astype(str),
        year=lambda d: (d["year"] - 2007).astype("uint8"),
        sex=lambda d: d["sex"].cat.as_ordered(),
    )
    data.loc[0, "species"] = None
    data.index = ["same"] * len(data)
    return data if request.param == "numpy" else data.convert_dtypes(dtype_backend=request.param)


@pytest.mark.parametrize("balance", [lk.downsample, *GROWERS])
def test_classes_are_balanced_and_dtypes_kept(mixed, balance):
    before = mixed.copy()
    result = balance(mixed, "species")
    assert set(result["species"].value_counts()) == {68 if balance is lk.downsample else 151}
    assert result["species"].isna().sum() == 1
    pd.testing.assert_series_equal(result.dtypes, mixed.dtypes)
    pd.testing.assert_frame_equal(mixed, before)
    assert result.equals(balance(mixed, "species"))
    assert not result.equals(balance(mixed, "species", seed=2))
    assert set(result.query("species == 'Chinstrap'")["nest"]) == {"Dream"}
    if balance is not lk.downsample:
        pd.testing.assert_frame_equal(result[: len(mixed)], mixed.reset_index(drop=True))


@pytest.mark.parametrize("balance", GROWERS)
def test_factors_alone_are_balanced(balance):
    data = lk.load("icu").select_dtypes("category")
    result = balance(data, "died")
    assert list(result["died"].value_counts()) == [160, 160] and result.notna().all(axis=None)


def line_and_crowd():
    x = np.arange(20.0)
    rare = pd.DataFrame({"x": x, "z": 3 * x + 1, "side": np.where(x < 10, "low", "high"), "y": 1})
    return pd.concat([rare, pd.DataFrame({"x": -50.0, "z": 0.0, "side": "low", "y": [0] * 4000})])


def test_smote_rows_lie_between_their_parents():
    new = lk.smote(line_and_crowd(), "y")[4020:]
    np.testing.assert_allclose(new["z"], 3 * new["x"] + 1)
    assert new["x"].between(0, 19).all() and new["x"].nunique() == len(new)
    assert set(new.query("x < 7")["side"]) == {"low"} and set(new["y"]) == {1}


def test_smote_does_not_depend_on_units():
    data = lk.load("default")
    in_thousands = lk.smote(data.assign(income=data["income"] / 1000), "default")
    np.testing.assert_allclose(in_thousands["balance"], lk.smote(data, "default")["balance"])


def test_rose_widens_the_class_by_silvermans_bandwidth():
    new = lk.rose(line_and_crowd(), "y")[4020:]
    bandwidth = (4 / ((2 + 2) * 20)) ** (1 / (2 + 4))  # two columns, twenty rows
    # z - 3x is constant in the class, so its spread is that of the noise alone.
    noise = bandwidth * np.arange(20).std() * np.hypot(3, 3)
    assert (new["z"] - 3 * new["x"]).std() == pytest.approx(noise, rel=0.04)


@pytest.mark.parametrize("balance", [lk.smote, lk.rose])
def test_a_missing_number_is_not_invented(balance):
    data = line_and_crowd()
    data["z"] = data["z"].mask(data["side"] == "high")
    new = balance(data, "y")[4020:]
    assert new.query("side == 'high'")["z"].isna().all() and new["z"].notna().any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: lk.smote(d, "class"), "identifier"),
        (lambda d: lk.smote(d[:12], "class"), "neighbors=5"),
        (
            lambda d: lk.rose(d.assign(V1=(d["V1"] / 3).where(d["V1"] > 1, np.inf)), "class"),
            "'V1' has an infinite",
        ),
        (lambda d: lk.upsample(d, "ID"), "class column"),
        (lambda d: lk.downsample(d[:3], "class"), "1 distinct"),
        (lambda d: lk.bootstrap(d, lambda rows: rows), "must return a number"),
        (lambda d: lk.bootstrap(d, 3.2), "must be a function"),
        (lambda d: lk.bootstrap(d, len, level=95), "fraction"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call(lk.load("biopsy"))


def test_bootstrap_matches_r():
    result = lk.bootstrap(
        lk.load("mtcars"), lambda d: lk.lm("mpg ~ wt", d).coef, repeats=200, level=0.9, seed=5
    )
    row, expected = result.table.loc["wt"], from_r("data")["bootstrap"]
    assert row["std_error"] == pytest.approx(expected["std_error"], rel=1e-9)
    assert [row["conf_low"], row["conf_high"]] == pytest.approx(expected["interval"], rel=1e-9)
    assert "200 bootstrap draws; 90%" in repr(result)


def test_a_statistic_that_never_varies_is_named():
    cars = lk.load("mtcars")
    with pytest.raises(lk.LabkitError, match="never uses its argument"):
        lk.bootstrap(cars, lambda rows: lk.lm("mpg ~ wt", cars).coef, repeats=5)
    with pytest.warns(lk.LabkitWarning, match="Every draw gave the same value"):
        assert lk.bootstrap(cars["am"], np.max, repeats=5).table["std_error"].item() == 0


@pytest.mark.parametrize(
    "needs_zero",
    [
        lambda x: 1 / int((x == 0).sum()),
        lambda x: x[x == 0].mean(),
        lambda x: 1.0 if x.min() == 0 else np.inf,
        lambda x: x.value_counts().filter([0]),
    ],
)
def test_failed_draws_are_counted_and_reported(needs_zero):
    x = pd.Series(range(10))
    lacking = lk.bootstrap(x, lambda x: x.min() > 0, repeats=50).draws["statistic"].sum()
    with pytest.warns(lk.LabkitWarning, match=f"{lacking:.0f} of 50 draws failed"):
        result = lk.bootstrap(x, needs_zero, repeats=50)
    assert result.table["failed"].item() == lacking > 0 and len(result.draws) == 50


@pytest.mark.parametrize("balance", [lk.smote, lk.rose])
def test_a_coded_column_keeps_its_codes(balance):
    cars = lk.load("mtcars").astype({"gear": float})
    new = balance(cars, "am")[32:]
    for name in ["vs", "cyl", "gear", "carb"]:
        assert set(new[name]) <= set(cars[name])
    assert not set(new["wt"]) <= set(cars["wt"])


@pytest.mark.parametrize("pick", [lambda coef: coef, lambda coef: coef["factor(g)3"]])
def test_a_draw_that_lacks_the_reference_level_fails(pick):
    data = pd.DataFrame({"g": [1] * 2 + [2, 3] * 14, "y": np.sqrt(range(30))})
    lacking = lk.bootstrap(data, lambda d: d["g"].min() > 1, repeats=40).draws["statistic"] == 1
    with pytest.warns(lk.LabkitWarning, match="lacks a level"):
        result = lk.bootstrap(data, lambda d: pick(lk.lm("y ~ factor(g)", d).coef), repeats=40)
    assert lacking.any() and result.draws.iloc[:, -1].isna().equals(lacking)

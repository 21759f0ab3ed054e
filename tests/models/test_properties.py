"""Invariants of the formula layer and the solver."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import labkit as lk
from tests.models.awkward import awkward, close

pytestmark = pytest.mark.filterwarnings("ignore::labkit.errors.LabkitWarning")
DATA = awkward()[["y", "yes", "x", "g", "o", "flag", "gappy", "my x"]]
ATOMS = st.sampled_from(["x", "g", "o", "flag", "gappy", "`my x`", ".", "0", "1", "2", "'no'", "T"])
CALLS = [
    "I",
    "log",
    "scale",
    "poly",
    "bs",
    "ns",
    "factor",
    "offset",
    "cbind",
    "c",
    "relevel",
    "sd",
    "",
]
OPERATORS = ["+", "-", "*", ":", "/", "^", "%in%", ",", "==", ">", "&", "|", "=", ", df="]
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("{}({})".format, st.sampled_from(CALLS), inner)
        | st.builds("{} {} {}".format, inner, st.sampled_from(OPERATORS), inner)
    ),
    max_leaves=5,
)
NOISE = st.lists(
    st.sampled_from([*"xgy~+-*:/^.()[]{}`'\"%\\|,=!#01 \n\0é", "I(", "log("]), max_size=9
).map("".join)


NUMBERS = st.recursive(
    st.sampled_from(["x", "gappy", "`my x`"]),
    lambda inner: (
        st.builds(str.format, st.sampled_from(["log(abs({}) + 1)", "sin({})", "scale({})"]), inner)
        | st.builds("I({} {} {})".format, inner, st.sampled_from(["+", "*", "- 2 *"]), inner)
    ),
    max_leaves=3,
)
VARIABLES = st.sampled_from(["g", "o", "flag", 'relevel(g, "no")', 'I(o >= "mid")']) | st.builds(
    str.format, st.sampled_from(["{}", "poly({}, 2)", "ns({}, 2)", "cut({}, 3)"]), NUMBERS
)
TERMS = st.recursive(
    VARIABLES,
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+*:/"), inner),
    max_leaves=3,
)


def test_a_valid_formula_predicts_its_own_fitted_values_and_reads_back():
    fitted = []

    @settings(max_examples=150)
    @given(TERMS, st.sampled_from(["", " - 1", " + offset(x)"]))
    def check(terms, ending):
        fitted.append(False)
        try:
            fit = lk.lm(f"y ~ {terms}{ending}", DATA)
        except lk.LabkitError:
            return
        rows = fit.fitted.notna()
        close(fit.predict(DATA[::-1])[::-1][rows], fit.fitted[rows], 1e-5, 1e-5)
        again = lk.refit(fit, ". ~ .")
        assert again.rank == fit.rank
        close(again.fitted, fit.fitted, 1e-5, 1e-5)
        fitted[-1] = True

    check()
    assert np.mean(fitted) > 0.95


@settings(max_examples=300)
@given(st.sampled_from(["y", "yes"]) | EXPRESSIONS, EXPRESSIONS | NOISE, st.booleans())
@example("y", "round(x, 1, 2)", False)
@example("y", "factor(2)", False)
def test_any_other_text_gives_a_fit_or_an_error_in_the_users_own_names(left, right, binomial):
    try:
        fit = lk.glm(f"{left} ~ {right}", DATA, "binomial" if binomial else "gaussian")
    except lk.LabkitError as error:
        assert not re.search(r"<locals>|lambda|name\d|memory|ufunc|ndarray|object", str(error))
    else:
        assert fit.formula in repr(fit.summary())


@given(st.lists(st.integers(-12, 12), min_size=3, max_size=3), st.sampled_from(["y", "yes"]))
def test_rank_and_tests_do_not_depend_on_a_columns_scale(powers, response):
    def statistics(data):
        family = "binomial" if response == "yes" else "gaussian"
        return lk.tidy(lk.glm(f"{response} ~ x + z + total + g", data, family)).statistic

    data = awkward()
    before = statistics(data)
    data[["x", "z", "total"]] *= 10.0 ** np.array(powers)
    close(statistics(data), before, 1e-6)
    assert list(before.index[before.isna()]) == ["total"]


def test_longleys_ill_conditioned_regression():
    from statsmodels.datasets import longley

    table = lk.tidy(lk.lm("TOTEMP ~ .", longley.load_pandas().data))
    # NIST's certified values for the intercept and the first slope.
    close(table.estimate[:2], [-3482258.63459582, 15.0618722713733], 1e-9)
    close(table.std_error[:2], [890420.383607373, 84.9149257747669], 1e-9)


@settings(max_examples=200)
@given(st.integers(0, 10_000), st.integers(6, 40), st.sampled_from(["logit", "probit", "cloglog"]))
@example(784, 21, "cloglog")  # whole steps go to and fro
def test_separation_agrees_with_a_linear_program(seed, n, link):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.normal(size=n), rng.integers(3, size=n), np.arange(n) < 3])
    y = np.r_[0, 1, (x @ [2, 1, 0] + rng.logistic(size=n) > 1)[2:]][
        rng.permutation(n) if seed % 2 else ...
    ]
    fit = lk.glm("y ~ .", pd.DataFrame(x, columns=list("abc")).assign(y=y), "binomial", link)
    signed = (2 * y - 1)[:, None] * np.column_stack([np.ones(n), x])
    widest = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(n), bounds=(-1, 1))
    assert bool(fit.separated) == (widest.fun < -1e-7)


def test_one_separated_row_is_found_among_many():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"y": rng.poisson(1, 200_000), "x": rng.normal(size=200_000), "rare": 0})
    data.loc[0, ["y", "rare"]] = 0, 1
    assert lk.glm("y ~ .", data, "poisson").separated == ("rare",)
    assert lk.glm("I(y > 0) ~ .", data, "binomial").separated == ("rare",)


def test_separation_in_models_for_several_classes():
    data = awkward()
    assert lk.multinomial("g ~ x + e", data).separated == ("no:eq",)
    assert lk.ordinal("o ~ x + top", data.assign(top=(data.o == "top") & data.flag)).separated == (
        "topTRUE",
    )
    assert len(lk.multinomial("species ~ . - island", lk.load("penguins")).separated) == 14


def test_firth_gives_finite_intervals_under_complete_separation():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 3)), columns=list("abc"))
    table = lk.tidy(lk.firth("I(a + b > 0) ~ a + b + c", data), conf_int=True)
    assert np.isfinite(table).all(axis=None) and (table.conf_low[["a", "b"]] > 0).all()

import json
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit as lk
from labkit.course.answers import plain
from labkit.course.comparing import Verdict, compare
from labkit.course.keys import Key

COEF = pd.Series({"(Intercept)": -25.7681, "x": 0.12949, "x:g": 0.00312})
TABLE = pd.DataFrame({"g": ["a", "b", "c"], "mean": [1.2345, 9.8765, 5.5551]})


def judge(answer, expected, mistakes=(), any_rounding=False, **options):
    key = Key(plain(expected), [(plain(wrong), hint) for wrong, hint in mistakes], **options)
    sent, key = json.loads(json.dumps([plain(answer), asdict(key)], allow_nan=False))
    return compare(sent, Key(**key), any_rounding=any_rounding)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (0.81, 0.8134),
        (1.6556, 1.6554),
        (1.6549, 1.6554),
        ([1.6556, 20.04], [1.6554, 20.01]),
        (0.8, 0.7996),
        (0.035, 0.0349),
        (49.7, 49.686),
        (4207, 4207.06),
        (4210, 4207.06),
        (0.13, 0.125),
        (3.0e-7, 2.99e-7),
        (333.0, 333),
        (1e-15, 0.0),
        (np.float32(0.8134), 0.8134),
        (np.array(0.8134), 0.8134),
        (np.array([[0.8134]]), 0.8134),
        (pd.Series([0.8134], index=[7], dtype="Float64"), 0.8134),
        (pd.DataFrame({"p": [0.8134]}), 0.8134),
        (0.8134, pd.Series([0.8134])),
        (np.inf, np.inf),
        (np.True_, True),
        ("No", False),
        (" gentoo", "Gentoo"),
        (COEF[::-1], COEF),
        (COEF.rename({"x:g": "g:x"})[::-1], COEF),
        (COEF.to_numpy(), COEF),
        (COEF.to_dict(), COEF),
        (COEF.to_frame(), COEF),
        (COEF.round(2), COEF),
        (pd.Series([1.5, None], dtype="Float64"), [1.5, np.nan]),
        (TABLE[["mean", "g"]], TABLE),
        (TABLE.sort_values("mean"), TABLE),
        (TABLE.sort_values("mean", ignore_index=True).round(3), TABLE),
        (TABLE.assign(extra=1), TABLE),
        ([[1, 2], [3, 4]], pd.DataFrame({"a": [1, 3], "b": [2, 4]})),
        (TABLE, TABLE.set_index("g")["mean"]),
        (TABLE.sort_values("mean"), TABLE.sort_values("mean", ascending=False, ignore_index=True)),
        (0.5, pd.DataFrame({"p": [0.5]})),
        (pd.Index([41.0, 3, 200]), {3, 41, 200}),
        (["b:a", "C"], {"c", "a:b"}),
        (pd.Index(["c", "a"]), ["a", "c"]),
        ("poly(x, 2) + a", ["a", "poly(x,2)"]),
        (["(Intercept)", "a", "b"], ["b", "a"]),
        ((1.5, 2.5), {"low": 1.5, "high": 2.5}),
        (pd.Series({"high": 2.5, "low": 1.5}), {"low": 1.5, "high": 2.5}),
    ],
)
def test_right(answer, expected):
    assert judge(answer, expected).status == "right"


@pytest.mark.parametrize(
    ("answer", "expected", "hint"),
    [
        (0.8, 0.8134, "rounded too far"),
        (50, 49.686, "rounded too far"),
        (1, 1.04, "rounded too far"),
        (0.03, 0.0349, "rounded too far"),
        (0, 3e-20, ""),
        (6e-20, 3e-20, "not the answer"),
        (0.82, 0.8134, "not the answer"),
        (5012.3, 5000.3, "not the answer"),
        (5002.0, 5000.0, "not the answer"),
        (1.6649, 1.6549, "not the answer"),
        (1230, 1234, "not the answer"),
        (100_001, 100_000, "not the answer"),
        (-0.81, 0.8134, "sign"),
        (-COEF, COEF, "sign"),
        (0.187, 0.8134, "complement"),
        (81.3, 0.8134, "too large"),
        (0.813, 81.34, "too small"),
        (np.nan, 0.5, "NaN"),
        (np.inf, 0.5, "infinite"),
        ("0.5", 0.5, "a single number"),
        (True, 1, "a single number"),
        ([0.5, 0.5], 0.5, "a single number"),
        (len, 0.5, "a function"),
        (np.zeros(200_000), 0.5, "too large"),
        (False, True, ""),
        (pd.Series(COEF.to_numpy(), COEF.index[::-1]), COEF, "not all of the values"),
        (pd.Series({1: 0.3, 0: 0.7}), pd.Series({0: 0.3, 1: 0.7}), ""),
        (pd.DataFrame([[1, 2], [3, 4]]), pd.DataFrame([[3, 4], [1, 2]]), "not all of the values"),
        (COEF.round(0), COEF, ""),
        (COEF[:2], COEF, "shape"),
        ([2.5, 1.5], [1.5, 2.5], "not all of the values"),
        (TABLE.assign(g=["b", "a", "c"]), TABLE, "not all of the values"),
        (TABLE[:2], TABLE, "shape"),
        (["a", "d", "e"], ["a", "b"], "1 missing, 2 too many"),
        ([], ["a"], "1 missing"),
        (["a", "a", "b"], ["a", "b"], "1 too many"),
        (3, {"low": 1.5, "high": 2.5}, "low, high"),
    ],
)
def test_wrong(answer, expected, hint):
    verdict = judge(answer, expected)
    assert (verdict.status, verdict.credit) == ("wrong", 0)
    assert hint in verdict.message


@pytest.mark.parametrize("blank", [..., None, {"low": ..., "high": ...}, [..., ...]])
def test_blank(blank):
    assert judge(blank, {"low": 1, "high": 2}).status == judge(blank, 3).status == "blank"


def test_a_listed_mistake_beats_rounding_and_the_built_in_hints():
    mistakes = [(0.8149, "Wald"), (-0.8134, "Event")]
    assert judge(0.8149, 0.8134, mistakes).message == "Wald"
    assert judge(-0.81, 0.8134, mistakes).message == "Event"
    assert "rounded too far" in judge(0.81, 0.8134, mistakes).message  # it could be either
    assert judge(0.813, 0.8134, mistakes).credit == 1


def test_a_replay_forgives_any_true_rounding():
    assert judge(0.09, 0.0912, [(0.0899, "Wald")], any_rounding=True).credit == 1
    assert judge(0.12, 0.0912, any_rounding=True).credit == 0


def test_parts_earn_their_share():
    expected, mistakes = {"a": 1.5, "b": "x", "c": 3, "d": True}, [({"c": 4}, "Off by one")]
    verdict = judge({"a": 1.5, "b": ..., "c": 4, "d": True}, expected, mistakes)
    assert (verdict.status, verdict.credit) == ("partial", 0.5)
    assert verdict.message == "`b`: Not answered yet.\n`c`: Off by one"


def test_a_rounded_part_is_right_though_a_mistake_shares_it():
    mistakes = [({"a": 1.2345, "b": 7}, "Not seven")]
    assert judge({"a": 1.23, "b": 2}, {"a": 1.2345, "b": 2}, mistakes).credit == 1


def test_order_counts_only_when_asked():
    assert "order" in judge(["b", "a"], ["a", "b"], ordered=True).message
    assert judge(TABLE[::-1], TABLE, ordered=True).credit == 0
    assert judge(["A", "b"], ["a", "b"], ordered=True).credit == 1


def test_choices():
    choices = ["The odds", "The probability", "Neither"]
    for answer in ("b", "(B)", "b.", "the probability", ["b"]):
        assert judge(answer, "b", choices=choices).credit == 1
    assert judge("c, a", ["a", "c"], choices=choices).credit == 1
    assert judge(["a", "b", "c"], ["a", "c"], choices=choices).credit == 0
    assert "from a to c" in judge(2, "b", choices=choices).message


def test_the_same_model_reached_another_way():
    import statsmodels.formula.api as smf

    cars = lk.load("mtcars").assign(square=lambda d: d.wt**2)
    expected = lk.lm("mpg ~ wt * hp + I(wt^2)", cars)
    assert judge(lk.lm("mpg ~ hp:wt + square + hp + wt", cars), expected).credit == 1
    assert judge(smf.ols("mpg ~ wt * hp + square", cars).fit(), expected).credit == 1
    assert "2 missing" in judge(lk.lm("mpg ~ wt + hp", cars), expected).message
    assert "rows" in judge(lk.lm(expected.formula, cars[1:]), expected).message
    assert "a fitted model" in judge(expected.coef, expected).message


def test_another_coding_or_event_is_the_same_model_unless_the_author_insists():
    cars = lk.load("mtcars")
    cars = cars.assign(size=cars.cyl.map({4: "small", 6: "medium", 8: "large"}), w=cars.wt - 3)
    linear, recoded = lk.lm("mpg ~ wt + factor(cyl)", cars), lk.lm("mpg ~ w + size", cars)
    assert judge(recoded, linear).credit == judge(recoded, linear, insist="event").credit == 1
    assert "coded in another way" in judge(recoded, linear, insist="coding").message
    assert judge(recoded, linear, [(recoded, "Reference.")]).message == "Reference."
    assert judge(lk.lm("mpg ~ wt + cyl", cars), linear).credit == 0

    logistic = lk.glm("vs ~ mpg", cars, "binomial")
    opposite = lk.glm("vs ~ I(2 * mpg)", cars, "binomial", event=0)
    assert judge(opposite, logistic).credit == 1
    assert "another event" in judge(opposite, logistic, insist="event").message
    listed = [(lk.glm("vs ~ mpg", cars, "binomial", event=0), "Event.")]
    assert judge(opposite, logistic, listed).message == "Event."
    assert judge(lk.glm("vs ~ mpg", cars, "binomial", link="probit"), logistic).credit == 0


def test_statsmodels_ordered_model_is_the_same_unless_it_is_upside_down():
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    cars = lk.load("mtcars").assign(minus=lambda d: -d.gear)
    expected, listed = lk.ordinal("gear ~ wt", cars), [(lk.ordinal("minus ~ wt", cars), "Flipped.")]
    for response, message in [("gear", "Correct."), ("minus", "Flipped.")]:
        theirs = OrderedModel(cars[response], cars[["wt"]], distr="logit").fit(disp=False)
        assert judge(theirs, expected, listed).message == message


def test_a_model_of_the_other_event_or_with_swapped_coefficients():
    def model(coef, event="yes"):
        return SimpleNamespace(formula="y ~ x", coef=coef, event=event)

    assert "event" in judge(model(-COEF, "no"), model(COEF)).message
    assert judge(model(pd.Series(COEF.to_numpy(), COEF.index[::-1])), model(COEF)).credit == 0
    separated = model(COEF.replace(0.12949, np.inf))
    assert judge(separated, separated).credit == 1


@given(st.floats(1e-12, 1e12), st.sampled_from([1, -1]), st.integers(3, 15))
def test_three_digits_always_pass_and_a_tenth_off_never_does(size, sign, digits):
    assert judge(float(f"{sign * size:.{digits}g}"), sign * size).credit == 1
    assert judge(sign * size * 1.1, sign * size).credit == 0


WORDS = st.sampled_from(
    ["kind", "series", "table", "model", "parts", "values", "labels", "columns", "names", "coef"]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@given(JUNK)
def test_malformed_data_earns_nothing(junk):
    for expected in (0.123456, COEF, TABLE, {"p": 0.123456}):
        assert compare(junk, Key(plain(expected))).credit == 0


def test_a_near_miss_and_an_uncalled_method_get_their_own_hints():
    assert "near" in judge(4190.3, 4207.06).message
    assert "near" not in judge(3000.3, 4207.06).message
    assert "Add ()" in judge(COEF.mean, 1.5).message


def test_three_digits_pass_unless_a_mistake_is_nearer_or_more_are_asked_for():
    slip = [(2.2024, "A slip.")]
    assert judge(2.2015, 2.2011, slip).credit == 1
    assert judge(2.2020, 2.2011, slip).mistake == "A slip."
    assert "unrounded" in judge(2.2, 2.2024, [(2.2011, "A slip.")]).message
    assert judge(1.6554, 1.65543, digits=5).credit == 1
    for short in (1.6556, 1.655, 1.66):
        assert "at least 5" in judge(short, 1.65543, digits=5).message
    assert judge(1.6556, 1.6554, tolerance=1e-6).credit == 0


def test_other_right_answers_and_shares():
    assert judge(0.052, 0.047, also=[0.052]).status == "right"
    key = Key(0.047, [(0.2, "No clusters.", 0.5)])
    assert compare(0.2, key) == Verdict("partial", 0.5, "No clusters.", "No clusters.")
    key = Key(plain({"low": 1.5, "high": 2.5}), [(plain([1.4, 2.4]), "Wald.", 0.25)])
    assert compare(plain([1.4, 2.4]), key).credit == 0.25
    assert compare(plain([1.4, 9]), key).credit == 0


def test_choices_that_are_themselves_letters():
    groups = ["A", "AB", "B", "O"]
    earned = {
        given: judge(given, "b", choices=groups).credit for given in [*groups, *"abcd", "(b)"]
    }
    assert {given for given in earned if earned[given]} == {"b", "AB", "(b)"}
    assert "lower case" in judge("B", "b", choices=groups).message
    assert judge("B", "c", choices=groups).credit == 1


def test_parts_that_share_a_hint_are_named_together():
    message = judge({"a": -1.5, "b": -2.5}, {"a": 1.5, "b": 2.5}).message
    assert message.startswith("`a`, `b`: The sign is flipped") and "\n" not in message


def test_a_search_stands_for_its_model_and_zero_coefficients_do_not_count():
    cars = lk.load("mtcars")
    search = lk.step(lk.lm("mpg ~ wt + hp + drat", cars))
    assert judge(search, lk.lm("mpg ~ hp + wt", cars)).status == "right"
    lassos = [lk.lasso(f"mpg ~ wt + {other}", cars).at(4.0) for other in ("drat", "drat + gear")]
    assert judge(*lassos).status == "right"
    assert "penalty" in judge(lk.lasso("mpg ~ wt + drat", cars).at(3.5), lassos[0]).message

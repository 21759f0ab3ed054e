"""What someone who knows R or Stata will type."""

import numpy as np
import pytest

import labkit as lk
from tests.models.awkward import awkward, close

DATA = awkward()


@pytest.mark.parametrize(
    "change, formula",
    [
        ("y ~ . - z", "y ~ x + offset(w) - 1"),
        (". ~ . + M.F", "y ~ x + z + M.F + offset(w) - 1"),
        ("~ . - offset(w) + 1", "y ~ x + z"),
        ("log(positive) ~ g", "log(positive) ~ g"),
    ],
)
def test_a_dot_in_refit_is_the_old_model(change, formula):
    assert lk.refit(lk.lm("y ~ 0 + x + z + offset(w)", DATA), change).formula == formula


def test_a_chain_of_equations_is_tested_jointly():
    fit = lk.lm("y ~ x + z", DATA)
    close(lk.wald_test(fit, "x = z = 0")[["df", "statistic"]], [2, lk.glance(fit).statistic])


def test_a_term_is_found_however_it_is_spelt():
    assert lk.wald_test(lk.lm("y ~ poly(x, 2) * g", DATA), "g : poly(x,2)").df == 4


@pytest.mark.parametrize(
    "term, rows",
    [
        ('I(factor(k) == "4")', DATA.k == 4),
        ('I(k %in% c("4", 6))', DATA.k < 10),
        ('I(o >= "mid")', DATA.o != "low"),
    ],
)
def test_factors_compare_by_their_levels_names_and_order(term, rows):
    fit, means = lk.lm(f"y ~ {term}", DATA), DATA.y.groupby(rows).transform("mean")
    close(fit.predict(DATA.astype({"o": str})), means)


def test_levels_may_be_numbers_in_quotes():
    assert lk.lm('y ~ factor(k, c("10", "4", "6"))', DATA).names[1].endswith(")4")


def test_rs_names_for_the_likelihood_ratio_test():
    fit = lk.glm("yes ~ x + g", DATA, "binomial")
    for test in ("LRT", "Chisq"):
        close(lk.anova(fit, test=test), lk.anova(fit))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: lk.tidy(lk.lm("y ~ x", DATA), True, 0.9), "level=0.9"),
        (lambda: lk.lm("y ~ x - offset(z)", DATA), r"offset\(-x\)"),
        (lambda: lk.marginal_effects(lk.lm("y ~ floor(x)", DATA)), "jumps"),
        (lambda: lk.marginal_effects(lk.lm("y ~ I((x > 5) * 1)", DATA)), "jumps"),
    ],
)
def test_habits_that_would_give_a_wrong_number_are_refused(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call()


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize("typo", [1e7, 999_999_999, 1e13])
def test_a_wild_outlier_does_not_stop_the_fit_early(typo, link):
    # An event this far out is predicted perfectly, so it adds nothing to the likelihood.
    row = (DATA.yes == "Yes").idxmax()
    wild = DATA.assign(x=DATA.x.mask(DATA.index == row, typo))
    found, expected = (lk.glm("yes ~ x + z", d, "binomial", link) for d in (wild, DATA.drop(row)))
    close(found.coef, expected.coef, 1e-5)
    close(found.vcov, expected.vcov, 1e-4)


def test_a_tiny_response_does_not_stop_the_fit_early():
    slopes = [
        lk.glm(f"I(positive * {unit}) ~ x", DATA, "gaussian", "log").coef["x"] for unit in (1, 1e-6)
    ]
    close(slopes[1], slopes[0], 1e-5)


LINE = lk.lm("y ~ x + `my x`", DATA)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: lk.lm("y ~ x", DATA, subset=DATA.x > 5), "Filter the data"),
        (lambda: lk.lm("yes ~ x", DATA, family="binomial"), r"lk.glm\("),
        (lambda: lk.glm("count ~ x", DATA, "poisson", offset=DATA.z), "in the formula"),
        (lambda: lk.glm("yes ~ x", "binomial", data=DATA), "formula, data, family"),
        (lambda: LINE.predict(DATA, type="response"), "scale='response'"),
        (lambda: LINE.predict(newdata=DATA), r"predict\(new\)"),
        (lambda: LINE.predict({"x": [1, 2], "my x": [1, 2, 3]}), "differ in length"),
        (lambda: lk.lm("y ~ x + (1 | g)", DATA), "MixedLM"),
        (lambda: lk.lm("y ~ x + (x | g)", DATA), "MixedLM"),
        (lambda: lk.lm("y ~ g", DATA, contrasts={"g": np.eye(3)[:, 1:]}), "wald_test"),
        (lambda: lk.wald_test(LINE, np.eye(3)), "equation as text"),
    ],
)
def test_a_first_try_is_told_what_to_write(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call()


@pytest.mark.parametrize(
    "owner, name, message",
    [
        (lk, "summary", r"fit.summary\(\)"),
        (lk, "confint", "conf_int=True"),
        (lk, "update", "lk.refit"),
        (LINE, "aic", "lk.glance"),
        (LINE, "params", "lk.tidy"),
    ],
)
def test_a_name_from_elsewhere_is_told_what_to_write(owner, name, message):
    with pytest.raises(AttributeError, match=message):
        getattr(owner, name)


def test_first_tries_that_work():
    close(lk.glm("yes ~ x", "binomial", DATA).coef, lk.glm("yes ~ x", DATA, "binomial").coef)
    intercept, slope, other = LINE.coef
    assert LINE.coef["my x"] == LINE.coef["`my x`"] == other
    close(LINE.predict({"x": 2, "my x": 0}), [intercept + 2 * slope])
    close(LINE.predict({"x": [0, 1], "my x": 0}), [intercept, intercept + slope])
    close(LINE.predict(DATA.iloc[3]), LINE.fitted[3:4])
    assert list(lk.lm("y ~ h", DATA, contrasts="contr.sum").coef.index) == ["(Intercept)", "h1"]

"""Residuals, pairs, type III tests and the further kinds of model, against tests/r/tools.R."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import labkit as lk
from tests.models.awkward import awkward, close
from tests.support import from_r

R = from_r("tools")
DATA = awkward().assign(burst=lambda data: data["count"] * (data.k // 2))
PAIR, LIMITS = ["estimate", "std_error"], ["conf_low", "conf_high"]


@pytest.mark.parametrize("kind", R["rows"])
def test_fitted_values_residuals_and_covariance(kind):
    data, expected = DATA.set_axis(DATA.index[::-1]), R["rows"][kind]
    if kind == "lm":
        fit = lk.lm("y ~ x + gappy + g", data, weights="w")
    else:
        fit = lk.glm("yes ~ x + gappy + g", data, "binomial")
    assert fit.fitted.index.equals(data.index) and fit.resid.index.equals(data.index)
    assert list(fit.vcov) == list(fit.vcov.index) == list(fit.coef.index)
    for name in ("fitted", "resid", "vcov"):
        close(getattr(fit, name), expected[name])
    rows = lk.augment(fit, dfbetas=True)
    close(rows.pearson_resid, expected["pearson"])
    close(rows["dfbetas_" + fit.coef.index].dropna(), expected["dfbetas"])


@pytest.mark.filterwarnings("ignore:Aliased")
def test_an_aliased_coefficient_has_no_covariance():
    vcov = lk.lm("y ~ x + z + total + h", DATA).vcov
    assert vcov["total"].isna().all()
    close(vcov.drop(index="total", columns="total"), lk.lm("y ~ x + z + h", DATA).vcov)


def test_prediction_intervals_for_a_weighted_fits_own_rows():
    fit = lk.lm("y ~ x", DATA, weights="w")
    close(fit.predict(interval="prediction"), R["own_intervals"])
    close(lk.augment(fit, interval="prediction")[["fitted", *LIMITS]], R["own_intervals"])


def test_augment_on_new_rows():
    fit, new = lk.lm("y ~ x + g", DATA[:40]), DATA[40:]
    rows = lk.augment(fit, new, interval="prediction", level=0.9)
    close(rows[["fitted", *LIMITS]], R["new_rows"])
    close(rows.resid, new.y - np.array(R["new_rows"])[:, 0])
    assert list(lk.augment(fit, new[["x", "g"]])) == ["x", "g", "fitted"]
    assert lk.augment(lk.ordinal("o ~ x", DATA), new).index.equals(new.index)


def check_pairs(table, expected):
    assert list(table.index) == expected["names"]
    close(table, expected["table"], 1e-5, 1e-8)


@pytest.mark.parametrize("adjust", R["pairs"])
def test_pairs_agree_with_emmeans(adjust):
    fit = lk.lm("y ~ g * h + g * x + flag + log(z)", DATA)
    check_pairs(lk.pairwise(fit, "g", adjust), R["pairs"][adjust])


def test_pairs_in_a_logit_and_of_an_ordered_factor():
    logit = lk.glm("yes ~ x + factor(k) + h", DATA, "binomial")
    check_pairs(lk.pairwise(logit, "factor(k)"), R["pairs_logit"])
    check_pairs(lk.pairwise(lk.lm("y ~ o + x", DATA), "o"), R["pairs_ordered"])


@pytest.mark.parametrize("contrasts", [None, "sum", "helmert"])
def test_type_three_is_right_whatever_the_contrasts(contrasts):
    table = lk.anova(lk.lm("y ~ g * h + x * h", DATA, contrasts=contrasts), type=3)
    close(table[["sum_sq", "df", "statistic", "p_value"]], R["type3"])
    table = lk.anova(lk.glm("yes ~ flag * h + x", DATA, "binomial", contrasts=contrasts), type=3)
    close(table[["statistic", "df", "p_value"]], R["type3_logit"], 1e-6)


@pytest.mark.parametrize(
    "key, formula, family, options",
    [
        ("negbin", "burst ~ x + g + offset(log(w))", "negbin", {}),
        ("negbin_weighted", "burst ~ x + h", "negbin", {"weights": "w"}),
        ("log_binomial", "yes ~ h + flag", "binomial", {"link": "log"}),
    ],
)
@pytest.mark.filterwarnings("ignore:The Log link function does not respect")
def test_negative_binomial_and_log_binomial(key, formula, family, options):
    fit, expected = lk.glm(formula, DATA, family, **options), R[key]
    table, figures = lk.tidy(fit, conf_int=True), lk.glance(fit)
    # The fixtures are fully converged, and R's default stopping rule leaves this much.
    close(table[PAIR], np.array(expected["table"])[:, :2], 1e-4, 1e-5)
    close((table[LIMITS] - np.array(expected["limits"])).div(table.std_error, axis=0), 0, atol=2e-3)
    for name in figures.index.intersection(list(expected)):
        close(figures[name], expected[name], 1e-6)
    close(fit.to_statsmodels().llf, figures.loglik, 1e-6)


def test_nested_negative_binomial_models_each_have_their_own_theta():
    large = lk.glm("burst ~ x + g + offset(log(w))", DATA, "negbin")
    table = lk.anova(lk.refit(large, ". ~ . - g"), large)
    close(table[["statistic", "p_value"]].iloc[1], R["negbin_nested"], 1e-5)
    assert f"Theta: {R['negbin']['theta']:.5g}" in repr(large.summary())


def test_counts_that_need_no_theta_say_so():
    with pytest.warns(lk.LabkitWarning, match="no more than Poisson"):
        fit = lk.glm("w ~ x", DATA, "negbin")
    close(fit.coef, lk.glm("w ~ x", DATA, "poisson").coef, 1e-4)


def test_a_log_binomial_needs_no_start_values():
    fit = lk.glm("yes ~ I(x > 5) + h", DATA, "binomial", "log")
    close(lk.tidy(fit)[PAIR], np.array(R["log_grouped"])[:, :2], 1e-3)


@pytest.mark.parametrize("formula", ["yes ~ x", "I(yes == 'Yes' | h == 'v') ~ h"])
def test_a_log_binomial_with_a_probability_of_one_is_refused(formula):
    with pytest.raises(lk.LabkitError, match="edge of what the link allows"):
        lk.glm(formula, DATA, "binomial", "log")


@pytest.mark.parametrize("key, formula", [("fisher", "yes ~ h"), ("mantel", "yes ~ h + g")])
def test_exact_logistic_agrees_with_rs_exact_tests(key, formula):
    row = lk.tidy(lk.exact_logistic(formula, DATA), conf_int=True, exponentiate=True).loc["hv"]
    close(row.p_value, R[key][1])
    close(row[["estimate", "p_value", *LIMITS]], R[key], 3e-4)  # R's root finder stops there


def test_exact_logistic_under_separation():
    table = pd.DataFrame({"x": [0, 1], "yes": [0, 5], "no": [7, 2]})
    fit = lk.exact_logistic("cbind(yes, no) ~ x", table)
    row = lk.tidy(fit, conf_int=True, exponentiate=True, level=0.9).loc["x"]
    assert row.estimate == row.conf_high == np.inf and "Exact p" in repr(fit.summary())
    close(row[["p_value", "conf_low"]], R["fisher_empty"], 3e-4)


def test_exact_logistic_agrees_with_enumeration():
    data = pd.DataFrame({"a": [-0.5, 0, 1, 1.5] * 3, "b": [0] * 5 + [1] * 4 + [2] * 3})
    data["y"] = [0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 1]
    table = lk.tidy(lk.exact_logistic("y ~ a + b", data), conf_int=True)
    every = np.array(list(product([0, 1], repeat=12)))
    for name, other in ("a", "b"), ("b", "a"):
        held = np.column_stack([np.ones(12), data[other]])
        sums = every[(every @ held == data.y @ held).all(axis=1)] @ data[name].to_numpy()
        observed, row = data.y @ data[name], table.loc[name]
        close(np.average(sums, weights=np.exp(row.estimate * sums)), observed)
        close(np.average(sums >= observed, weights=np.exp(row.conf_low * sums)), 0.025)
        close(np.average(sums <= observed, weights=np.exp(row.conf_high * sums)), 0.025)
        ways = pd.Series(sums).value_counts(normalize=True)
        close(row.p_value, ways[ways <= ways[observed]].sum())


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: lk.exact_logistic("yes ~ x + z + M.F", DATA), "partial sums"),
        (lambda: lk.exact_logistic("yes ~ h", pd.concat([DATA] * 20)), "1,000 cases"),
        (lambda: lk.exact_logistic("yes ~ log(x)", DATA), "three decimals"),
        (lambda: lk.exact_logistic("yes ~ k + I(2 * k)", DATA), "no freedom"),
        (lambda: lk.exact_logistic("yes ~ h", DATA).predict(), "no predictions"),
        (lambda: lk.vif(lk.exact_logistic("yes ~ h + flag", DATA)), "no covariance"),
        (lambda: lk.pairwise(lk.lm("y ~ x + g", DATA), "x"), "no factor 'x'"),
        (lambda: lk.lm("y ~ cut(k, c(4, 6, 10))", DATA), "4 is in no interval"),
        (lambda: lk.lm("y ~ factor(k, labels = c(1, 2))", DATA), "label for each of 4, 6, 10"),
        (lambda: lk.multinomial("g ~ x", DATA, weights=1 * (DATA.g != "no")), "weights of zero"),
    ],
)
def test_what_cannot_be_done_is_refused(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call()


@pytest.mark.parametrize("kind, response", [("multinomial", "g"), ("ordinal", "o")])
def test_weights_margins_and_effects_for_several_classes(kind, response):
    small = getattr(lk, kind)(f"{response} ~ x", DATA[:50], weights="w")
    fit, expected = lk.refit(small, ". ~ . + h", DATA), R[kind]
    close(lk.tidy(fit)[PAIR], expected["table"], 1e-5, 1e-6)
    names = ["deviance", "aic", "bic"]
    close(lk.glance(fit)[names], [expected[name] for name in names])
    table, classes = lk.margins(fit, {"x": [4, 6]}), list(fit.predict())
    assert list(zip(table.x, table["class"])) == list(product([4, 6], classes))
    close(table[PAIR], expected["margins"], 1e-5, 1e-6)
    table = lk.marginal_effects(fit)
    assert list(zip(table.index, table["class"])) == list(product(["x", "hv"], classes))
    close(table[PAIR], expected["effects"], 1e-5, 1e-6)


def test_refit_keeps_the_reference_class():
    fit = lk.refit(lk.multinomial("g ~ x", DATA, reference="no"), ". ~ . + z")
    assert list(fit.predict()) == ["no", "Always", "Sometimes"]


@pytest.mark.parametrize("formula", R["formulas"])
def test_functions_and_precedence_in_formulas(formula):
    fit, expected = lk.lm(formula, DATA), R["formulas"][formula]
    assert list(fit.coef.index) == expected["names"]
    close(fit.coef, expected["coef"])
    close(fit.predict(DATA[:2]), expected["fitted"])


def test_contrasts_carry_over_to_factors_that_are_added():
    start = lk.lm("mpg ~ factor(am)", lk.load("mtcars"), contrasts="sum")
    assert lk.refit(start, ". ~ . * factor(vs)").coef.to_dict() == pytest.approx(R["summed"])
    chosen = lk.step(start, scope="~ . * factor(vs)", criterion=0).fit
    assert chosen.coef.to_dict() == pytest.approx(R["summed"])


def test_a_gamma_model_needs_no_intercept():
    fit = lk.glm("mpg ~ 0 + factor(cyl)", lk.load("mtcars"), "gamma")
    close(lk.glance(fit).aic, R["gamma_aic"])
    assert "Null deviance: NA" in repr(fit.summary())

"""Margins, tests, Firth's method and multiclass models, against tests/r/inference.R."""

import numpy as np
import pandas as pd
import pytest

import labkit as lk
from labkit.models import significance
from tests.models.awkward import awkward, close
from tests.support import field_case, from_r

R = from_r("inference")
DATA = awkward()
CURVED = lk.glm("yes ~ x * h + I(x^2) + log(z) + g", DATA, "binomial")
LOGIT = lk.glm("yes ~ x + g", DATA, "binomial")
PAIR = ["estimate", "std_error"]
# R's default stopping rule leaves standard errors good to about this.
STOPPING = 1e-4


def test_margins_at_the_means_agree_with_emmeans():
    at = {"x": [4, 6], "g": ["Always", "no", "Sometimes"]}
    close(lk.margins(CURVED, at, others="means")[PAIR], R["at_means"], STOPPING)


def test_margins_as_observed():
    close(lk.margins(CURVED, {"x": [4, 6]})[PAIR], R["observed"], STOPPING)


def test_margins_of_a_logit_average_to_the_observed_rate():
    close(lk.margins(LOGIT).estimate, [(DATA.yes == "Yes").mean()])


def test_a_factors_name_means_all_its_levels():
    assert lk.margins(LOGIT, "g").g.tolist() == ["Always", "no", "Sometimes"]


@pytest.mark.parametrize("key, cluster", [("effects", None), ("clustered_effects", "id")])
def test_marginal_effects_go_through_squares_logs_and_interactions(key, cluster):
    table = lk.marginal_effects(CURVED, cluster=cluster)
    assert list(table.index) == list(R[key])
    close(table[PAIR], list(R[key].values()), STOPPING)


def test_marginal_effect_at_the_means_agrees_with_emtrends():
    fit = lk.lm("y ~ x * g + I(x^2)", DATA)
    close(lk.marginal_effects(fit, others="means").loc["x", PAIR], R["trend_at_means"], 1e-6)


def test_a_number_used_as_a_factor_gets_an_effect_per_level():
    fit = lk.lm("y ~ factor(k) + x", DATA)
    effects = lk.marginal_effects(fit)
    assert list(effects.index) == ["k6", "k10", "x"]
    close(effects[PAIR], lk.tidy(fit)[PAIR][1:])


def test_wald_tests_agree_with_car():
    keys, expected = ["df", "statistic", "p_value"], R["wald"]
    close(lk.wald_test(LOGIT, "g")[keys], expected["term"])
    close(lk.wald_test(LOGIT, "g", cluster="id")[keys], expected["clustered"])
    equal = lk.wald_test(LOGIT, "gno = gSometimes")
    close(equal[keys], expected["equal"])
    close(equal[[*PAIR, "conf_low", "conf_high"]], expected["contrast"])
    linear = lk.lm("y ~ x + z + g", DATA)
    close(lk.wald_test(linear, ["2 * x - z = 2", "gno = 1"])[keys], expected["linear"])
    close(lk.wald_test(linear, "-z + 2*x == 2e0, -gno = -1")[keys], expected["linear"])


def test_hypotheses_take_names_that_look_like_arithmetic():
    fit = lk.lm("y ~ poly(x, 2) * h + `my x`", DATA)
    test = lk.wald_test(fit, "poly(x, 2)1:hv - poly(x, 2)1 = `my x`")
    close(test.estimate, fit.coef["poly(x, 2)1:hv"] - fit.coef["poly(x, 2)1"] - fit.coef["`my x`"])


def test_nested_models():
    fits = [lk.glm(f"yes ~ {right}", DATA, "binomial") for right in ("1", "x", "x + g")]
    close(lk.anova(*fits).drop(columns="statistic"), R["nested"])
    fits = [lk.glm(f"count ~ {right}", DATA, "quasipoisson") for right in ("x", "x + g")]
    close(lk.anova(*fits), R["nested_quasi"])
    close(lk.anova(*fits[::-1]).p_value[1:], [R["nested_quasi"][1][-1]])


def test_pseudo_r_squared():
    close(lk.glance(LOGIT)[list(R["pseudo"])], list(R["pseudo"].values()))


def test_standardised_coefficients():
    close(lk.tidy(lk.lm("y ~ x + z", DATA), standardize=True).estimate, R["standardised"])
    logit = lk.glm("yes ~ x + z", DATA, "binomial")
    close(lk.tidy(logit, standardize=True).estimate, R["standardised_logit"])


@pytest.mark.parametrize("newton", [True, False])
@pytest.mark.parametrize("link", ["logit", "cloglog"])
def test_a_profile_limit_raises_the_deviance_by_the_quantile(link, newton, monkeypatch):
    if not newton:
        monkeypatch.setattr(significance, "_by_newton", lambda *_: None)
    fit = lk.glm("yes ~ x + g", DATA, "binomial", link)
    for limit in lk.tidy(fit, conf_int=True, level=0.9).loc["x", ["conf_low", "conf_high"]]:
        held = lk.glm("yes ~ g + offset(held)", DATA.assign(held=limit * DATA.x), "binomial", link)
        close(lk.glance(held).deviance - lk.glance(fit).deviance, 2.705543454, 1e-6)


def test_odds_ratios_exponentiate_the_estimate_and_interval_only():
    plain, ratios = (lk.tidy(LOGIT, conf_int=True, exponentiate=flag) for flag in (False, True))
    sized = ["estimate", "conf_low", "conf_high"]
    close(np.log(ratios[sized]), plain[sized])
    close(ratios.drop(columns=sized), plain.drop(columns=sized))


@pytest.mark.parametrize(
    "key, formula, data, weights",
    [
        ("firth", "yes ~ x + g", DATA, None),
        ("firth_weighted", "yes ~ x + h", DATA, "w"),
        ("firth_quasi", "fail ~ load + maker", field_case(11)[0], None),
        ("firth_complete", "y ~ x1 + x2", field_case(12)[0], None),
    ],
)
def test_firth_agrees_with_logistf(key, formula, data, weights):
    fit = lk.firth(formula, data, family="binomial", weights=weights)
    close(lk.tidy(fit, conf_int=True).drop(columns="statistic"), R[key]["table"], 1e-6)
    close(lk.glance(fit).statistic, R[key]["statistic"], 1e-6)


@pytest.mark.parametrize("key", ["multinomial", "logit", "probit", "cloglog"])
def test_several_classes_agree_with_nnet_and_mass(key):
    def model(right):
        if key == "multinomial":
            return lk.multinomial(f"g ~ {right}", DATA)
        return lk.ordinal(f"o ~ {right}", DATA, key)

    fit, expected = model("x + h"), R[key]
    assert list(fit.coef.index) == expected["names"]
    # R's optimiser and numerical Hessian are good to about five digits.
    close(lk.tidy(fit)[PAIR], expected["table"], 1e-5, 1e-6)
    close(lk.glance(fit)[list(expected["glance"])], list(expected["glance"].values()))
    close(fit.predict(DATA.head(4)), expected["predicted"], 1e-5)
    close(lk.anova(model("x"), fit).statistic.iloc[1], expected["gain"], 1e-5)
    close(lk.anova(fit, type=2).statistic["h"], expected["gain"], 1e-5)
    close(-2 * fit.to_statsmodels().llf, expected["glance"]["deviance"])


@pytest.mark.parametrize("link", R["impossible"])
def test_a_row_that_the_model_makes_impossible_is_named(link):
    wild = pd.DataFrame({"x": [60] + [-1, 1] * 1000, "y": [0] + [0, 1] * 900 + [1, 0] * 100})
    with pytest.warns(lk.LabkitWarning, match="index 0 all but impossible"):
        close(lk.glm("y ~ x", wild, "binomial", link).coef, R["impossible"][link], 1e-5, 1e-6)

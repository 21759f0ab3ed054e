"""Small inputs on which other tools give wrong numbers."""

import numpy as np
import pandas as pd
import pytest

import labkit as lk
from tests.models.awkward import close
from tests.support import field_case


def matches(fit, expected):
    assert list(fit.coef.index) == list(expected["coef"])
    close(fit.coef, list(expected["coef"].values()))
    close(lk.tidy(fit).std_error, list(expected["se"].values()), 1e-5)
    assert (fit.nobs, fit.df_residual) == (expected["nobs"], expected["df_residual"])


def test_anova_keeps_the_written_order():
    data, expected = field_case(1)
    table = pd.DataFrame(expected["anova"]).set_index("term")
    found = lk.anova(lk.lm("height ~ water + soil", data))
    assert list(found.index) == list(table.index)
    close(found, table)


def test_a_caret_is_a_power_only_inside_i():
    data, expected = field_case(2)
    matches(lk.lm("y ~ x + I(x^2)", data), expected)
    matches(lk.lm("y ~ x + I(x**2)", data), expected)
    for slip in ("x^2", "x**2"):
        with pytest.warns(lk.LabkitWarning, match=r"I\(x\^2\)"):
            close(lk.lm(f"y ~ x + {slip}", data).coef, list(expected["bare_caret_coef"].values()))


def test_the_second_level_is_the_event():
    data, expected = field_case(3)
    fit = lk.glm("passed ~ hours", data, "binomial")
    matches(fit, expected)
    assert "the event is Yes" in repr(fit) and "the event is Yes" in repr(fit.summary())
    close(fit.predict(pd.DataFrame({"hours": [12]})), [expected["p_yes_at_12_hours"]])
    close(lk.glm("passed ~ hours", data, "binomial", event="No").coef, -fit.coef)


def test_a_factor_gets_one_gvif():
    data, expected = field_case(4)
    close(lk.vif(lk.lm("rent ~ area + rooms", data)).gvif, [*expected["vif_numeric_only"].values()])
    close(lk.vif(lk.lm("rent ~ .", data)), pd.DataFrame(expected["gvif"]).iloc[:, 1:])


def test_scale_and_augment_with_gaps():
    data, expected = field_case(6)
    fit = lk.lm("sales ~ scale(temp)", data)
    matches(fit, expected)
    close(lk.augment(fit).fitted, expected["fitted"])
    close(lk.augment(fit).resid, expected["resid"])
    assert "2 dropped" in repr(fit.summary())
    assert lk.lm("sales ~ . - note", data).nobs == 8


def test_models_on_different_rows_are_not_compared():
    data, expected = field_case(7)
    large = lk.lm("y ~ x + z", data)
    with pytest.raises(lk.LabkitError, match=r"16 and 13.*z has missing"):
        lk.anova(lk.lm("y ~ x", data), large)
    table = pd.DataFrame(expected["anova_on_13_common_rows"]).iloc[:, 1:]
    close(lk.anova(lk.lm("y ~ x", data.dropna()), large), table)
    with pytest.raises(lk.LabkitError, match="different responses or rows"):
        lk.anova(lk.lm("y ~ x", data.head(13)), large)


def test_the_dummy_trap():
    data, expected = field_case(8)
    with pytest.warns(lk.LabkitWarning, match=r"night is determined by \(Intercept\), day"):
        fit = lk.lm("output ~ hours + day + night", data)
    matches(fit, expected)
    close(lk.glance(fit).aic, expected["AIC"])
    with pytest.raises(lk.LabkitError, match="night.*day"):
        lk.vif(fit)


def test_quasi_separation_is_named():
    data, expected = field_case(11)
    with pytest.warns(lk.LabkitWarning, match="Quasi-complete separation.*for makerc.*firth"):
        fit = lk.glm("fail ~ load + maker", data, "binomial")
    table = lk.tidy(fit, conf_int=True)
    close(table.estimate[:3], list(expected["finite_coef"].values()))
    assert table.estimate["makerc"] == -np.inf and table.loc["makerc"][1:].isna().all()
    assert np.isfinite(table[:3]).all(axis=None)
    close(lk.firth(fit.formula, data).coef, list(expected["firth_coef"].values()), 1e-5)


def test_complete_separation_is_named():
    data, expected = field_case(12)
    with pytest.warns(lk.LabkitWarning, match="Complete separation.*x1, x2"):
        fit = lk.glm("y ~ x1 + x2", data, "binomial")
    assert "no finite estimate" in repr(fit.summary())
    close(lk.firth(fit.formula, data).coef, list(expected["firth_coef"].values()), 1e-5)


@pytest.mark.parametrize(
    "left, weights", [("cbind(sprouted, sown - sprouted)", None), ("prop", "sown")]
)
def test_grouped_binomial(left, weights):
    data, expected = field_case(14)
    fit = lk.glm(f"{left} ~ dose", data, "binomial", weights=weights)
    matches(fit, expected)
    names = ["deviance", "null_deviance", "logLik", "AIC", "BIC"]
    close(lk.glance(fit)[[name.lower() for name in names]], [expected[name] for name in names])
    close(fit.to_statsmodels().aic, expected["AIC"])


def test_prediction_with_a_gap_and_a_new_level():
    data, expected = field_case(16)
    fit, new = lk.lm("y ~ x + shop", data[data["set"] == "train"]), data[data["set"] == "new"]
    close(
        fit.predict(new[:3], interval="prediction"), pd.DataFrame(expected["first_three_new_rows"])
    )
    with pytest.raises(lk.LabkitError, match="shop has the level d"):
        fit.predict(new)


def test_an_empty_cell_is_aliased_and_not_predicted():
    data, expected = field_case(18)
    with pytest.warns(lk.LabkitWarning, match="fc:gw"):
        fit = lk.lm("y ~ f*g + x", data)
    assert list(fit.coef.index[fit.coef.isna()]) == expected["aliased"]
    row = lk.anova(fit, type=2).loc["f:g"]
    close([row.df, row.sum_sq], [expected["drop1"][2][key] for key in ("Df", "Sum of Sq")])
    with pytest.warns(lk.LabkitWarning, match="1 prediction"):
        predicted = fit.predict(pd.DataFrame({"f": "c", "g": ["u", "w"], "x": 0}))
    assert predicted.isna().tolist() == [False, True]

"""The mixed models of the lab on grouped data, as its own cells fit them, against lme4."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import labkit as lk
from labkit.course.master import read_lab
from tests.support import from_r

# Both optimisers stop a little short of the maximum. The lab prints tenths of a millisecond.
MILLISECONDS = 0.02


@pytest.fixture(scope="module")
def variables():
    found = {"lk": lk, "pd": pd, "smf": smf}
    for cell in read_lab("16-grouped-data").cells:
        if cell.kind == "code" and ("sleepstudy" in cell.source or "mixedlm" in cell.source):
            exec(cell.source, found)
    return found


@pytest.mark.parametrize("name", ["intercepts", "slopes", "mixed"])
def test_a_mixed_model_has_the_figures_of_lme4(variables, name):
    fit, r = variables[name], from_r("mixed")[name]
    assert fit.converged
    assert_allclose(fit.fe_params, r["fixed"], rtol=1e-8)
    assert_allclose(fit.bse_fe, r["std_error"], rtol=1e-3)
    assert_allclose(fit.cov_re.to_numpy().ravel(), r["covariance"], rtol=1e-3, atol=0.1)
    assert_allclose(np.sqrt(fit.scale), r["sigma"], atol=MILLISECONDS)
    effects = [fit.random_effects[person] for person in r["people"]]
    assert_allclose(effects, r["random"], atol=MILLISECONDS)
    assert_allclose(fit.fittedvalues, r["fitted"], atol=MILLISECONDS)


def test_forecasts_for_known_people_are_those_of_lme4(variables):
    forecast = variables["forecasts"]["Partial pooling"]
    assert_allclose(forecast, from_r("mixed")["mixed"]["late"], atol=MILLISECONDS)

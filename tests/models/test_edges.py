"""Inputs for which a plausible number would be the wrong one."""

import numpy as np
import pandas as pd
import pytest

import labkit as lk
from labkit.models.solver import deviances
from tests.models.awkward import awkward, close

DATA = awkward()
DAYS = pd.Series(pd.date_range("2024-03-01", periods=6).repeat(10))
SPELLINGS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"]
SPELLINGS += ["%Y-%m-%dT%H:%M", "%a, %d %B %Y", "%d%b%Y", "%d-%b", "%d. März %Y", "%Y年%m月%d日"]


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        DAYS.dt.date,
        DAYS.astype(object),
        DAYS.dt.to_period("D"),
        DAYS.dt.tz_localize("UTC"),
        DAYS - DAYS[0],
        DAYS.dt.date.astype("date32[pyarrow]"),
        *(DAYS.dt.strftime(spelling) for spelling in SPELLINGS),
    ],
)
def test_dates_are_refused_with_the_remedy(days):
    with pytest.raises(lk.LabkitError, match=r"days since the start.*factor\(day\)"):
        lk.lm("y ~ day", DATA.assign(day=days))
    assert len(lk.lm("y ~ factor(day)", DATA.assign(day=days)).coef) == 6


@pytest.mark.parametrize(
    "levels",
    [["Jan", "Feb", "Mar"], ["18-24", "25-34", "35-44"], ["1 married", "2 separated", "3 other"]],
)
def test_labels_that_resemble_dates_are_levels(levels):
    assert len(lk.lm("y ~ v", DATA.assign(v=levels * 20)).coef) == 3


def test_pseudo_r_squared_is_the_same_grouped_or_not():
    rows = DATA.loc[DATA.index.repeat(DATA.trials)]
    rows = rows.assign(hit=rows.groupby(level=0).cumcount() < rows.hits)
    names = ["mcfadden", "cox_snell", "nagelkerke", "tjur"]
    expected = lk.glance(lk.glm("hit ~ x", rows, "binomial"))[names]
    close(lk.glance(lk.glm("cbind(hits, trials - hits) ~ x", DATA, "binomial"))[names], expected)
    close(
        lk.glance(lk.glm("I(hits / trials) ~ x", DATA, "binomial", None, "trials"))[names], expected
    )


@pytest.mark.parametrize(
    "term, edge, derivative",
    [
        ("sqrt(v)", 1e-10, lambda v: 0.5 / np.sqrt(v)),
        ("log(v)", 1e-12, lambda v: 1 / v),
        ("I(v^1.5)", 0, lambda v: 1.5 * np.sqrt(v)),
        ("log(v + 3)", -2.9999999, lambda v: 1 / (v + 3)),
        ("sqrt(10 - v)", 9.999999, lambda v: -0.5 / np.sqrt(10 - v)),
    ],
)
def test_a_marginal_effect_near_the_edge_of_a_domain(term, edge, derivative):
    data = DATA.assign(v=DATA.z.mask(DATA.index == 0, edge))
    fit = lk.lm(f"y ~ {term}", data)
    expected = lk.tidy(fit).iloc[1, :2] * derivative(data.v).mean()
    close(lk.marginal_effects(fit).iloc[0, :2].abs(), expected.abs(), 1e-5)


def test_a_slope_that_does_not_exist_says_why():
    fit = lk.lm("y ~ sqrt(v)", DATA.assign(v=DATA.w - 1))
    with pytest.raises(lk.LabkitError, match=r"sqrt\(v\) has no finite slope where v is 0"):
        lk.marginal_effects(fit)


@pytest.mark.parametrize(
    "formula, emmeans",
    [("y ~ g + log(x)", [6.475334, 7.344325]), ("y ~ g + log(x) + I(x > 9)", [5.767894, 6.785765])],
)
def test_a_logged_covariate_is_held_at_its_own_mean(formula, emmeans):
    i = np.arange(30)
    data = pd.DataFrame({"x": 1.0 + i * 7 % 13, "g": np.tile(["a", "b"], 15)})
    data["y"] = 3 * np.log(data.x) + (data.g == "b") + 2 * (data.x > 9) + np.sin(i)
    close(lk.margins(lk.lm(formula, data), "g", others="means").estimate, emmeans, 1e-6)


@pytest.mark.parametrize("wild", [None, 999_999_999])
@pytest.mark.parametrize("formula", ["yes ~ x + z + g * h", "yes ~ x + z + total"])
@pytest.mark.filterwarnings("ignore::labkit.errors.LabkitWarning")
def test_models_fitted_together_equal_models_fitted_alone(formula, wild):
    data = DATA.assign(x=DATA.x.mask(DATA.index == 1, wild or DATA.x))
    fit = lk.glm(formula, data, "binomial")
    problem, x = fit.problem, fit.problem.design.x
    chosen = np.random.default_rng(1).random((30, x.shape[1])) < 0.7
    rows = problem.y, problem.weights, problem.offset, problem.family
    alone = [problem.solve(x[:, columns]) for columns in chosen]
    deviance, rank = deviances(x, *rows, chosen, fit.solution.eta)
    close(deviance, [one.deviance for one in alone])
    assert list(rank) == [one.rank for one in alone]


def test_models_are_compared_on_the_same_rows_whatever_their_index():
    shuffled = DATA.sample(frac=1, random_state=1)
    small = lk.glm("yes ~ x", shuffled, "binomial")
    large = lk.glm("yes ~ x + g", shuffled.reset_index(drop=True), "binomial", event="No")
    assert lk.anova(small, large).df.iloc[1] == 2


def test_weights_that_were_mapped_from_a_factor_are_numbers():
    rows = pd.DataFrame({"y": [1.0, 2.0, 6.0], "group": pd.Categorical(["a", "a", "b"])})
    weights = rows["group"].map({"a": 1, "b": 2})
    assert lk.lm("y ~ 1", rows, weights=weights).coef.iloc[0] == pytest.approx(15 / 4)
    assert lk.rmse(rows["y"], [1, 2, 4], weights=weights) == pytest.approx(2**0.5)

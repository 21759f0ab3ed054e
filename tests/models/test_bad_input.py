"""Bad input gets an error that names the cause, and users' text stays text."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import labkit as lk
from tests.models.awkward import awkward, close

DATA = awkward()
FIT = lk.lm("y ~ x + g", DATA)
LOGIT = lk.glm("yes ~ x + g", DATA, "binomial")


@pytest.mark.parametrize(
    "formula, message",
    [
        ("y ~ totl", "Did you mean 'total'"),
        ("y ~ . - totl", "Did you mean 'total'"),
        ("y ~ log(m.f)", "Did you mean 'M.F'"),
        ("y ~ x + DATA", "no column 'DATA'"),
        ("y ~ lg(x)", "Did you mean 'log'"),
        ("y ~ I(__import__('os'))", "no function '__import__'"),
        ("y ~ my x", "backticks"),
        ("y + x", "needs a response"),
        ("~ x", "needs a response"),
        ("y ~", "Cannot read"),
        ("y ~ (x + z", "Cannot read"),
        ("y + z ~ x", "left side"),
        ("y ~ y + x", "is the response"),
        ("y ~ 2 * x", r"I\(2 \* x\)"),
        ("y ~ x^0.5", r"I\(x\^0.5\)"),
        ("y ~ x + (1 | g)", "Cannot read"),
        ("y ~ x:offset(z)", "offset"),
        ("y ~ log(g)", "needs numbers"),
        ("y ~ log(x - 5)", "undefined in"),
        ("y ~ log(count * 0)", "undefined in 60"),
        ("y ~ I(3)", "value for each row"),
        ("y ~ poly(k, 3)", "distinct values"),
        ("y ~ poly(x, 1e9, raw=TRUE)", "at most"),
        ("y ~ factor(z)", "like an ID"),
        ("y ~ factor(k, levels=c(4, 6))", "leaves out 10"),
        ("g ~ x", "holds classes"),
        ("cbind(x, z) ~ g", "binomial"),
        ("y ~ .^9", "more than 50,000 terms"),
        ("y ~ " + "(x:" * 3000 + "z" + ")" * 3000, "nested too deeply"),
    ],
    ids=lambda text: text[:25],
)
def test_bad_formulas(formula, message):
    with pytest.raises(lk.LabkitError, match=message):
        lk.lm(formula, DATA)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: lk.lm(DATA, "y ~ x"), "formula comes first"),
        (lambda: lk.lm("y ~ x", DATA.to_numpy()), "DataFrame"),
        (lambda: lk.lm("y ~ x", DATA[:0]), "no rows"),
        (lambda: lk.lm("y ~ x + z", DATA.assign(z=None)), "z in 60"),
        (lambda: lk.lm("y ~ x", DATA.assign(x=np.inf)), "infinite"),
        (lambda: lk.lm("y ~ x", DATA.assign(x=pd.Timestamp(0))), "days since"),
        (lambda: lk.lm("y ~ g", DATA.assign(g="a")), "only the level a"),
        (lambda: lk.lm("y ~ g", DATA.assign(g=["a", "A ", "b"] * 20)), "differ only in case"),
        (lambda: lk.lm("y ~ x", DATA.assign(x=[*DATA.x[1:], "?"])), "numbers, but also"),
        (lambda: lk.lm("y ~ x", DATA.rename(columns={"z": "x"})), "Several columns"),
        (lambda: lk.lm("y ~ x", DATA, weights=-DATA.w), "negative"),
        (lambda: lk.lm("y ~ x", DATA, weights=[1, 2]), "60 rows"),
        (lambda: lk.lm("y ~ x", DATA, weights=DATA.w.set_axis(DATA.index + 1)), "index"),
        (lambda: lk.lm("y ~ g", DATA, contrasts="sums"), "Did you mean 'sum'"),
        (lambda: lk.lm("y ~ g + x", DATA, contrasts={"x": "sum"}), "no factor 'x'"),
        (lambda: lk.glm("yes ~ x", DATA), "needs a family"),
        (lambda: lk.glm("yes ~ x", DATA, "binomal"), "Did you mean 'binomial'"),
        (lambda: lk.glm("yes ~ x", DATA, "binomial", "sqrt"), "no link"),
        (lambda: lk.glm("g ~ x", DATA, "binomial"), "g has 3"),
        (lambda: lk.glm("yes ~ x", DATA.assign(yes=0), "binomial"), "yes has 1"),
        (lambda: lk.glm("yes ~ x", DATA, "binomial", event="yes"), "Did you mean 'Yes'"),
        (lambda: lk.glm("I(hits / trials) ~ x", DATA, "binomial"), "trials as weights"),
        (lambda: lk.glm("positive ~ x", DATA, "poisson"), "not whole counts"),
        (lambda: lk.glm("I(-count) ~ x", DATA, "poisson"), "negative"),
        (lambda: lk.glm("I(y - 4) ~ x", DATA, "gamma"), "above zero"),
        (lambda: lk.ordinal("g ~ x", DATA), "order_levels"),
        (lambda: lk.multinomial("y ~ x", DATA), "lk.lm"),
        (lambda: lk.multinomial("g ~ x + z + total", DATA), "Aliased.*total"),
        (lambda: FIT.predict(DATA[["x"]]), "no column 'g'"),
        (lambda: FIT.predict(DATA.assign(x="a")), "was numeric"),
        (lambda: FIT.predict(DATA, interval="confidence", level=95), "fraction"),
        (lambda: LOGIT.predict(DATA, interval="prediction"), "Only a linear model"),
        (lambda: lk.tidy(FIT.summary()), "needs a fit"),
        (lambda: lk.tidy(FIT, cluster="gappy_g"), "missing for 2"),
        (lambda: lk.anova(FIT, lk.lm("y ~ z + g + h", DATA)), "not a special case"),
        (lambda: lk.anova(FIT, lk.lm("z ~ x + g + h", DATA)), "response"),
        (lambda: lk.anova(FIT, LOGIT), "family"),
        (lambda: lk.wald_test(FIT, "gNo = 0"), "Did you mean 'gno'"),
        (lambda: lk.wald_test(FIT, "x * gno = 0"), "linear hypothesis"),
        (lambda: lk.wald_test(FIT, ["x = 0", "x = 1"]), "contradicts"),
        (lambda: lk.wald_test(FIT, ["x", "g"], cluster="h"), "too few"),
        (lambda: lk.margins(FIT, at={"z": [1]}), "no predictor 'z'"),
        (lambda: lk.margins(FIT, at={"g": ["never"]}), "level never"),
        (lambda: lk.marginal_effects(lk.lm("y ~ I(x > 5)", DATA)), "jumps"),
        (lambda: lk.refit(lk.lm("y ~ x", DATA, DATA.w), data=DATA[::-1]), "old rows"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(lk.LabkitError, match=message):
        call()


def test_a_design_too_large_is_refused_before_it_is_built():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.integers(1000, size=(20_000, 4)), columns=list("yabc"))
    with pytest.raises(lk.LabkitError, match="too much to hold in memory"):
        lk.lm("y ~ factor(a) * factor(b) * factor(c)", data)


@pytest.mark.parametrize(
    "name", ["<b>$x$</b>", "体重", "a`b\\", "print('x')", "class", "1st", "T", "a:b"]
)
def test_a_columns_name_is_text(name):
    data = DATA[["y", "x"]].rename(columns={"x": name})
    fit = lk.lm("y ~ .", data)
    close(fit.coef, np.polyfit(DATA.x, DATA.y, 1)[::-1])
    close(lk.lm(fit.formula, data).coef, fit.coef)
    assert "<b>" not in fit.summary()._repr_html_()


def test_statistics_of_the_training_data_are_remembered():
    fit = lk.lm("y ~ I(x - mean(x)) + scale(z)", DATA)
    close(fit.predict(DATA[:1]), lk.lm("y ~ x + z", DATA).predict()[:1])


def test_a_saturated_or_perfect_fit_says_so():
    with pytest.warns(lk.LabkitWarning, match="as many coefficients as rows"):
        assert lk.tidy(lk.lm("y ~ x", DATA[:2])).std_error.isna().all()
    with pytest.warns(lk.LabkitWarning, match="perfect"):
        lk.lm("total ~ x + z", DATA)


def test_augment_keeps_a_column_whose_name_it_needs():
    close(lk.augment(lk.lm("y ~ x", DATA.assign(hat=DATA.z))).hat_data, DATA.z)


def test_import_and_a_first_fit_load_no_heavy_library():
    code = (
        "import sys, labkit as lk; lk.lm('mpg ~ wt', lk.load('mtcars')).summary(); "
        "print({'statsmodels', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

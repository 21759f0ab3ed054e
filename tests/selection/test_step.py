"""step, add1, drop1 and selection_frequencies against R, the published analyses and refits."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import labkit as lk
from tests.support import field_case, from_r, obesity_split, outside_file, published

R = from_r("search")
DATA = pd.DataFrame(R["data"])
R_COLUMNS = {
    "Df": "df",
    "Sum of Sq": "sum_sq",
    "RSS": "rss",
    "Deviance": "deviance",
    "AIC": "aic",
    "F value": "statistic",
    "LRT": "statistic",
    "scaled dev.": "statistic",
    "Pr(>F)": "p_value",
    "Pr(>Chi)": "p_value",
    "Pr(Chi)": "p_value",
}
aliases_expected = pytest.mark.filterwarnings("ignore:Aliased")


def fit_of(case):
    if "family" not in case:
        return lk.lm(case["start"], DATA, case.get("weights"))
    return lk.glm(case["start"], DATA, case["family"], case.get("link"), case.get("weights"))


def assert_same_table(table, terms, columns, rtol=1e-6):
    assert sorted(table.index) == sorted(terms)
    for name, values in columns.items():
        expected = np.array(values, dtype=float)
        if name == "Sum of Sq":
            expected = np.where(np.abs(expected) < 1e-9, 0, expected)
        assert_allclose(table.loc[terms, R_COLUMNS[name]], expected, rtol, 1e-9, err_msg=name)


def assert_same_as_published(table, rows):
    columns = pd.DataFrame(rows)
    assert_same_table(table, columns.pop("term").tolist(), columns)


@aliases_expected
@pytest.mark.parametrize("case", R["searches"], ids=lambda case: case["start"])
def test_moves_are_rs(case):
    scope = case.get("lower"), case.get("upper")
    search = lk.step(fit_of(case), case.get("direction", "both"), scope, case.get("k", 2))
    assert search.steps["move"].tolist() == ["", *case["moves"]]
    assert_allclose(search.steps["criterion"], case["criterion"], rtol=1e-7)
    assert search.fit.names == list(case["coef"])
    expected = np.array(list(dict(case["coef"]).values()), dtype=float)
    assert_allclose(search.fit.coef, expected, rtol=1e-6)


@aliases_expected
@pytest.mark.parametrize("case", R["singles"], ids=lambda case: f"{case['verb']} {case['start']}")
def test_single_term_tables_are_rs(case):
    table = getattr(lk, case["verb"])(fit_of(case), case.get("scope"), test=case["test"])
    assert table.index.tolist() == case["term"]
    assert_same_table(table, case["term"], case["table"])


FITTERS = {
    "multinomial": lambda right: lk.multinomial(f"grade {right}", DATA),
    "ordinal": lambda right: lk.ordinal(f"grade {right}", DATA.astype({"grade": GRADES})),
    "negbin": lambda right: lk.glm(f"burst {right}", DATA, "negbin"),
}
GRADES = pd.CategoricalDtype(["low", "mid", "top"], ordered=True)


@pytest.mark.parametrize("kind", FITTERS)
def test_other_kinds_of_model_move_as_in_mass(kind):
    expected, fit = R["kinds"][kind], FITTERS[kind]("~ a + b + c + f + h")
    upper = "~ a * b + c + e + f + g + h"
    # IRLS stops within 1e-8 of a deviance near 100, so a statistic near 0.2 has five sure digits.
    rtol = 1e-5 if kind == "negbin" else 1e-6
    for verb, table in ("drop1", lk.drop1(fit)), ("add1", lk.add1(fit, upper)):
        assert_same_table(table, expected[verb]["term"], expected[verb]["table"], rtol)
    search = lk.step(fit, scope=upper)
    assert search.steps["move"].tolist() == ["", *expected["moves"]]
    assert_allclose(search.steps["aic"], expected["criterion"], rtol=1e-7)
    assert type(search.fit) is type(fit)


def test_added_terms_get_the_fits_contrasts():
    search = lk.step(lk.lm("y ~ f", DATA, contrasts="sum"), scope="~ f + g * b")
    assert search.fit.coef.to_dict() == pytest.approx(R["sum_coded"])


def load(name):
    if name == "obesity":
        return obesity_split()[0].drop(columns=["Height", "Weight", "NObeyesdad"])
    return pd.read_csv(outside_file(name), index_col=0) if name == "bodyfat128" else lk.load(name)


@pytest.mark.filterwarnings("ignore:Only the test set")
@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("obesity", "forward"),
        ("obesity", "backward"),
        ("obesity", "both"),
        ("diabetes", "backward_aic"),
        ("diabetes", "forward_bic"),
        ("bodyfat128", "backward"),
        ("bodyfat128", "forward"),
        ("uscrime", "forward_aic"),
        ("uscrime", "backward_aic"),
    ],
)
def test_published_searches(name, key):
    expected, data = published(name)[key], load(name)
    direction, _, criterion = key.partition("_")
    response = expected["final"]["formula"].split()[0]
    full = (
        lk.glm("Obese ~ .", data, "binomial")
        if name == "obesity"
        else lk.lm(f"{response} ~ .", data)
    )
    start = full if direction == "backward" else lk.refit(full, f"{response} ~ 1")
    search = lk.step(start, direction, full, criterion or "aic")
    assert search.steps["move"].tolist() == expected["steps"]
    assert_allclose(search.steps[criterion or "aic"], expected["criterion"], rtol=1e-9)
    assert search.fit.formula == expected["final"]["formula"]
    table = pd.DataFrame(expected["final"]["coefficients"])
    assert_allclose(lk.tidy(search.fit).iloc[:, :2], table[["estimate", "std.error"]], rtol=1e-7)


def test_published_single_term_tables():
    expected = published("diabetes")
    fit = lk.lm(expected["forward_bic"]["final"]["formula"], lk.load("diabetes"))
    assert_same_as_published(lk.add1(fit, "y ~ ."), expected["add1"])
    assert_same_as_published(lk.drop1(fit), expected["drop1"])


def test_rows_are_fixed_once_and_the_user_is_told():
    data, expected = field_case(7)
    with pytest.warns(lk.LabkitWarning, match="13 rows .* 16.* in z"):
        backward = lk.step(lk.lm("y ~ x + z", data))
    with pytest.warns(lk.LabkitWarning, match="13 rows .* 16.* in z"):
        forward = lk.step(lk.lm("y ~ 1", data), "forward", "~ x + z")
    for search in backward, forward:
        assert search.fit.coef.to_dict() == pytest.approx(expected["stepAIC_on_common_rows"])
        assert "13 rows, 3 dropped" in repr(search)
    with pytest.warns(lk.LabkitWarning, match="13 rows"):
        added = lk.add1(lk.lm("y ~ x", data), "~ . + z")
    assert added.loc["z", "statistic"] == pytest.approx(expected["anova_on_13_common_rows"][1]["F"])


@aliases_expected
def test_an_empty_cell_costs_no_degree_of_freedom():
    data, expected = field_case(18)
    fit = lk.lm("y ~ f * g + x", data)
    assert_same_as_published(lk.drop1(fit), expected["drop1"])
    search, path = lk.step(fit, "backward"), pd.DataFrame(expected["path"])
    assert search.steps["move"].tolist() == path["Step"].tolist()
    assert_allclose(search.steps[["df", "aic"]], path[["Df", "AIC"]])
    assert search.fit.coef.to_dict() == pytest.approx(expected["coef"])


@aliases_expected
def test_a_redundant_column_leaves_first():
    data, expected = field_case(19)
    search = lk.step(lk.lm("y ~ a + b + total + c + d", data), "backward")
    assert search.fit.coef.to_dict() == pytest.approx(expected["stepAIC_coef"])
    assert search.steps["aic"].iloc[-1] == pytest.approx(expected["stepAIC_extractAIC"])


@settings(max_examples=25)
@given(seed=st.integers(0, 10_000), family=st.sampled_from(["gaussian", "binomial", "poisson"]))
@example(seed=146, family="binomial")  # a warm start whose second step is enormous
@example(seed=3366, family="binomial")  # an alias among separated cells
def test_every_candidate_scores_as_its_own_fit_does(seed, family):
    """Few rows give empty cells and separation, where the short cuts are most at risk."""
    data = DATA.sample(30, random_state=seed)
    response = {"gaussian": "y", "binomial": "yes", "poisson": "count"}[family]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lk.LabkitWarning)
        fit = lk.glm(f"{response} ~ a + b + total + f * h", data, family)
        search = lk.step(fit, scope="~ . + c + g", max_steps=1)
        for move, row in search.tables[-1].drop("<none>").iterrows():
            own = lk.refit(fit, f"{search.fit.formula} {move}")
            assert row["deviance"] == pytest.approx(own.solution.deviance, abs=1e-5)
            assert row["df"] == abs(own.df_residual - search.fit.df_residual)


def test_an_addition_that_recodes_the_model_is_scored_by_its_own_fit():
    """Adding a takes a column from h:a. R would score every other addition without it."""
    table = lk.add1(lk.lm("y ~ h:a", DATA), "~ . + a + b + f")
    own = [lk.lm(f"y ~ h:a + {term}", DATA).solution.deviance for term in "1abf"]
    assert_allclose(table["rss"], own)


def test_every_table_is_kept_best_first():
    search = lk.step(lk.lm("y ~ .", lk.load("diabetes")), "backward")
    firsts = [table.index[0] for table in search.tables]
    assert firsts == [*published("diabetes")["backward_aic"]["steps"][1:], "<none>"]
    assert repr(search.trace()).count("<none>") == 5
    assert "Start: aic = 3539.64" in repr(search.trace())


@pytest.mark.parametrize(
    ("start", "scope", "offered"),
    [
        ("y ~ a", "y ~ .", {"b", "M.F", "per . cent"}),
        ("y ~ 1", "~ .", {"a", "b", "M.F", "per . cent"}),
        ("y ~ 1", "~ . + M.F", {"M.F"}),
        ("y ~ a + b", "y ~ .^2", {"a:b"}),
        ("y ~ a", ". ~ . + `per . cent` + I(b * .5)", {"per . cent", "I(b * .5)"}),
    ],
)
def test_a_dot_in_a_scope(start, scope, offered):
    data = DATA[["y", "a", "b", "c", "e"]].rename(columns={"c": "M.F", "e": "per . cent"})
    table = lk.add1(lk.lm(start, data), scope)
    assert {term.strip("`") for term in table.index[1:]} == offered


def test_more_candidates_than_rows_stops_short_of_an_exact_fit():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 40))).add_prefix("x")
    with pytest.warns(lk.LabkitWarning, match="rows ran out"):
        search = lk.step(lk.lm("x0 ~ 1", data), "forward", "x0 ~ .")
    assert search.fit.df_residual == 1


def test_an_exact_fit_keeps_only_what_it_needs():
    with pytest.warns(lk.LabkitWarning, match="perfect"):
        search = lk.step(lk.lm("total ~ c + a + e + b + f", DATA))
    assert search.fit.formula == "total ~ a + b"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "forwards"}, "Did you mean 'forward'"),
        ({"direction": "forward"}, "nothing to add"),
        ({"criterion": -1}, "0 or more"),
        ({"criterion": "cp"}, "aic, bic"),
        ({"direction": "~ a + b"}, "as scope="),
        ({"k": 2}, "argument 'k'. Write criterion="),
        ({"trace": False}, "has .steps and .trace"),
        ({"scope": ["a", "b"]}, "a formula such as"),
        ({"scope": "~ . + totl"}, "Did you mean 'total'"),
        ({"scope": "count ~ a + b"}, "response is count"),
        ({"scope": ("~ b", "~ a + b")}, "lower scope has b"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(lk.LabkitError, match=message):
        lk.step(lk.lm("y ~ a", DATA), **options)


def test_a_quasi_family_has_tests_but_no_search():
    fit = lk.glm("count ~ a + b", DATA, "quasipoisson")
    assert lk.drop1(fit)["aic"].isna().all()
    with pytest.raises(lk.LabkitError, match="no likelihood"):
        lk.step(fit)


def test_frequencies_are_those_of_rs_bootstrap():
    table = lk.selection_frequencies(lk.lm("y ~ a + b + c + e + f + g + h", DATA), repeats=25)
    assert table["frequency"].to_dict() == pytest.approx(R["frequencies"])
    ax = lk.plots.selection_frequencies(table)
    bars = sorted(ax.patches, key=lambda bar: bar.get_y())
    assert [bar.get_width() for bar in bars] == table["frequency"].tolist()
    plt.close("all")


def test_a_sample_may_lack_a_level_but_fails_if_only_one_is_left():
    few = DATA[:20].assign(f=["p", *"qr" * 9, "q"], g=["v", "u", *"v" * 18])
    table = lk.selection_frequencies(lk.lm("y ~ a + b + f", few), repeats=30)
    assert_allclose(table["frequency"][["a", "b", "f"]], R["rare"]["reference"])
    with pytest.warns(lk.LabkitWarning, match=f"{30 - R['rare']['fitted']} of 30 samples failed"):
        table = lk.selection_frequencies(lk.lm("y ~ a + b + f + g", few), repeats=30)
    assert_allclose(table["frequency"][["a", "b", "f", "g"]], R["rare"]["shares"])


def test_no_seed_draws_afresh():
    fit = lk.lm("y ~ a + b + c + e + f + g + h", DATA)
    tables = [lk.selection_frequencies(fit, repeats=3, seed=None) for _ in range(6)]
    assert not all(table.equals(tables[0]) for table in tables)
    for search in lk.cv_lasso, lk.cv_hier_lasso:
        first, second = (search("y ~ a + b", DATA, folds=3, seed=None).folds for _ in range(2))
        assert not first.equals(second)


def test_the_plot_shows_each_move():
    expected = published("uscrime")["backward_aic"]
    ax = lk.plots.steps(lk.step(lk.lm("y ~ .", lk.load("uscrime")), "backward"))
    assert [label.get_text() for label in ax.get_yticklabels()][1:] == expected["steps"][1:]
    assert_allclose(ax.lines[0].get_xdata(), expected["criterion"])
    plt.close("all")


@pytest.mark.parametrize("code", [1e7, 999_999_999, 1e12])
def test_a_wild_value_does_not_stop_the_candidates_short(code):
    wells = lk.load("wells").head(300)
    wild = wells.assign(arsenic=[code, *wells["arsenic"][1:]])
    # The first household switched, so the fit to the others predicts it perfectly.
    others = lk.drop1(lk.glm("switch ~ arsenic + distance", wells[1:], "binomial"))
    table = lk.drop1(lk.glm("switch ~ arsenic + distance", wild, "binomial"))
    assert_allclose(table["deviance"].drop("arsenic"), others["deviance"].drop("arsenic"))

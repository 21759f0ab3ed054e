import labkit as lk

CARS = lk.load("mtcars")
FITS = {"small": lk.lm("mpg ~ wt", CARS), "large": lk.lm("mpg ~ hp + wt", CARS)}


def test_cells_match_rs_summaries():
    table = lk.coef_table(FITS).table  # summary(lm(mpg ~ wt)) and summary(lm(mpg ~ hp + wt))
    assert table.loc["hp"].tolist() == ["", "-0.0318** (0.00903)"]
    assert table.loc["R²"].tolist() == ["0.753", "0.827"]
    assert table.loc["AIC"].tolist() == ["166.0", "156.7"]


def test_odds_ratios_come_with_intervals_that_keep_their_digits():
    fit = lk.glm("default ~ balance", lk.load("default"), family="binomial")
    table = lk.coef_table({"m": fit}, exponentiate=True, stars=False).table["m"]
    assert table["balance"] == "1.00551 (1.00509, 1.00596)"  # exp(confint(fit))
    assert table["Event"] == "Yes"


def test_fits_on_different_rows_are_flagged():
    assert "compare" not in lk.coef_table(FITS).note
    fits = FITS | {"few": lk.lm("mpg ~ wt", CARS.head(20))}
    assert "different rows" in lk.coef_table(fits).note


def test_names_stay_text_in_every_export():
    name = "<i>a|b_c & 5% $\\x"
    fit = lk.lm("mpg ~ `[w]`", CARS.rename(columns={"wt": "[w]"}))
    table = lk.coef_table({name: fit})
    assert "&lt;i&gt;a|b_c &amp; 5%" in table.to_html()
    assert r"&lt;i&gt;a\|b\_c &amp; 5% \$\\x" in table.to_markdown()
    assert r"\textless{}i\textgreater{}a\textbar{}b\_c \& 5\% \$\textbackslash{}x" in (
        table.to_latex()
    )
    assert r"& $-$5.34*** (0.559) \\" in table.to_latex()


def test_trailing_zeros_are_kept():
    table = lk.coef_table({"m": lk.lm("mpg ~ hp + wt", CARS)}).table["m"]
    assert table["(Intercept)"] == "37.2*** (1.60)"  # R: 37.22727 and 1.59879

"""A plot is marked by the data that it draws, whichever library drew it."""

import json

import matplotlib.pyplot as plt
import numpy as np
import pytest
import seaborn as sns

import labkit as lk
from labkit.course.answers import plain
from labkit.course.comparing import compare
from labkit.course.figures import own_figures
from labkit.course.keys import Key

BIRDS = lk.load("penguins").rename(columns={"flipper_length_mm": "x", "body_mass_g": "y"})
WHOLE = BIRDS.dropna(subset=["x", "y"])
NAMES = {"plt": plt, "np": np, "sns": sns, "lk": lk, "d": BIRDS, "w": WHOLE}
NAMES |= {"fit": lk.lm("y ~ x", BIRDS), "g": WHOLE.groupby("species", observed=True)}

SCATTER = "d.plot.scatter('x', 'y')"
LINE = "plt.scatter(w.x, w.y), plt.plot(w.x, fit.predict(w))"
CURVE = "plt.plot(t := np.linspace(-5, 5, 200), 1 / (1 + np.exp(-t)))"
HISTOGRAM = "plt.hist(w.y)"
BARS = "g.y.mean().plot.bar()"
BOXES = "sns.boxplot(d, x='species', y='y')"
PANELS = "sns.relplot(d, x='x', y='y', col='species')"


def drawn(code, labelled=True):
    with own_figures():
        value = eval(code, dict(NAMES))
        for axes in plt.gcf().axes if labelled else []:
            axes.set(xlabel="Across", ylabel="Up")
        return json.loads(json.dumps(plain(value), allow_nan=False))


def verdict(given, expected, *mistakes):
    return compare(drawn(given), Key(drawn(expected), [(drawn(m), "Listed.") for m in mistakes]))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("sns.scatterplot(d, x='x', y='y', hue='species')", SCATTER),
        ("[plt.plot(part.x, part.y, '.') for _, part in g]", SCATTER),
        ("lk.plots.line(fit)", SCATTER),
        ("lk.plots.line(fit)", LINE),
        ("sns.lmplot(d, x='x', y='y', ci=None)", LINE),
        ("plt.scatter(d.x, d.y), plt.axline((0, fit.coef.iloc[0]), slope=fit.coef.iloc[1])", LINE),
        ("plt.plot(t := np.arange(-4, 6, 0.25), np.exp(t) / (1 + np.exp(t)))", CURVE),
        ("plt.plot(t := np.r_[-5:-2:0.3, -1, 1.5, 4, 5], 1 / (1 + np.exp(-t)))", CURVE),
        ("sns.histplot(d, x='y', hue='species', multiple='stack')", HISTOGRAM),
        ("d.y.plot.hist(bins=23, density=True, rwidth=0.9)", HISTOGRAM),
        ("plt.hist(w.y, bins=7, histtype='step')", HISTOGRAM),
        ("d.hist('y')", HISTOGRAM),
        ("sns.barplot(d, x='species', y='y', errorbar='sd')", BARS),
        ("g.y.mean().sort_values().plot.barh()", BARS),
        ("plt.bar(['A', 'C', 'G'], g.y.mean().round())", BARS),
        ("sns.countplot(d, x='island')", "d.island.value_counts().plot.bar()"),
        ("d.boxplot('y', by='species')", BOXES),
        ("plt.boxplot([part.y for _, part in g], notch=True)", BOXES),
        ("sns.boxplot(d, y='species', x='y', hue='species')", BOXES),
        ("sns.stripplot(d, x='species', y='y')", "plt.scatter(w.species.astype(str), w.y)"),
        ("sns.heatmap(w[['x', 'y']].corr())", "plt.imshow(w[['x', 'y']].corr())"),
        ("[a.scatter(p.x, p.y) for a, (_, p) in zip(plt.subplots(3)[1][::-1], g)]", PANELS),
    ],
)
def test_the_same_data_pass(given, expected):
    assert verdict(given, expected).message == "Correct."


@pytest.mark.parametrize(
    ("given", "expected", "said"),
    [
        ("d.plot.scatter('y', 'x')", SCATTER, "swapped"),
        ("sns.regplot(d, x='y', y='x', ci=None)", LINE, "swapped"),
        ("d.plot.scatter('x', 'bill_depth_mm')", SCATTER, "y axis shows the wrong variable"),
        ("d.dropna().plot.scatter('x', 'y')", SCATTER, "too few"),
        ("plt.scatter(w.x, np.sort(w.y))", SCATTER, "paired"),
        ("plt.gca()", SCATTER, "no points"),
        (SCATTER, LINE, "needs a line"),
        ("plt.scatter(w.x, w.y), plt.plot(w.x, fit.predict(w) + 100)", LINE, "wrong place"),
        ("plt.plot(t := np.linspace(-5, 5), 1 / (1 + np.exp(-2 * t)))", CURVE, "wrong place"),
        ("plt.plot(t := np.r_[-5:-4:0.1, 5], 1 / (1 + np.exp(-t)))", CURVE, "wrong place"),
        ("plt.hist(w.x)", HISTOGRAM, "other values"),
        ("plt.hist(w.y[w.sex == 'male'], density=True)", HISTOGRAM, "other values"),
        ("plt.hist(w.y, bins=2)", HISTOGRAM, "other values"),
        (BOXES, HISTOGRAM, "needs a histogram"),
        ("g.y.median().plot.bar()", BARS, "other values"),
        ("plt.bar(['Gentoo', 'Chinstrap', 'Adelie'], g.y.mean())", BARS, "other values"),
        ("sns.boxplot(d, x='island', y='y')", BOXES, "other values"),
        (SCATTER, PANELS, "3 panel"),
    ],
)
def test_other_data_are_named(given, expected, said):
    found = verdict(given, expected)
    assert found.credit == 0 and said in found.message


def test_a_mistake_that_is_part_of_the_right_plot():
    assert verdict("lk.plots.line(fit)", LINE, SCATTER).credit == 1
    assert verdict(SCATTER, LINE, SCATTER).message == "Listed."


def test_labels_and_a_log_scale_are_asked_for_if_the_solution_has_them():
    bare = drawn("plt.scatter(d.x, d.y)", labelled=False)
    assert compare(bare, Key(bare)).credit == 1
    assert compare(bare, Key(drawn(SCATTER))).credit == 0.5
    assert "log scale" in verdict(SCATTER, "d.plot.scatter('x', 'y', logy=True)").message

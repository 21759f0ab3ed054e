"""Pictures of a fitted model: its coefficients, and its four diagnostic panels."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator
from scipy import special

from labkit.errors import LabkitError, require_count
from labkit.inference.influence import augment
from labkit.inference.tables import tidy
from labkit.metrics.comparison import named
from labkit.metrics.held_out import final_model
from labkit.models.fit import Fit, require_fit
from labkit.models.glm import GlmFit
from labkit.plots.points import sample_note, sample_rows, scatter
from labkit.plots.style import BLUE, GREY, MARKERS, ORANGE, PALETTE, axes, literal


def coefficients(
    fit: Any,
    ax: Axes | None = None,
    *,
    standardize: bool = False,
    exponentiate: bool = False,
    intercept: bool = False,
    **options: Any,
) -> Axes:
    """Each coefficient with its confidence interval, for a fit or a dict of names and fits.

    The intercept is drawn only on request. ``standardize``, ``exponentiate`` (drawn on a log
    axis) and other options, such as ``level`` and ``cluster``, go to ``lk.tidy``. A coefficient
    with no finite estimate is marked as such.

    >>> import labkit as lk
    >>> lk.plots.coefficients(lk.lm("mpg ~ wt + hp", lk.load("mtcars"))).get_xlabel()
    'Estimate, with 95% interval'
    """
    given = named(fit) if isinstance(fit, Mapping) else {"": fit}
    fits = {name: final_model(model) for name, model in given.items()}
    options |= {"conf_int": True, "standardize": standardize, "exponentiate": exponentiate}
    tables = {name: tidy(model, **options) for name, model in fits.items()}
    terms = pd.Index([term for table in tables.values() for term in table.index]).unique()
    if not intercept:  # an ordinal model's intercepts are its cut points, such as low|high
        columns = [name for model in fits.values() for name in model.problem.design.names]
        cuts = terms.str.contains("|", regex=False) & ~terms.isin(columns)
        terms = terms[~(cuts | terms.str.endswith("(Intercept)"))]
    if not 0 < len(terms) <= 200:
        raise LabkitError(f"This plot draws 1 to 200 slopes, not {len(terms):,}. See lk.tidy(fit).")
    ax = axes(ax, 6.8, 1.4 + len(terms) * (0.17 + 0.11 * len(fits)))
    ax.axvline(float(exponentiate), color=GREY, linewidth=0.8)
    for k, (name, colour, marker) in enumerate(zip(tables, cycle(PALETTE), cycle(MARKERS))):
        table = tables[name][tables[name].index.isin(terms)]
        y = terms.get_indexer(table.index) + 0.6 * (k - (len(fits) - 1) / 2) / len(fits)
        finite = np.isfinite(fits[name].coef[table.index].to_numpy())
        table = table[finite]
        ax.hlines(y[finite], table["conf_low"], table["conf_high"], colour)
        ax.plot(table["estimate"], y[finite], marker, color=colour, label=literal(name))
        for height in y[~finite]:
            edge = ax.get_yaxis_transform()
            ax.text(0.02, height, "no finite estimate", color=colour, transform=edge, va="center")
    if exponentiate:
        _ratio_axis(ax)
    ax.set_yticks(range(len(terms)), [literal(term) for term in terms])
    ax.set_ylim(len(terms) - 0.5, -0.5)
    logit = all(model.problem.family.link == "logit" for model in fits.values())
    what = ("Odds ratio" if logit else "exp(estimate)") if exponentiate else "Estimate"
    level = f"{100 * options.get('level', 0.95):g}%"
    ax.set_xlabel(f"{what}{' (standardised)' * standardize}, with {level} interval")
    events = dict.fromkeys(literal(m.event) for m in fits.values() if m.event is not None)
    ax.set_title(f"Event: {', '.join(events)}" if events else "")
    if isinstance(fit, Mapping):
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def _ratio_axis(ax: Axes) -> None:
    """A log axis with plain numbers, on which halving and doubling are the same distance."""
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    if high / low < 4:
        ax.xaxis.set_major_locator(MaxNLocator(6))
    elif high / low < 1000:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()


def diagnostics(fit: Fit, *, label: int = 3) -> Figure:
    """R's four diagnostic panels, from ``lk.augment``. Returns the Figure.

    They show residuals against fitted values, a normal Q-Q plot, scale against location, and
    residuals against leverage with contours of Cook's distance. The ``label`` most extreme rows
    of each are named by their index. For a GLM the residuals are deviance residuals and the
    fitted values are on the link scale. Of a very long table, the panels show a random sample
    and the most extreme rows.

    >>> import labkit as lk
    >>> len(lk.plots.diagnostics(lk.lm("mpg ~ wt", lk.load("mtcars"))).axes)
    4
    """
    require_fit(fit, GlmFit)
    require_count("label", label, 0)
    rows = augment(fit, scale="link")[["fitted", "resid", "std_resid", "hat", "cooksd"]].dropna()
    if len(rows) < 3:
        raise LabkitError("Too few rows have residuals. Fit fewer coefficients, or more rows.")
    fitted, resid, std_resid, hat, cooksd = rows.to_numpy().T
    n, size = len(rows), np.abs(std_resid)
    edge = 3 / 8 if n <= 10 else 1 / 2  # R's plotting positions
    normal = np.empty(n)
    normal[std_resid.argsort()] = special.ndtri((np.arange(1, n + 1) - edge) / (n + 1 - 2 * edge))
    sample = sample_rows(n)
    extreme = np.unique([_largest(values, 50) for values in (size, hat, cooksd, np.abs(resid))])

    linear = fit.problem.family.is_linear
    across = "Fitted value" if linear else "Linear predictor"
    kind, standard = "Residual" if linear else "Deviance residual", "Standardised residual"
    panels = [
        ("Residuals against fitted", across, kind, fitted, resid, np.abs(resid)),
        ("Normal Q-Q", "Normal quantile", standard, normal, std_resid, size),
        ("Scale and location", across, f"√|{standard.lower()}|", fitted, np.sqrt(size), size),
        ("Residuals against leverage", "Leverage", standard, hat, std_resid, cooksd),
    ]
    figure, grid = plt.subplots(2, 2, figsize=(9, 7))
    figure.subplots_adjust(0.09, 0.1, 0.97, 0.95, wspace=0.25, hspace=0.35)
    for ax, (title, xlabel, ylabel, x, y, extremity) in zip(grid.flat, panels):
        axes(ax).set(title=title, xlabel=xlabel, ylabel=ylabel)
        scatter(ax, x[sample], y[sample], BLUE)
        if len(sample) < n:
            scatter(ax, x[extreme], y[extreme], BLUE)
        ax.locator_params(nbins=6)
        if x is fitted:
            _trend(ax, x[sample], y[sample], robust=linear)
        _name_points(ax, rows.index, x, y, _largest(extremity, label))
    quartiles = zip(special.ndtri([0.25, 0.75]), np.quantile(std_resid, [0.25, 0.75]))
    grid[0, 1].axline(*quartiles, color=GREY, linewidth=0.8)
    grid[0, 0].axhline(0, color=GREY, linewidth=0.8)
    _cook_contours(grid[1, 1], fit.solution.rank)
    if note := sample_note(n):
        figure.text(0.01, 0.01, f"{note}, and the most extreme", color=GREY, size=9)
    return figure


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(-values, min(count, len(values) - 1))[:count]


def _trend(ax: Axes, x: np.ndarray, y: np.ndarray, robust: bool) -> None:
    """R's lowess line. Its robust steps would ignore all the events of a rare outcome."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    if len(np.unique(x.round(10))) > 5:
        with np.errstate(all="ignore"):
            line = lowess(y, x, it=3 if robust else 0, delta=0.01 * np.ptp(x))
        ax.plot(*line.T, color=ORANGE)


def _name_points(ax: Axes, names: pd.Index, x: Any, y: Any, rows: np.ndarray) -> None:
    """Name points in a strip added above or below the data, side by side so that none collide."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    rows, strip = rows[np.argsort(x[rows])], 0.1 * (top - bottom)
    is_high = y[rows] > (bottom + top) / 2
    ax.set_ylim(bottom - strip * (~is_high).any(), top + strip * is_high.any())
    for chosen, height in [(rows[is_high], 0.97), (rows[~is_high], 0.03)]:
        labels = [literal(names[row])[:18] for row in chosen]
        widths = np.array([0.018 * len(text) + 0.03 for text in labels])  # in panel widths
        packed = widths.cumsum() - widths / 2
        gaps = np.maximum.accumulate((x[chosen] - left) / (right - left) - packed)
        places = (packed + gaps.clip(0, max(1 - widths.sum(), 0))) / max(widths.sum(), 1)
        for text, row, place in zip(labels, chosen, places):
            line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0}
            look: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "arrowprops": line}
            look["bbox"] = {"color": "white", "pad": 0.5}
            ax.annotate(text, (x[row], y[row]), (place, height), textcoords="axes fraction", **look)


def _cook_contours(ax: Axes, rank: int) -> None:
    """Where Cook's distance is 0.5 and 1, if that is within the panel."""
    ax.set(xlim=(0, ax.get_xlim()[1]), ylim=ax.get_ylim())
    hat = np.linspace(0, min(ax.get_xlim()[1], 0.999), 100)[1:]
    look: dict[str, Any] = {"frameon": False, "fontsize": 8, "borderpad": 0}
    for distance, style in [(0.5, "--"), (1, ":")]:
        reach = np.sqrt(distance * rank * (1 - hat) / hat)
        if reach[-1] < np.abs(ax.get_ylim()).max():
            ax.plot(hat, reach, style, color=GREY, label=f"Cook's distance {distance}")
            ax.plot(hat, -reach, style, color=GREY)
            # Outside the panel, where it can hide neither a point nor a name.
            ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, **look)

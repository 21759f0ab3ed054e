"""Pictures of a model's residuals: the four diagnostic panels, and added-variable plots."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from labkit.data.factors import listed
from labkit.errors import LabkitError, require_choice, require_count
from labkit.inference.influence import added_variables, augment
from labkit.metrics.curves import calibration
from labkit.models.fit import Fit, require_fit
from labkit.models.glm import GlmFit
from labkit.models.linear import LinearFit
from labkit.plots.points import sample_note, sample_rows, scatter
from labkit.plots.style import BLUE, GREY, ORANGE, axes, literal, shown_once


def diagnostics(fit: Fit, *, label: int = 3) -> Figure:
    """R's four diagnostic panels, from ``lk.augment``. Returns the Figure.

    They show residuals against fitted values, a normal Q-Q plot, scale against location, and
    residuals against leverage with contours of Cook's distance. The ``label`` most extreme rows
    of each are named by their index. For a GLM the residuals are deviance residuals and the
    fitted values are on the link scale. Of a very long table, the panels show a random sample
    and the most extreme rows.

    A two-class response with no weights gets binned residuals in place of the Q-Q plot: in groups
    of rows with similar probabilities, the share of events less the mean probability. If the
    model is right, about 95% of their intervals cross zero.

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
    normal = special.ndtri((std_resid.argsort().argsort() + 1 - edge) / (n + 1 - 2 * edge))
    sample = sample_rows(n)
    shown = np.union1d(sample, [_largest(values, 50) for values in (size, hat, cooksd, abs(resid))])

    linear = fit.problem.family.is_linear
    is_binary = fit.event is not None and (fit.problem.weights == 1).all()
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
        if x is normal and is_binary:
            _binned_residuals(axes(ax), fit)
            continue
        axes(ax).set(title=title, xlabel=xlabel, ylabel=ylabel)
        scatter(ax, x[shown], y[shown], BLUE)
        ax.locator_params(nbins=6)
        if x is fitted:
            _trend(ax, x[sample], y[sample], robust=linear)
        _name_points(ax, rows.index, x, y, _largest(extremity, label))
    if not is_binary:
        quartiles = zip(special.ndtri([0.25, 0.75]), np.quantile(std_resid, [0.25, 0.75]))
        grid[0, 1].axline(*quartiles, color=GREY, linewidth=0.8)
    grid[0, 0].axhline(0, color=GREY, linewidth=0.8)
    _cook_contours(grid[1, 1], fit.rank)
    if note := sample_note(n):
        figure.text(0.01, 0.01, f"{note}, and the most extreme", color=GREY, size=9)
    return shown_once(figure)


def _binned_residuals(ax: Axes, fit: Fit) -> None:
    probability, bins = fit.fitted.iloc[fit.problem.design.rows], min(round(fit.nobs**0.5), 40)
    table = calibration(fit.problem.y, probability, bins, strategy="quantile", event=1)
    x = table["predicted"]
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.vlines(x, table["conf_low"] - x, table["conf_high"] - x, BLUE, alpha=0.4)
    ax.plot(x, table["observed"] - x, "o", color=BLUE, markersize=4)
    ax.set(title="Binned residuals", xlabel="Fitted probability", ylabel="Mean residual")


def added_variable(fit: Fit, terms: Any = None) -> Figure:
    """An added-variable plot for each slope of a linear model, as car's ``avPlots``.

    A panel shows what the other predictors leave unexplained of the response, against what they
    leave of this one. The slope of its line is the coefficient. ``terms`` picks coefficients by
    name. The row furthest along the horizontal axis is named. Returns the Figure.

    >>> import labkit as lk
    >>> figure = lk.plots.added_variable(lk.lm("mpg ~ wt + hp", lk.load("mtcars")))
    >>> [ax.get_xlabel() for ax in figure.axes]
    ['wt | others', 'hp | others']
    """
    require_fit(fit, LinearFit)
    pairs, design = added_variables(fit), fit.problem.design
    response = design.formula.response
    names = [name for name in pairs if name != "(Intercept)"] if terms is None else listed(terms)
    for name in names:
        require_choice("coefficient", name, pairs)
    if not 0 < len(names) <= 30:
        raise LabkitError(f"This draws 1 to 30 slopes, not {len(names)}. Choose some with terms=.")
    across = 2 if len(names) == 4 else min(len(names), 3)
    down, sample = int(np.ceil(len(names) / across)), sample_rows(len(design.rows))
    figure = plt.figure(figsize=(0.6 + 3.3 * across, 3.1 * down), layout="constrained")
    for position, name in enumerate(names, 1):
        ax, (x, y) = axes(figure.add_subplot(down, across, position)), pairs[name]
        scatter(ax, x[sample], y[sample], BLUE)
        ax.axline((0, 0), slope=fit.coef[name], color=ORANGE)
        ax.set(xlabel=literal(f"{name} | others"), ylabel=literal(f"{response} | others"))
        _name_points(ax, fit.problem.data.index[design.rows], x, y, _largest(np.abs(x), 1))
    figure.suptitle(sample_note(len(design.rows)), size="medium")
    return shown_once(figure)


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
    ax.set_ylim(bottom if is_high.all() else bottom - strip, top + strip if is_high.any() else top)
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

"""Pictures of a penalised path, and of its cross-validation."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from labkit.display import number
from labkit.errors import LabkitError, require_count
from labkit.plots.style import BLUE, GREY, ORANGE, PALETTE, axes, literal
from labkit.selection.penalised.cross_validation import MEASURES, CrossValidation
from labkit.selection.penalised.lasso import LassoPath


def lasso_path(
    result: LassoPath | CrossValidation,
    ax: Axes | None = None,
    *,
    labels: int = 12,
    standardised: bool = False,
) -> Axes:
    """Each coefficient against log lambda, with the number that are not zero along the top.

    ``result`` is from ``lasso``, or from ``cv_lasso``, whose two penalties are then marked. The
    ``labels`` curves that end furthest from zero are named. ``standardised=True`` draws the effect
    of one standard deviation of each column, which makes columns in different units comparable.

    >>> import labkit as lk
    >>> ax = lk.plots.lasso_path(lk.lasso("mpg ~ .", lk.load("mtcars")))
    """
    path = result.path if isinstance(result, CrossValidation) else result
    if not isinstance(path, LassoPath) or len(path.lambdas) < 2:
        raise LabkitError("This draws a result of lk.lasso or lk.cv_lasso with several penalties.")
    require_count("labels", labels, least=0)
    coef = (path.standardised if standardised else path.coef).iloc[1:]
    coef = coef[coef.any(axis=1)]
    coef = coef.iloc[np.argsort(-coef.iloc[:, -1].abs().to_numpy(), kind="stable")]
    named = coef.iloc[:labels].sort_values(coef.columns[-1])
    ax = axes(ax, 7, 4.6)
    x = np.log(path.lambdas)
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.plot(x, coef.iloc[labels:].to_numpy().T, color=GREY, linewidth=0.6, alpha=0.5)
    lines = [
        ax.plot(x, curve, color=PALETTE[k % len(PALETTE)], linewidth=1.4, label=literal(name))[0]
        for k, (name, curve) in enumerate(named.iterrows())
    ]
    # The names stand in a margin on the left, each joined to the end of its curve.
    low, high = ax.get_ylim()
    ends = named.iloc[:, -1].to_numpy()
    heights = _spread((ends - low) / (high - low), gap=min(0.045, 0.95 / max(len(ends), 1)))
    for line, end, height in zip(lines, ends, heights):
        arrow = {"arrowstyle": "-", "color": line.get_color(), "lw": 0.5, "relpos": (1, 0.5)}
        look: dict[str, Any] = {"ha": "right", "va": "center", "size": min(8, 220 / len(ends))}
        look |= {"arrowprops": arrow, "textcoords": ax.get_xaxis_transform()}
        ax.annotate(str(line.get_label()), (x[-1], end), (x[-1] - 0.05 * np.ptp(x), height), **look)
    letters = max(map(len, named.index), default=0)
    ax.set_xlim(left=x[-1] - (0.07 + 0.019 * letters) * np.ptp(x))
    ax.set_ylabel("Standardised coefficient" if standardised else "Coefficient")
    _penalty_axes(ax, x, path.nonzero)
    if isinstance(result, CrossValidation):
        _mark_choices(ax, result)
    return ax


def cv(result: CrossValidation, ax: Axes | None = None) -> Axes:
    """The cross-validated score against log lambda, with bars of one standard error.

    ``result`` is from ``cv_lasso`` or ``cv_hier_lasso``. Lines mark ``lambda_min`` and
    ``lambda_1se``, and the number of coefficients that are not zero runs along the top.

    >>> import labkit as lk
    >>> ax = lk.plots.cv(lk.cv_lasso("mpg ~ .", lk.load("mtcars")))
    """
    if not isinstance(result, CrossValidation):
        raise LabkitError("This draws a result of lk.cv_lasso or lk.cv_hier_lasso.")
    ax, table = axes(ax), result.table
    x, error, se = np.log(table["lambda"].to_numpy()), table["error"], table["se"]
    ax.vlines(x, error - se, error + se, color=GREY, linewidth=0.7, alpha=0.7)
    ax.plot(x, error, "o", color=BLUE, markersize=3)
    ax.set_ylabel(MEASURES[result.measure])
    _penalty_axes(ax, x, table["nonzero"].to_numpy())
    _mark_choices(ax, result)
    return ax


def _spread(heights: np.ndarray, gap: float) -> np.ndarray:
    """The nearest heights to these increasing ones that are ``gap`` apart and inside the Axes."""
    steps = gap * np.arange(len(heights))
    slack = heights - steps
    level = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return level.clip(gap / 2, 1 - gap * (len(heights) - 0.5)) + steps


def _penalty_axes(ax: Axes, x: np.ndarray, nonzero: np.ndarray) -> None:
    ax.set_xlabel("log(lambda)")
    ticks = np.unique(np.abs(x[:, None] - np.linspace(x[0], x[-1], 8)).argmin(axis=0))
    top = ax.secondary_xaxis("top")
    top.set_ticks(x[ticks], [str(count) for count in nonzero[ticks]])
    top.set_xlabel("Coefficients that are not zero")


def _mark_choices(ax: Axes, result: CrossValidation) -> None:
    lines = [
        ax.axvline(np.log(penalty), color=colour, ls=style, label=f"{name} = {number(penalty, 3)}")
        for name, penalty, colour, style in [
            ("lambda_min", result.lambda_min, ORANGE, "--"),
            ("lambda_1se", result.lambda_1se, "black", ":"),
        ]
    ]
    below = {"bbox_to_anchor": (0.5, 0), "borderaxespad": 3.6}
    ax.legend(handles=lines, loc="upper center", ncols=2, fontsize=9, frameon=False, **below)

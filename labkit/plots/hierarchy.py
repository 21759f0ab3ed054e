"""Pictures of the interactions that a search chose."""

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from labkit.errors import LabkitError
from labkit.plots.style import BLUE, GREY, ORANGE, axes, literal
from labkit.selection.interactions.hierarchy import HierFit
from labkit.selection.interactions.ramp import Ramp
from labkit.selection.penalised.cross_validation import CrossValidation

MOST_SHOWN, MOST_NUMBERED = 40, 14


def interaction_map(result: HierFit | CrossValidation, ax: Axes | None = None) -> Axes:
    """A hierarchical lasso's coefficients: main effects on the diagonal, products below it.

    ``result`` is one model, such as ``path.at(penalty)`` or ``cv.best("min")``, or a result of
    ``cv_hier_lasso``, which is drawn at ``lambda_1se``. A blank cell is exactly zero. Predictors
    that play no part are left out, and of more than 40 the strongest are drawn.

    >>> import labkit as lk
    >>> ax = lk.plots.interaction_map(lk.hier_lasso("y ~ .", lk.load("diabetes")).at(1000))
    """
    model = result.best() if isinstance(result, CrossValidation) else result
    if not isinstance(model, HierFit):
        raise LabkitError(
            "This draws one hierarchical lasso: a result of lk.cv_hier_lasso, or "
            "lk.hier_lasso(...).at(penalty). For RAMP, use lk.plots.ramp."
        )
    grid = model.matrix
    strength = grid.abs().sum().to_numpy()
    shown = np.sort(np.argsort(-strength)[: min(np.count_nonzero(strength), MOST_SHOWN)])
    values, k = np.tril(grid.iloc[shown, shown]), len(shown)
    side = 3.2 + min(0.35 * k, 5.5)
    ax = axes(ax, side + 1.5, side)
    title = f"{model.hierarchy.capitalize()} hierarchy at lambda = {model.penalty:.4g}"
    cut = f"\nThe strongest {k} of {np.count_nonzero(strength)} predictors"
    ax.set_title(title + cut if k < np.count_nonzero(strength) else title)
    if not k:
        ax.text(0.5, 0.5, "Every coefficient is zero", ha="center", transform=ax.transAxes)
        ax.set_axis_off()
        return ax
    cells = grid.iloc[shown, shown].where(values != 0).rename(index=literal, columns=literal)
    reach, shades = np.abs(values).max(), sns.blend_palette([ORANGE, "0.9", BLUE], as_cmap=True)
    look = {"annot": k <= MOST_NUMBERED, "fmt": ".3g", "annot_kws": {"size": 7 if k > 6 else 9}}
    look |= {"square": True, "xticklabels": True, "yticklabels": True}
    look["cbar_kws"] = {"label": "Standardised coefficient", "shrink": 0.8}
    sns.heatmap(cells, vmin=-reach, vmax=reach, cmap=shades, ax=ax, **look)
    ax.tick_params(axis="y", rotation=0)
    for j in range(k):
        ax.add_patch(Rectangle((j, j), 1, 1, fill=False, color=GREY, linewidth=0.8, clip_on=False))
    ax.set(xlabel="Main effects on the diagonal, products below it", ylabel="Predictor")
    return ax


def ramp(result: Ramp, ax: Axes | None = None) -> Axes:
    """RAMP's criterion against log lambda, with the chosen model marked.

    Models with sqrt(n) coefficients or more, which cannot be chosen, are grey.

    >>> import labkit as lk
    >>> lk.plots.ramp(lk.ramp("y ~ .", lk.load("diabetes"))).get_ylabel()
    'EBIC'
    """
    if not isinstance(result, Ramp):
        raise LabkitError("This draws a result of lk.ramp.")
    ax, table, best = axes(ax), result.table, result.chosen
    x, score = np.log(table["lambda"].to_numpy()), table[result.criterion].to_numpy()
    small = table["eligible"].to_numpy()
    ax.plot(x, score, color=GREY, linewidth=0.6)
    ax.plot(x[small], score[small], "o", color=BLUE, markersize=3, label="Eligible")
    if not small.all():
        ax.plot(x[~small], score[~small], "x", color=GREY, markersize=3, label="Too large")
    ax.axvline(x[best], color=ORANGE, linestyle="--", label=f"Chosen: df = {table['df'][best]}")
    ax.set(xlabel="log(lambda)", ylabel=result.criterion.upper())
    ax.set_title(f"RAMP with {result.hierarchy} heredity")
    ax.legend(fontsize=8)
    return ax

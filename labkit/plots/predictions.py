"""What a model predicts as a variable changes: margins, interactions and the logistic curve."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from labkit.data.levels import is_numeric
from labkit.display import number
from labkit.errors import LabkitError, listing, require_choice, require_columns
from labkit.inference import effects
from labkit.inference.averages import Averager
from labkit.models.fit import Fit, require_fit
from labkit.models.glm import GlmFit
from labkit.plots.points import sample_note, sample_rows, scatter
from labkit.plots.style import GREY, LINE_STYLES, MARKERS, PALETTE, axes, literal, side_legend

INTERVAL = ["estimate", "conf_low", "conf_high"]
BOUNDED_LINKS = ("logit", "probit", "cloglog", "log")
MOST_LINES = 12


def margins(table: pd.DataFrame, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """The table from ``lk.margins``: predictions with their intervals.

    ``x`` is the variable along the axis, by default the first. The others get a line for each of
    their values, and so does each class of a multinomial or ordinal model.

    >>> import labkit as lk
    >>> fit = lk.glm("am ~ wt + hp", lk.load("mtcars"), family="binomial")
    >>> lk.plots.margins(lk.margins(fit, at={"wt": [2, 3, 4], "hp": [100, 200]})).get_xlabel()
    'wt'
    """
    require_columns(table, INTERVAL)
    variables = [name for name in table.columns if name not in [*INTERVAL, "std_error"]]
    if not variables or "p_value" in variables:
        raise LabkitError("Pass the result of lk.margins(fit, at={'x': [...]}).")
    x = variables[0] if x is None else x
    require_choice("variable", x, variables)
    by = [name for name in variables if name != x]
    groups = list(table.groupby(by, sort=False, observed=True)) if by else [((), table)]
    if len(groups) > MOST_LINES:
        raise LabkitError(f"{listing(by)} would need {len(groups):,} lines. Give fewer values.")
    ax = axes(ax, 7.4 if by else 6.4)
    levels = None if is_numeric(table[x]) else pd.Index(table[x].unique().tolist())
    looks = zip(groups, cycle(PALETTE), cycle(LINE_STYLES), cycle(MARKERS))
    for k, ((key, rows), colour, style, marker) in enumerate(looks):
        label = literal(listing(map(number, key)))
        if levels is None:
            rows = rows.sort_values(x)
            along = rows[x].to_numpy(dtype=float)
        else:
            along = levels.get_indexer(rows[x]) + 0.3 * (k - (len(groups) - 1) / 2) / len(groups)
        if levels is None and len(rows) > 1:
            ax.fill_between(along, rows["conf_low"], rows["conf_high"], fc=colour, alpha=0.2)
        else:
            ax.vlines(along, rows["conf_low"], rows["conf_high"], colour)
        style += marker if levels is not None or len(rows) <= 12 else ""
        ax.plot(along, rows["estimate"], style, color=colour, label=label)
    if levels is not None:
        ax.set_xticks(range(len(levels)), [literal(level) for level in levels])
        ax.set_xlim(-0.5, len(levels) - 0.5)
        if len("".join(map(str, levels))) > 50:
            ax.tick_params(axis="x", rotation=90)
    if by:
        side_legend(ax, literal(listing(by)))
    ax.set(xlabel=literal(x), ylabel=literal(table.attrs.get("label", "Prediction")))
    return ax


def interaction(
    fit: Fit,
    x: str,
    moderator: str,
    ax: Axes | None = None,
    *,
    at: Sequence[Any] | None = None,
    others: str = "means",
    points: bool = True,
) -> Axes:
    """Predictions against ``x``, with a line and a 95% band for each value of ``moderator``.

    Either may be a factor or a number. ``at`` gives the moderator's values: by default all its
    levels, or for a number its mean and one standard deviation either side, within its range.
    ``others`` is as for ``lk.margins``. ``points`` adds the data when ``x`` is a number.

    >>> import labkit as lk
    >>> fit = lk.lm("mpg ~ wt * factor(am)", lk.load("mtcars"))
    >>> lk.plots.interaction(fit, "wt", "am").get_legend_handles_labels()[1]
    ['0', '1']
    """
    require_fit(fit, GlmFit)
    if x == moderator:
        raise LabkitError(f"x and moderator are both {x!r}. Name two different predictors.")
    values, levels = _predictor(fit, moderator)
    if at is None and levels is None:
        centre, spread = values.mean(), values.std()
        steps = np.clip(centre + spread * np.array([-1, 0, 1]), values.min(), values.max())
        at = np.unique(values if values.nunique() <= 3 else steps).tolist()
    at = levels if at is None else pd.Series(at).tolist()
    ax = _draw(fit, x, {moderator: at}, others, ax)
    if points:
        _draw_data(ax, fit, x, values if levels else None, at or [])
    return ax


def line(fit: Fit, x: str | None = None, ax: Axes | None = None, *, others: str = "means") -> Axes:
    """The data, with a model's line or curve against ``x`` and the 95% band of its mean.

    ``x`` may be left out if there is one predictor. ``others`` is as for ``lk.margins``. A
    multinomial or ordinal model gets a curve for each class.

    >>> import labkit as lk
    >>> lk.plots.line(lk.lm("mpg ~ wt", lk.load("mtcars"))).get_ylabel()
    'mpg'
    """
    require_fit(fit)
    names = fit.problem.design.inputs
    if x is None and len(names) != 1:
        raise LabkitError(f"Name the predictor to draw with x=: {listing(names) or 'none'}.")
    x = names[0] if x is None else x
    ax = _draw(fit, x, {}, others, ax)
    if not fit.has_classes:
        _draw_data(ax, fit, x, None, [])
    return ax


def logistic(
    fit: Fit, x: str | None = None, ax: Axes | None = None, *, others: str = "means"
) -> Axes:
    """A binomial model's probability against ``x``, with its 95% band and the data.

    ``x`` may be left out if there is one predictor. ``others`` is as for ``lk.margins``. The band
    is worked out on the link scale, as ``fit.predict`` does, so it stays between 0 and 1.

    >>> import labkit as lk
    >>> lk.plots.logistic(lk.glm("am ~ wt", lk.load("mtcars"), family="binomial")).get_ylabel()
    'Probability that am is 1'
    """
    require_fit(fit, GlmFit)
    if not fit.problem.family.is_binomial:
        raise LabkitError("This plot needs a fit from lk.glm(..., family='binomial').")
    ax = line(fit, x, ax, others=others)
    ax.set_ylim(-0.05, 1.05)
    return ax


def _predictor(fit: Fit, name: str) -> tuple[pd.Series, list[Any] | None]:
    """A predictor on the fitted rows, and its levels if the model treats it as a factor."""
    rows = Averager(fit, "observed", "response")
    require_choice("predictor", name, rows.observed.columns)
    with suppress(LabkitError):  # a number has no levels
        return rows.observed[name], rows.levels(name)
    return rows.observed[name].astype(float), None


def _draw(fit: Fit, x: str, at: dict[str, Any], others: str, ax: Axes | None) -> Axes:
    """Draw the predictions along the whole range of ``x``."""
    values, levels = _predictor(fit, x)
    at = {x: levels or np.linspace(values.min(), values.max(), 100), **at}
    family, response = fit.problem.family, fit.problem.design.formula.response
    single = others == "means" or len(at) == len(fit.problem.design.inputs)
    # Bands mapped back from the link scale stay in range. An average has no link scale.
    on_link = single and isinstance(fit, GlmFit) and family.link in BOUNDED_LINKS
    table = effects.margins(fit, at, others=others, scale="link" if on_link else "response")
    if on_link:
        table[INTERVAL] = family.mean(table[INTERVAL].to_numpy())
        label = response if fit.event is None else f"Probability that {response} is {fit.event}"
        table.attrs["label"] = label
    if fit.separated:
        table[["conf_low", "conf_high"]] = np.nan
    if levels:
        table[x] = table[x].map(number)
    ax = margins(table, ax)
    if len(fit.problem.design.inputs) > len(at):
        held = "at their means" if others == "means" else "as observed, averaged"
        ax.set_title(f"Other predictors {held}", size="medium")
    return ax


def _draw_data(ax: Axes, fit: Fit, x: str, groups: pd.Series | None, levels: list[Any]) -> None:
    """The fitted rows as points, coloured to match the lines if they have groups."""
    values, is_factor = _predictor(fit, x)
    if is_factor:
        return
    rows = sample_rows(len(values))
    along, y = values.to_numpy(dtype=float)[rows], fit.problem.y[rows]
    if groups is None:
        scatter(ax, along, y, GREY)
    else:
        for level, colour, marker in zip(levels, cycle(PALETTE), cycle(MARKERS)):
            chosen = (groups.iloc[rows] == level).to_numpy(dtype=bool)
            scatter(ax, along[chosen], y[chosen], colour, marker, len(rows))
    if note := sample_note(len(values)):
        ax.set_title(f"{ax.get_title()}\n{note}".strip(), size="medium")

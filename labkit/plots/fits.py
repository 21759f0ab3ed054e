"""A picture of models' coefficients."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator

from labkit.errors import LabkitError
from labkit.inference.tables import tidy
from labkit.metrics.comparison import named
from labkit.metrics.held_out import final_model
from labkit.plots.style import GREY, MARKERS, PALETTE, axes, literal, side_legend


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
    # Term 0 is the intercept, or an ordinal model's cut points.
    hidden = [] if intercept else [n for m in fits.values() for n in m.coef.index[m.terms == 0]]
    terms = pd.concat(tables.values()).index.unique().difference(hidden, sort=False)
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
    ax.set_xlabel(f"{what}{' (standardised)' if standardize else ''}, with {level} interval")
    events = dict.fromkeys(literal(m.event) for m in fits.values() if m.event is not None)
    ax.set_title(f"Event: {', '.join(events)}" if events else "")
    if isinstance(fit, Mapping):
        side_legend(ax)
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

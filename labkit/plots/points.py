"""Scatter plots that stay quick and legible however many rows there are."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

MOST_POINTS = 15_000


def sample_rows(n: int) -> np.ndarray:
    """The positions of the rows to draw: all of them, or always the same random sample."""
    if n <= MOST_POINTS:
        return np.arange(n)
    return np.sort(np.random.default_rng(1).choice(n, MOST_POINTS, replace=False))


def sample_note(n: int) -> str:
    """What to tell the reader when ``sample_rows`` left rows out."""
    return f"Points: a random {MOST_POINTS:,} of {n:,} rows" if n > MOST_POINTS else ""


def scatter(ax: Axes, x: Any, y: Any, colour: str, marker: str = "o", crowd: int = 0) -> None:
    """Points that get fainter as the panel fills. ``crowd`` counts other groups' points too."""
    alpha = float(np.clip(12 / np.sqrt(max(crowd, len(x), 1)), 0.15, 0.7))
    ax.plot(x, y, marker, color=colour, markersize=4, markeredgewidth=0, alpha=alpha, zorder=1.5)

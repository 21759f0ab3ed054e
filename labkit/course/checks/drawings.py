"""The data that a matplotlib figure draws, whichever library drew it.

A figure is its ``panels``, and which of its two axes are ``labelled`` and on a ``log`` scale.
Bars and boxes that lie sideways are stood up. A panel has whichever of these it draws:

    points   their count, and quantiles of x, of y and of a mix of the two, which fixes the pairing
    lines    the x and y of each
    guides   the same for ``axhline``, ``axvline`` and ``axline``
    bars     each one's name and height
    bins     the edges and heights of bars on a numeric axis; histogram says whether they touch
    boxes    each one's name and quartiles
    cells    a heat map's values, as quantiles
"""

import inspect
import sys
from typing import Any

import numpy as np
import pandas as pd

from labkit.course.containers import Plain, scalars

MOST_VERTICES = 300
MOST_MARKS = 500  # lines, bars or boxes in a panel


def axes_of(value: Any) -> list[Any]:
    """The Axes that a value stands for: it may be whatever a plotting call returned."""
    if "matplotlib.figure" not in sys.modules:  # then it is no plot, and the import is saved
        return []
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

    if isinstance(value, Axes):
        return [value]
    if inspect.ismodule(value) and value.__name__ == "matplotlib.pyplot":
        value = value.gcf()
    if type(value).__module__.startswith("seaborn.axisgrid"):
        value = value.figure
    if isinstance(value, Artist):
        found = value.axes if isinstance(value.axes, list) else [value.axes]
        return [axes for axes in found if axes and axes.get_label() != "<colorbar>"]
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    elif isinstance(value, dict) and "medians" in value:  # from boxplot
        value = value["medians"]
    if isinstance(value, list | tuple) and len(value) <= MOST_MARKS:
        return list(dict.fromkeys(axes for item in value for axes in axes_of(item)))
    return []


def drawing(all_axes: list[Any]) -> Plain:
    panels, labelled, log = [], [False, False], [False, False]
    for axes in all_axes:
        panel, is_sideways = _panel(axes)
        if not panel:
            continue
        panels.append(panel)
        figure = axes.get_figure(root=True)
        sides = [
            (axes.get_xlabel() or figure.get_supxlabel(), axes.get_xscale()),
            (axes.get_ylabel() or figure.get_supylabel(), axes.get_yscale()),
        ]
        for side, (text, scale) in enumerate(sides[::-1] if is_sideways else sides):
            labelled[side] |= bool(text.strip())
            log[side] |= scale == "log"
    return {"kind": "plot", "panels": panels, "labelled": labelled, "log": log}


def _panel(axes: Any) -> tuple[dict[str, Plain], bool]:
    panel, is_sideways = _boxes(axes)
    if panel:  # its other lines and points are whiskers and outliers
        return panel, is_sideways
    panel, is_sideways = _bars(axes)
    points, lines, guides = [], [], []
    for line in axes.lines:
        xy = _finite(line.get_path().vertices)
        if line.get_transform() != axes.transData:
            drawn = axes.transData.inverted().transform(line.get_transform().transform(xy))
            guides.append(_line(drawn))
        elif line.get_linestyle() == "None" or len(xy) < 2:
            points.append(xy)
        elif not (panel and np.ptp(xy, axis=0).min() == 0):  # which is a bar's error bar
            lines.append(_line(xy))
    for marks in axes.collections:
        if type(marks).__name__ == "PathCollection":
            points.append(_finite(marks.get_offsets()))
    for grid in [*axes.images, *(c for c in axes.collections if type(c).__name__ == "QuadMesh")]:
        panel["cells"] = _quantiles(np.ma.masked_invalid(grid.get_array()).compressed())
    if sum(map(len, points)):
        panel["points"] = _points(np.concatenate(points), axes)
    if lines:
        panel["lines"] = lines[:MOST_MARKS]
    if guides and panel:
        panel["guides"] = guides[:MOST_MARKS]
    return panel, is_sideways


def _finite(xy: Any) -> np.ndarray:
    xy = np.ma.filled(np.ma.asarray(xy, float), np.nan).reshape(-1, 2)
    return xy[np.isfinite(xy).all(axis=1)]


def _quantiles(values: np.ndarray) -> list[Plain]:
    return scalars([*np.quantile(values, np.linspace(0, 1, 11)), values.mean()])


def _line(xy: np.ndarray) -> list[list[Plain]]:
    kept = np.unique(np.linspace(0, len(xy) - 1, MOST_VERTICES).round().astype(int))
    return [scalars(column) for column in xy[kept].T]


def _points(xy: np.ndarray, axes: Any) -> Plain:
    columns = []
    for values, axis in zip(xy.T, (axes.xaxis, axes.yaxis)):
        if _categories(axis):  # in any order, and with any jitter
            values = np.unique(_names(values, axis), return_inverse=True)[1].astype(float)
        columns.append(values)
    x, y = columns
    mix = sum((values - values.mean()) / (np.ptp(values) or 1) for values in columns)
    return {
        "count": len(x),
        "x": _quantiles(x),
        "y": _quantiles(y),
        "mix": _quantiles(np.array(mix)),
    }


def _categories(axis: Any) -> dict[float, str]:
    """The name at each tick, or nothing if the axis is numeric."""
    if type(axis.get_major_locator()).__name__ not in ("StrCategoryLocator", "FixedLocator"):
        return {}
    places = axis.get_majorticklocs()
    texts = [
        str(text).replace("−", "-") for text in axis.get_major_formatter().format_ticks(places)
    ]
    is_numeric = np.allclose(pd.to_numeric(texts, errors="coerce"), places)
    are_numbered = np.array_equal(np.abs(np.diff(places)), np.ones(max(len(places) - 1, 0)))
    return dict(zip(places, texts)) if are_numbered and not is_numeric else {}


def _names(places: np.ndarray, axis: Any) -> list[str]:
    categories = _categories(axis)
    if not categories:
        return [f"{place:g}" for place in places.round(9)]
    nearest = np.abs(places[:, None] - np.array(list(categories))).argmin(axis=1)
    return np.array(list(categories.values()))[nearest].tolist()


def _bars(axes: Any) -> tuple[dict[str, Plain], bool]:
    groups = [group for group in axes.containers if type(group).__name__ == "BarContainer"]
    is_sideways = any(group.orientation == "horizontal" for group in groups)
    boxes = np.array([bar.get_bbox().bounds for group in groups for bar in group], float)
    boxes = boxes.reshape(-1, 4) if groups else _steps(axes)
    start, width, height = boxes[:, [1, 3, 2] if is_sideways else [0, 2, 3]].T
    height, centre = np.nan_to_num(height), start + width / 2
    if not height.any():
        return {}, False
    axis = axes.yaxis if is_sideways else axes.xaxis
    bars = [[name, size] for name, size in zip(_names(centre, axis), scalars(height)) if size]
    panel: dict[str, Plain] = {"bars": bars[:MOST_MARKS]}
    # The groups of a histogram, stacked or overlaid, add up.
    bins = pd.DataFrame({"width": width, "height": height}).groupby(scalars(centre))
    middles, widths = bins["width"].max().index.to_numpy(), bins["width"].max().to_numpy()
    if len(middles) > 1 and not _categories(axis):
        gaps = np.diff(middles)
        panel["histogram"] = bool(np.allclose(gaps, (widths[:-1] + widths[1:]) / 2))
        if not panel["histogram"]:
            widths = np.append(gaps, gaps[-1])
        edges = np.append(middles - widths / 2, middles[-1] + widths[-1] / 2)
        panel["bins"] = [scalars(edges), scalars(bins["height"].sum())]
    return panel, is_sideways


def _steps(axes: Any) -> np.ndarray:
    """The bars of a histogram that is drawn as one outline: x, y, width and height of each."""
    for patch in axes.patches:
        if type(patch).__name__ in ("Polygon", "StepPatch"):
            xy = patch.get_path().vertices
            top = xy[: xy[:, 0].argmax() + 1]
            moves = np.diff(top, axis=0)
            across = moves[:, 0] > 0
            if across.sum() > 1 and not moves[across, 1].any():
                x, height = top[:-1][across].T
                return np.column_stack([x, 0 * x, moves[across, 0], height])
    return np.empty((0, 4))


def _boxes(axes: Any) -> tuple[dict[str, Plain], bool]:
    """A box is a closed outline with a median: the longest straight line across its middle."""
    paths = [line.get_xydata() for line in axes.lines]
    paths += [p.get_path().vertices for p in axes.patches if type(p).__name__ == "PathPatch"]
    segments = [xy for xy in paths if len(xy) == 2]
    boxes, is_sideways = [], False
    for outline in paths:
        if len(outline) not in (5, 6, 11, 12) or not (outline[1:] == outline[0]).all(axis=1).any():
            continue
        low, high = outline.min(axis=0), outline.max(axis=0)
        medians = [
            (abs(xy[1, along] - xy[0, along]), along, xy[0, 1 - along])
            for xy in segments
            for along in (0, 1)
            if xy[0, 1 - along] == xy[1, 1 - along]
            and low[1 - along] <= xy[0, 1 - along] <= high[1 - along]
            and np.isclose(xy[:, along].mean(), (low[along] + high[along]) / 2)
        ]
        if medians:
            _, along, median = max(medians)
            is_sideways = along == 1
            place = np.array([(low[along] + high[along]) / 2])
            name = _names(place, axes.yaxis if is_sideways else axes.xaxis)[0]
            boxes.append([name, *scalars([low[1 - along], median, high[1 - along]])])
    return ({"boxes": boxes[:MOST_MARKS]} if boxes else {}), is_sideways

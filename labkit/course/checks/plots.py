"""A plot. It is right if it draws the data that the solution draws; pixels never count.

Each comparison gives a gap, scaled so that a gap of 1 or less is the same data.
"""

import math
from typing import Any

import numpy as np

from labkit.course.checks.base import RIGHT, Check, Verdict, wrong_kind
from labkit.course.checks.drawings import axes_of, drawing
from labkit.course.containers import Plain, kind
from labkit.course.matching import Match, term

VALUE_GAP = 0.002  # of the range of the values: about three digits
LINE_GAP = 0.01  # of the panel, as a curve may be drawn through other points
WIDEST_STEP = 0.3  # of a line's width: with steps no wider, its own points show the curve
UNLABELLED_SHARE = 0.5
LAYERS = {
    "points": "points",
    "lines": "a line",
    "histogram": "a histogram",
    "bars": "bars",
    "boxes": "a box plot",
    "cells": "a heat map",
}


class PlotCheck(Check):
    @staticmethod
    def read(value: Any) -> Plain:
        found = axes_of(value)
        return drawing(found) if found else None

    def summary(self, answer: Plain) -> str:
        panels = answer["panels"]
        drawn = dict.fromkeys(LAYERS[layer] for panel in panels for layer in _layers(panel))
        where = f" in {len(panels)} panels" if len(panels) > 1 else ""
        return f"a plot with {' and '.join(drawn) or 'nothing'}{where}"

    def fault(self) -> str:
        if self.key.expected["panels"]:
            return ""
        return "has no points, lines, bars, boxes or heat map to compare. Give it a rubric."

    def match(self, given: Plain, target: Plain) -> Match:
        is_same = kind(given) == kind(target) == "plot" and self._gap(given, target) <= 1
        return Match.CLOSE if is_same else Match.NONE

    def distance(self, given: Plain, target: Plain) -> float:
        """A right plot may hold all that a mistaken one does, so what is left over counts most."""
        left_over = abs(_count_marks(given) - _count_marks(target))
        is_dressed_alike = all(given[part] == target[part] for part in ("labelled", "log"))
        return left_over + self._gap(given, target) + (0 if is_dressed_alike else 1e-6)

    def accept(self, given: Plain) -> Verdict:
        expected, faults = self.key.expected, []
        is_upright = all(set(_layers(panel)) <= {"points", "lines"} for panel in given["panels"])
        sides = zip("xy", expected["labelled"], given["labelled"])
        missing = [side for side, wanted, has in sides if wanted and not has]
        if len(missing) == 1 and is_upright:
            faults.append(f"the {missing[0]} axis needs a label (`ax.set_{missing[0]}label`)")
        elif missing:
            faults.append("each axis needs a label (`ax.set_xlabel`, `ax.set_ylabel`)")
        if any(wanted and not has for wanted, has in zip(expected["log"], given["log"])):
            faults.append("an axis needs a log scale")
        if not faults:
            return RIGHT
        message = f"The data are right, but {', and '.join(faults)}."
        return Verdict("partial", UNLABELLED_SHARE, message)

    def diagnose(self, given: Plain) -> str:
        if kind(given) != "plot":
            return wrong_kind(given, "plot")
        panels, wanted = given["panels"], self.key.expected["panels"]
        if not panels:
            return (
                "This plot has no points, lines, bars or boxes. Keep the Axes that you drew on: "
                "after `plt.show()`, `plt.gca()` starts an empty one."
            )
        if len(panels) != len(wanted):
            return f"The question asks for {len(wanted)} panel(s), and this has {len(panels)}."
        # A line that is fitted the other way round is another line, so points decide if they can.
        bare = [{"points": p["points"]} if "points" in p else p for p in wanted]
        upright, swapped = (
            self._gap({"panels": drawn}, {"panels": bare})
            for drawn in (panels, list(map(_swapped, panels)))
        )
        if swapped <= 1 < upright:
            return "The axes are swapped. Check which variable goes across, and which goes up."
        pairs = self._paired(panels, wanted)
        panel, target = max(pairs, key=lambda pair: self._panel_gap(*pair))
        layer = next(name for name in _layers(target) if self._layer_gap(name, panel, target) > 1)
        if ("bins" if layer == "histogram" else layer) not in panel:
            return f"The plot needs {LAYERS[layer]}."
        if layer == "points":
            return self._diagnose_points(panel["points"], target["points"])
        if layer == "lines":
            return "A line is missing or in the wrong place. Check what it is computed from."
        return (
            f"The plot has {LAYERS[layer]}, but of other values. Check the variable and the rows."
        )

    def _diagnose_points(self, points: Plain, target: Plain) -> str:
        # Another variable may have other rows missing, so its partner is only nearly the same.
        is_right = {side: self._values_gap(points[side], target[side]) <= 25 for side in "xy"}
        if is_right["x"] != is_right["y"]:
            return f"The {'y' if is_right['x'] else 'x'} axis shows the wrong variable."
        if points["count"] != target["count"]:
            amount = "many" if points["count"] > target["count"] else "few"
            return f"There are too {amount} points. Check the rows, and then both variables."
        if is_right["x"]:
            return "The points are near, but not right. Check the values, and how they are paired."
        return "Both axes show the wrong variable."

    def _gap(self, given: Plain, target: Plain) -> float:
        if len(given["panels"]) != len(target["panels"]):
            return math.inf
        pairs = self._paired(given["panels"], target["panels"])
        return max((self._panel_gap(*pair) for pair in pairs), default=0.0)

    def _paired(self, panels: list[Plain], targets: list[Plain]) -> list[tuple[Plain, Plain]]:
        """Each target beside the nearest panel that is left: panels may come in any order."""
        left, pairs = list(panels), []
        for target in sorted(targets, key=lambda t: min(self._panel_gap(p, t) for p in panels)):
            gaps = [self._panel_gap(panel, target) for panel in left]
            pairs.append((left.pop(gaps.index(min(gaps))), target))
        return pairs

    def _panel_gap(self, panel: Plain, target: Plain) -> float:
        return max(self._layer_gap(layer, panel, target) for layer in _layers(target))

    def _layer_gap(self, layer: str, panel: Plain, target: Plain) -> float:
        if layer == "lines":
            drawn, size = panel.get("lines", []) + panel.get("guides", []), _size(target)
            gaps = [
                min((_line_gap(line, wanted, size) for line in drawn), default=math.inf)
                for wanted in target["lines"]
            ]
            return max(gaps) / max(LINE_GAP, self.key.tolerance)
        if layer == "histogram":
            return _histogram_gap(panel["bins"], target["bins"]) if "bins" in panel else math.inf
        if layer not in panel:
            return math.inf
        ours, theirs = panel[layer], target[layer]
        if layer == "points":
            gaps = [self._values_gap(ours[part], theirs[part]) for part in ("x", "y", "mix")]
            return max(gaps) if ours["count"] == theirs["count"] else math.inf
        if layer == "cells":
            return self._values_gap(ours, theirs)
        # Bars and boxes go by name if both plots use the same names, and otherwise by size.
        by_name = {term(mark[0]) for mark in ours} == {term(mark[0]) for mark in theirs}
        ours, theirs = (
            [m[1:] for m in sorted(marks, key=lambda m: (term(m[0]) if by_name else "", m[1:]))]
            for marks in (ours, theirs)
        )
        return self._values_gap(ours, theirs, from_zero=layer == "bars")

    def _values_gap(self, given: Plain, target: Plain, from_zero: bool = False) -> float:
        ours, theirs = np.array(given, float), np.array(target, float)
        if ours.shape != theirs.shape or not np.isfinite(ours).all():
            return math.inf
        largest = np.abs(theirs).max()
        size = largest if from_zero else max(np.ptp(theirs), 1e-6 * largest, 1e-9)
        return float(np.abs(ours - theirs).max() / size / max(VALUE_GAP, self.key.tolerance))


def _layers(panel: Plain) -> list[str]:
    """What a panel draws. A histogram is compared as a distribution, and not bar by bar."""
    skipped = "bars" if panel.get("histogram") else "histogram"
    return [layer for layer in LAYERS if layer in panel and layer != skipped]


def _count_marks(plot: Plain) -> int:
    return sum(len(_layers(panel)) + len(panel.get("lines", [])) for panel in plot["panels"])


def _swapped(panel: Plain) -> Plain:
    swapped = panel | {"lines": [line[::-1] for line in panel.get("lines", [])]}
    if points := panel.get("points"):
        swapped["points"] = points | {"x": points["y"], "y": points["x"]}
    return swapped


def _size(panel: Plain) -> np.ndarray:
    """The width and the height of a panel's lines and points."""
    marks = list(panel["lines"])
    if "points" in panel:
        marks.append([panel["points"]["x"], panel["points"]["y"]])
    size = np.ptp(np.concatenate(marks, axis=1), axis=1)
    return np.where(size > 0, size, 1)


def _line_gap(given: Plain, target: Plain, size: np.ndarray) -> float:
    """How far apart two lines get where both are drawn, which must be over half of the target."""
    ours, theirs = (np.array(line, float).T / size for line in (given, target))
    along = 0 if np.ptp(theirs[:, 0]) else 1
    low = max(ours[:, along].min(), theirs[:, along].min())
    high = min(ours[:, along].max(), theirs[:, along].max())
    if not np.isfinite(ours).all() or high - low < np.ptp(theirs[:, along]) / 2:
        return math.inf

    def furthest(points: np.ndarray, line: np.ndarray) -> float:
        points = points[(low <= points[:, along]) & (points[:, along] <= high)]
        # The distance from each point to the nearest place on each of the line's segments.
        steps, offsets = np.diff(line, axis=0), points[:, None] - line[:-1]
        shares = (offsets * steps).sum(axis=2) / np.maximum((steps**2).sum(axis=1), 1e-300)
        misses = offsets - shares.clip(0, 1)[..., None] * steps
        return float(np.linalg.norm(misses, axis=2).min(axis=1).max(initial=0))

    gap = max(furthest(_sampled(ours), theirs), furthest(_sampled(theirs), ours))
    # A curve that is drawn through the data's own x values cuts corners where those are sparse.
    steps = np.diff(ours[:, along])
    is_curve = len(ours) >= 10 and steps.min() >= 0
    if is_curve and steps.max() <= WIDEST_STEP * (high - low):
        return min(gap, furthest(ours, theirs))
    return gap


def _sampled(line: np.ndarray) -> np.ndarray:
    places = np.linspace(0, len(line) - 1, 100)
    return np.column_stack([np.interp(places, range(len(line)), side) for side in line.T])


def _histogram_gap(given: Plain, target: Plain) -> float:
    """Whether one set of values could give both histograms, whatever their bins and scale."""
    (edges, shares, count), (wanted, wanted_shares, wanted_count) = map(
        _cumulative, (given, target)
    )
    inside = np.count_nonzero((wanted[0] < edges) & (edges < wanted[-1]))
    if inside < min(3, len(wanted) - 2) or (count and wanted_count and count != wanted_count):
        return math.inf
    # Up to any edge of ours, the share lies between their shares at the edges on either side.
    slack = 1e-9 * np.ptp(wanted)
    below = (wanted.searchsorted(edges - slack, "left") - 1).clip(0)
    above = wanted.searchsorted(edges + slack, "right").clip(max=len(wanted) - 1)
    has_same_bins = len(edges) == len(wanted) and np.allclose(edges, wanted, rtol=0, atol=slack)
    if has_same_bins and np.allclose(given[1], target[1]):
        return 0.0
    if has_same_bins and np.abs(shares - wanted_shares).max() > 0.05:  # more than ties on an edge
        return math.inf
    is_possible = (wanted_shares[below] - 1e-6 <= shares) & (shares <= wanted_shares[above] + 1e-6)
    return 0.5 if is_possible.all() else math.inf


def _cumulative(bins: Plain) -> tuple[np.ndarray, np.ndarray, int]:
    """The edges, the share of the values up to each, and their number if the heights are counts."""
    edges, heights = (np.array(part, float) for part in bins)
    areas = heights * np.diff(edges)
    are_counts = bool((heights % 1 == 0).all())
    masses = areas if np.isclose(areas.sum(), 1) and not are_counts else heights
    shares = np.append(0, masses.cumsum() / masses.sum())
    return edges, shares, int(heights.sum()) if are_counts else 0

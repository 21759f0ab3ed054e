"""Pictures of how well a classifier does."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_curve

from labkit.errors import LabkitError, require_columns
from labkit.metrics import curves, inputs, scores
from labkit.metrics.classes import Confusion
from labkit.plots.style import GREY, LINE_STYLES, MARKERS, PALETTE, axes, literal

UNIT = (-0.02, 1.02)


def confusion(result: Confusion, ax: Axes | None = None) -> Axes:
    """The table of an ``lk.confusion`` result, shaded by each cell's share of its true class.

    >>> import labkit as lk
    >>> lk.plots.confusion(lk.confusion([0, 0, 1], [0, 1, 1])).get_title()
    'Confusion matrix (event: 1)'
    """
    if not isinstance(result, Confusion):
        raise LabkitError("Pass the result of lk.confusion(truth, predicted).")
    counts, k = result.table.rename(index=literal, columns=literal), len(result.table)
    shares, side = counts / counts.sum().replace(0, 1), min(3.2 + 0.45 * k, 10)
    text = counts.map("{:,}".format) + (shares.map("\n{:.1%}".format) if k <= 5 else "")
    ax = axes(ax, side + 0.4, side)
    look = {"cmap": "Blues", "vmin": 0, "vmax": 1, "cbar": False, "square": True, "fmt": ""}
    sns.heatmap(shares, annot=text if k <= 20 else False, ax=ax, **look)
    ax.tick_params(axis="y", rotation=0)
    ax.set(xlabel="Truth (shaded by share of the column)", ylabel="Predicted")
    ax.set_title(_title("Confusion matrix", inputs.caption(result.event, result.n_missing)))
    return ax


def roc(truth: Any, probability: Any, ax: Axes | None = None, *, event: Any = None) -> Axes:
    """The ROC curve, with its AUC in the legend.

    The arguments are those of ``lk.auc``. ``probability`` may be a dict of names and
    probabilities, to compare models on the rows that all of them predict.

    >>> import labkit as lk
    >>> lk.plots.roc([0, 0, 1, 1], {"full": [0.1, 0.6, 0.4, 0.9]}).get_title()
    'ROC curve (event: 1)'
    """
    models = _by_model(_curve_rows, truth, probability, event=event)
    ax = axes(ax, 5, 4.8)
    for (name, rows), colour, style in zip(models.items(), cycle(PALETTE), cycle(LINE_STYLES)):
        false_positive_rate, sensitivity, _ = roc_curve(rows.codes, rows.numbers)
        label = f"{name} (AUC {scores.auc(rows.codes, rows.numbers, 1):.3f})"
        ax.plot(false_positive_rate, sensitivity, style, color=colour, label=label)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="Guessing")
    ax.set(xlabel="False positive rate (1 - specificity)", ylabel="Sensitivity")
    return _finish(ax, "ROC curve", inputs.caption(rows.event, rows.n_missing), "lower right")


def precision_recall(
    truth: Any, probability: Any, ax: Axes | None = None, *, event: Any = None
) -> Axes:
    """Precision against recall, with average precision (AP) in the legend. Arguments as ``roc``.

    >>> import labkit as lk
    >>> lk.plots.precision_recall([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]).get_ylabel()
    'Precision'
    """
    models = _by_model(_curve_rows, truth, probability, event=event)
    ax = axes(ax, 5, 4.8)
    for (name, rows), colour, style in zip(models.items(), cycle(PALETTE), cycle(LINE_STYLES)):
        precision, recall, _ = precision_recall_curve(rows.codes, rows.numbers)
        label = f"{name} (AP {average_precision_score(rows.codes, rows.numbers):.3f})"
        ax.plot(recall, precision, style, drawstyle="steps-post", color=colour, label=label)
    ax.axhline(rows.codes.mean(), color=GREY, linewidth=0.8, label="Guessing")
    ax.set(xlabel="Recall (sensitivity)", ylabel="Precision")
    return _finish(ax, "Precision and recall", inputs.caption(rows.event, rows.n_missing), "best")


def calibration(
    truth: Any, probability: Any = None, ax: Axes | None = None, **options: Any
) -> Axes:
    """How often the event happened against its predicted probability, with 95% intervals.

    Pass the table from ``lk.calibration``, or that function's arguments (``bins``, ``strategy``
    and ``event`` by name). ``probability`` may be a dict, as for ``roc``.

    >>> import labkit as lk
    >>> lk.plots.calibration([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], bins=2).get_title()
    'Calibration (event: 1)'
    """
    tables = {"Model": truth}
    if probability is not None:
        tables = _by_model(curves.calibration, truth, probability, **options)
    ax = axes(ax, 5, 4.8)
    for (name, table), colour, marker in zip(tables.items(), cycle(PALETTE), cycle(MARKERS)):
        require_columns(table, ["predicted", "observed", "conf_low", "conf_high"])
        ax.plot(table["predicted"], table["observed"], marker=marker, color=colour, label=name)
        ax.vlines(table["predicted"], table["conf_low"], table["conf_high"], colour, alpha=0.4)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="Perfect calibration")
    ax.set(xlabel="Mean predicted probability", ylabel="Observed share of events")
    return _finish(ax, "Calibration", table.columns.name, "best")


def threshold(
    truth: Any,
    probability: Any = None,
    ax: Axes | None = None,
    *,
    metrics: Sequence[str] = ("sensitivity", "specificity", "precision", "f1"),
    event: Any = None,
) -> Axes:
    """Metrics against the threshold.

    Pass the table from ``lk.threshold_table``, or the truth and one model's probabilities.
    ``metrics`` names the columns of that table to draw.

    >>> import labkit as lk
    >>> lk.plots.threshold([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]).get_xlabel()
    'Threshold'
    """
    table = truth
    if probability is not None:
        table = curves.threshold_table(truth, probability, np.arange(201) / 200, event=event)
    metrics = [metrics] if isinstance(metrics, str) else metrics
    require_columns(table, metrics)
    ax = axes(ax, 7.4)
    for name, colour, style in zip(metrics, cycle(PALETTE), cycle(LINE_STYLES)):
        ax.plot(table[name].sort_index(), color=colour, linestyle=style, label=name)
    ax.set(xlabel="Threshold", ylabel="Value of the metric")
    return _finish(ax, "Metrics by threshold", table.columns.name, (1.01, 0.65))


def _by_model(compute: Callable[..., Any], truth: Any, probability: Any, **options: Any) -> Any:
    """A result for each model, all from the same rows."""
    models = probability if isinstance(probability, Mapping) else {"Model": probability}
    if not models:
        raise LabkitError("Pass one or more models.")
    columns = {literal(name): inputs.as_column(p, "probability") for name, p in models.items()}
    rows = np.all([inputs.complete_rows(truth, p)[0] for p in models.values()], axis=0)
    return {name: compute(truth, p.where(rows).array, **options) for name, p in columns.items()}


def _curve_rows(truth: Any, score: Any, event: Any) -> inputs.Outcomes:
    rows = inputs.outcomes(truth, score, event, ranks_only=True)
    if np.ptp(rows.codes) == 0:
        raise LabkitError("The truth has only one class, and a curve needs rows of both.")
    return rows


def _title(title: str, caption: str | None) -> str:
    event, _, left_out = literal(caption or "").partition("; ")
    return f"{title} ({event})\n{left_out}".strip() if event else title


def _finish(ax: Axes, title: str, caption: str | None, legend: Any) -> Axes:
    ax.set(xlim=UNIT, ylim=UNIT, title=_title(title, caption))
    ax.legend(loc=legend, frameon=False)
    return ax

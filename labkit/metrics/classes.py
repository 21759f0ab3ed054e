"""From probabilities to classes, and from classes to a confusion matrix and its metrics."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from labkit.data.levels import choose_event, recorded_classes, used_levels, with_classes
from labkit.display import Report, Reported, number, p_value
from labkit.errors import LabkitError
from labkit.metrics import inputs

MAIN_RATES = ["sensitivity", "specificity", "precision", "f1"]
WHY_UNDEFINED = {
    "kappa": "the truth and the predictions are all one class",
    "mcnemar_p_value": "two classes are never mistaken for each other",
    **dict.fromkeys(["sensitivity", "recall"], "no row is truly {}"),
    "specificity": "every row is truly {}",
    **dict.fromkeys(["pos_pred_value", "precision"], "no row is predicted {}"),
    "neg_pred_value": "every row is predicted {}",
    "f1": "it needs both precision and recall",
    "balanced_accuracy": "it needs both sensitivity and specificity",
}


def classify(probability: Any, threshold: float = 0.5, *, levels: Any = None) -> pd.Series:
    """Turn probabilities into classes: the event where the probability is above ``threshold``.

    ``levels`` is the pair (non-event, event). Probabilities straight from ``fit.predict`` bring
    their own; for any others it defaults to (0, 1). A DataFrame with one column per class gives
    each row's most probable class. The result is a categorical Series, missing where the
    probability is.

    >>> import labkit as lk
    >>> lk.classify([0.1, 0.4, None], threshold=0.3, levels=("No", "Yes")).tolist()
    ['No', 'Yes', nan]
    """
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise LabkitError(f"threshold must be a probability from 0 to 1, not {threshold!r}.")
    p, known = inputs.as_probabilities(probability), None
    if p.ndim == 2:
        if threshold != 0.5 or levels is not None:
            raise LabkitError("threshold and levels apply to one column of probabilities.")
        codes, levels = np.where(np.isnan(p).any(axis=1), -1, p.argmax(axis=1)), probability.columns
    else:
        codes = np.select([p > float(threshold), p <= float(threshold)], [1, 0], -1)
        known = levels if levels is not None else recorded_classes(probability)
        levels = [0, 1] if known is None else inputs.as_column(known, "levels").tolist()
        if len(levels) != 2 or levels[0] == levels[1]:
            raise LabkitError(f"levels must be two labels, (non-event, event), not {levels!r}.")
    classes = pd.Series(pd.Categorical.from_codes(codes, levels), pd.DataFrame(probability).index)
    return with_classes(classes.rename("predicted"), None if known is None else levels)


@dataclass(frozen=True, repr=False, eq=False)
class Confusion(Reported):
    """What ``confusion`` returns."""

    table: pd.DataFrame
    metrics: pd.Series
    by_class: pd.DataFrame
    event: Any
    n_missing: int
    undefined: dict[str, str]

    def summary(self) -> Report:
        """The table and every metric, with the event and the reason for each NaN."""
        binary = self.event is not None
        heading = f"Event: {self.event}" if binary else "Each class is the event in turn"
        names = [name for name in self.metrics.index if binary or name not in self.by_class]
        shown = [(p_value if "p_value" in name else number)(self.metrics[name]) for name in names]
        metrics, half = pd.DataFrame({"value": shown}, names), len(names) // 2
        if binary:  # side by side, so that it all fits on a screen or a slide
            metrics = metrics[:half].assign(**{"": names[half:], " value": shown[half:]})
        return Report(
            f"{heading}\n{inputs.caption(None, self.n_missing)}".strip(),
            self.table,
            metrics,
            self.by_class.loc[:, "sensitivity":].T if self.event is None else "",
            "\n".join(f"{name} is undefined: {why}." for name, why in self.undefined.items()),
        )


def confusion(truth: Any, predicted: Any, event: Any = None, *, weights: Any = None) -> Confusion:
    """Count predicted classes against true ones, with all that caret's confusionMatrix reports.

    ``event`` is the class that counts as positive: by default the one that ``classify`` knew of,
    or else the truth's second level. If ``classify`` knew no labels, its 0 and 1 stand for the
    truth's first and second levels. If you leave ``event`` out and the predictions are plainly
    the wrong way round, an error asks for it. ``weights`` is as for ``auc``. The result has:

    - ``table``: the counts, with predictions in rows and the truth in columns.
    - ``metrics``: accuracy with its exact 95% interval (``accuracy_low``, ``accuracy_high``),
      ``no_information_rate`` and the test of beating it (``accuracy_p_value``), ``kappa``,
      ``mcnemar_p_value``, ``sensitivity``, ``specificity``, ``pos_pred_value``,
      ``neg_pred_value``, ``precision``, ``recall``, ``f1``, ``prevalence``, ``detection_rate``,
      ``detection_prevalence`` and ``balanced_accuracy``. With more than two classes, those from
      ``sensitivity`` on are plain means over the classes.
    - ``by_class``: ``tp``, ``fp``, ``fn``, ``tn`` and those metrics with each class as the event.
    - ``event``; ``n_missing``, the rows left out; and ``undefined``, the reason for each NaN.
      F1 is undefined when precision or recall is.

    >>> import labkit as lk
    >>> result = lk.confusion(["No", "No", "Yes", "Yes"], ["No", "Yes", "Yes", "Yes"])
    >>> result.table
    truth      No  Yes
    predicted
    No          1    0
    Yes         1    2
    >>> result.event, float(result.metrics["specificity"])
    ('Yes', 0.5)
    """
    actual, called = inputs.as_classes(truth, "truth"), inputs.as_classes(predicted, "predicted")
    rows, weights, dropped = inputs.complete_rows(truth, predicted, weights)
    declares = getattr(predicted, "dtype", None) == "category"
    event = inputs.known_event(event, predicted, actual)
    levels, event, true, guessed = _match(actual[rows], called[rows], declares, event)
    counts = np.zeros((len(levels), len(levels)), dtype=weights.dtype)
    np.add.at(counts, (guessed, true), weights)
    tp, names = counts.diagonal(), pd.Index(levels)
    fp, fn = counts.sum(axis=1) - tp, counts.sum(axis=0) - tp
    tn = counts.sum() - tp - fp - fn
    each = pd.DataFrame(rates(tp, fp, fn, tn), names)
    by_class = pd.DataFrame({"tp": tp, "fp": fp, "fn": fn, "tn": tn}, names).join(each)
    chosen = each.mean(skipna=False) if event is None else each.iloc[levels.index(event)]
    metrics = pd.Series(_overall(counts) | chosen.to_dict())
    subject = "one of the classes" if event is None else repr(event)
    reasons = {name: WHY_UNDEFINED[name].format(subject) for name in metrics.index[metrics.isna()]}
    table = pd.DataFrame(counts, names.rename("predicted"), names.rename("truth"))
    return Confusion(table, metrics, by_class, event, dropped, reasons)


def _match(actual: pd.Categorical, called: pd.Categorical, declares: bool, event: Any) -> Any:
    """The classes in the truth's order, the event of two, and each side's positions among them.

    ``declares`` is whether the predictions came as a categorical, as ``classify`` gives them.
    """
    true, offered = used_levels(actual), called.categories.tolist()
    unlabelled = declares and offered == [0, 1]
    declared = actual.categories.tolist()
    if set(true) <= set(offered) > set(declared) and (declares or len(offered) == 2):
        declared = offered  # a small test set may lack a class that is predicted
    levels = [level for level in declared if level in [*true, *used_levels(called)]]
    if len(levels) > 2 and event is None and not (declares and len(offered) == 2):
        return levels, None, inputs.recode(actual, levels), inputs.recode(called, levels)
    levels = inputs.two_levels(levels, declared, event)
    renamed = unlabelled and set(levels) != {0, 1}
    codes = inputs.recode(actual, levels), inputs.recode(called, offered if renamed else levels)
    chosen, is_reversed = choose_event(levels, event), inputs.is_reversed(*codes)
    if event is None:
        is_unclear = is_reversed or (declares and offered == levels[::-1])
    else:  # with the first level as the event, a 1 could stand for either class
        is_unclear = chosen == levels[0] and unlabelled and (renamed or is_reversed)
    if is_unclear:
        raise LabkitError(
            f"Do these come from the probability of {levels[0]!r} or of {levels[1]!r}? Say so in "
            "lk.classify(p, levels=(other_class, that_class)), and give lk.confusion its event=."
        )
    return levels, chosen, *codes


def rates(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray, tn: np.ndarray) -> dict[str, np.ndarray]:
    """The metrics of one class against the rest, from arrays of counts. 0/0 is NaN."""
    n = tp + fp + fn + tn
    with np.errstate(invalid="ignore"):
        recall, specificity, precision = tp / (tp + fn), tn / (tn + fp), tp / (tp + fp)
        return {
            "sensitivity": recall,
            "specificity": specificity,
            "pos_pred_value": precision,
            "neg_pred_value": tn / (tn + fn),
            "precision": precision,
            "recall": recall,
            "f1": np.where(np.isnan(precision + recall), np.nan, 2 * tp / (2 * tp + fp + fn)),
            "prevalence": (tp + fn) / n,
            "detection_rate": tp / n,
            "detection_prevalence": (tp + fp) / n,
            "balanced_accuracy": (recall + specificity) / 2,
        }


def exact_interval(successes: Any, trials: Any) -> tuple[Any, Any]:
    """Clopper and Pearson's 95% interval for a proportion, as R's binom.test gives it."""
    failures = trials - successes
    low = np.where(successes > 0, special.betaincinv(successes, failures + 1, 0.025), 0.0)
    high = np.where(failures > 0, special.betaincinv(successes + 1, failures, 0.975), 1.0)
    return low, high


def _overall(counts: np.ndarray) -> dict[str, float]:
    """The metrics that do not depend on which class is the event."""
    n, right = counts.sum(), counts.trace()
    true_share, called_share = counts.sum(axis=0) / n, counts.sum(axis=1) / n
    chance, commonest = true_share @ called_share, true_share.max()
    low, high = exact_interval(right, n)
    pairs = np.triu_indices(len(counts), 1)
    gaps, mistakes = np.abs(counts - counts.T)[pairs], (counts + counts.T)[pairs]
    if len(counts) == 2:
        gaps = np.maximum(gaps - 1, 0)  # the continuity correction
    with np.errstate(invalid="ignore"):
        return {
            "accuracy": right / n,
            "accuracy_low": float(low),
            "accuracy_high": float(high),
            "no_information_rate": commonest,
            "accuracy_p_value": special.betainc(right, n - right + 1, commonest) if right else 1.0,
            "kappa": (right / n - chance) / (1 - chance),
            "mcnemar_p_value": special.chdtrc(len(gaps), (gaps**2 / mistakes).sum()),
        }

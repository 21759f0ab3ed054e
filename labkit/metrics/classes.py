"""From probabilities to classes, and from classes to a confusion matrix and its metrics."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from labkit.data.levels import choose_event, used_levels
from labkit.display import Report, Reported, number, p_value
from labkit.errors import LabkitError, listing
from labkit.metrics import inputs
from labkit.metrics.counts import (
    class_counts,
    count_pairs,
    event_rates,
    exact_interval,
    kappa,
    rates,
    why_undefined,
)


def classify(probability: Any, threshold: float = 0.5, *, levels: Any = None) -> pd.Series:
    """Turn probabilities into classes: the event where the probability is above ``threshold``.

    ``levels`` is the pair (non-event, event). Without it the classes are 0 and 1, where 1 is the
    event. A DataFrame with one column per class gives each row's most probable class. The result
    is a categorical Series, missing where the probability is.

    >>> import labkit as lk
    >>> lk.classify([0.1, 0.4, None], threshold=0.3, levels=("No", "Yes")).tolist()
    ['No', 'Yes', nan]
    """
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise LabkitError(f"threshold must be a probability from 0 to 1, not {threshold!r}.")
    if isinstance(probability, pd.DataFrame):
        if threshold != 0.5 or levels is not None:
            raise LabkitError("threshold and levels apply to one column of probabilities.")
        numbers = inputs.class_probabilities(probability)
        codes = np.where(np.isnan(numbers).any(axis=1), -1, numbers.argmax(axis=1))
        return pd.Series(pd.Categorical.from_codes(codes, probability.columns), probability.index)

    column = inputs.as_column(probability, "probability")
    numbers = inputs.as_numbers(column, "probability")
    inputs.require_probabilities(numbers)
    levels = [0, 1] if levels is None else inputs.as_column(levels, "levels").tolist()
    if len(levels) != 2 or levels[0] == levels[1]:
        raise LabkitError(f"levels must be two labels, (non-event, event), not {levels!r}.")
    codes = np.select([numbers > float(threshold), numbers <= float(threshold)], [1, 0], -1)
    return pd.Series(pd.Categorical.from_codes(codes, levels), column.index, name="predicted")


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
        return self._report(folded=False)

    def _repr_html_(self) -> str:
        return self._report(folded=self.event is not None)._repr_html_()

    def _report(self, folded: bool) -> Report:
        binary = self.event is not None
        heading = f"Event: {self.event}" if binary else "Each class is the event in turn"
        shown = {
            name: p_value(value) if "p_value" in str(name) else number(value)
            for name, value in self.metrics.items()
            if binary or name not in self.by_class
        }
        metrics = pd.DataFrame({"value": shown})
        if folded:  # in two halves, side by side, so that it all fits on a screen or a slide
            left, right = metrics.iloc[: len(shown) // 2], metrics.iloc[len(shown) // 2 :]
            metrics = left.assign(**{"": right.index, " value": right["value"].array})
        return Report(
            f"{heading}\n{inputs.left_out(self.n_missing)}".strip(),
            self.table,
            metrics,
            "" if binary else self.by_class.loc[:, "sensitivity":].T,
            "\n".join(f"{name} is undefined: {why}." for name, why in self.undefined.items()),
        )


def confusion(truth: Any, predicted: Any, event: Any = None) -> Confusion:
    """Count predicted classes against true ones, with all that caret's confusionMatrix reports.

    ``event`` is the class that counts as positive: by default the truth's second level. The 0
    and 1 of ``classify`` stand for the truth's first and second levels; for a model of the first,
    give ``classify`` its ``levels``. If you leave ``event`` out and the predictions are plainly
    the wrong way round, an error asks for it. The result has:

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
    inputs.require_same_rows(truth, predicted)
    rows = inputs.complete_rows((actual.codes >= 0) & (called.codes >= 0))
    offered = called.categories.tolist() if _is_categorical(predicted) else []
    unlabelled = offered == [0, 1]  # from classify with no levels
    renamed = unlabelled and len(classes := _classes(actual)) == 2 and set(classes) != {0, 1}
    if renamed:
        called = called.rename_categories(classes)
    levels = _levels(actual, called, predicted, event)
    true, guessed = inputs.recode(actual, levels)[rows], inputs.recode(called, levels)[rows]
    if len(levels) == 2:
        is_reversed = inputs.is_reversed(true == 1, guessed)
        if event is None and (is_reversed or offered == levels[::-1]):
            raise _which_class(levels)
        event = choose_event(levels, event)
        # With the first level as the event, a 1 could stand for either class.
        if event == levels[0] and unlabelled and (renamed or is_reversed):
            raise _which_class(levels)
    counts = count_pairs(true, guessed, len(levels))
    by_class = class_counts(counts)
    metrics = _overall(counts) | event_rates(counts, levels, event)
    names = pd.Index(levels)
    return Confusion(
        table=pd.DataFrame(counts, names.rename("predicted"), names.rename("truth")),
        metrics=pd.Series(metrics),
        by_class=pd.DataFrame(by_class | rates(**by_class), names),
        event=event,
        n_missing=len(actual) - len(true),
        undefined=why_undefined(metrics, event),
    )


def _levels(
    actual: pd.Categorical, called: pd.Categorical, predicted: Any, event: Any
) -> list[Any]:
    """The classes of the table, in the truth's order."""
    true, guessed = used_levels(actual), used_levels(called)
    declared, offered = actual.categories.tolist(), called.categories.tolist()
    # A small test set may lack a class that is predicted. Any other stray label is a mistake.
    if not set(guessed) <= set(declared):
        if set(true) <= set(offered) and (_is_categorical(predicted) or len(offered) == 2):
            declared = offered
        elif set(true + guessed) <= {0, 1}:
            declared = inputs.two_levels(true, [], None)
        else:
            raise LabkitError(
                f"The labels do not match: the truth has {listing(map(repr, true))}, but the "
                f"predictions have {listing(map(repr, guessed), 5)}. Turn probabilities into "
                "classes by lk.classify(probability, levels=(non_event, event)). If a class is "
                "merely absent from these rows, make the truth a categorical that declares it."
            )
    levels = [level for level in declared if level in true or level in guessed]
    if len(levels) > 2 and event is None and not (_is_categorical(predicted) and len(offered) == 2):
        return levels
    return inputs.two_levels(levels, declared if len(declared) == 2 else offered, event)


def _classes(truth: pd.Categorical) -> list[Any]:
    return truth.categories.tolist() if len(truth.categories) == 2 else used_levels(truth)


def _is_categorical(values: Any) -> bool:
    return isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)


def _which_class(levels: list[Any]) -> LabkitError:
    first, second = levels
    return LabkitError(
        f"It is not clear whether these predictions come from the probability of {first!r} or of "
        f"{second!r}. Say so in lk.classify(probability, levels=(other_class, that_class)), and "
        f"give lk.confusion event={first!r} or event={second!r}."
    )


def _overall(counts: np.ndarray) -> dict[str, float]:
    """The metrics that do not depend on which class is the event."""
    n, right = counts.sum(), counts.trace()
    commonest = counts.sum(axis=0).max() / n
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
            "accuracy_p_value": special.bdtrc(right - 1, n, commonest),
            "kappa": kappa(counts),
            "mcnemar_p_value": special.chdtrc(len(gaps), (gaps**2 / mistakes).sum()),
        }

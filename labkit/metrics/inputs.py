"""Pairing the truth with predictions, and refusing pairs that do not belong together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from labkit.data.levels import as_factor, choose_event, is_numeric, used_levels
from labkit.errors import LabkitError, listing

MOST_CLASSES = 1000


def as_column(values: Any, name: str) -> pd.Series:
    """A list, array or Series as a Series."""
    if isinstance(values, pd.Series):
        return values
    ordered = types.is_list_like(values, allow_sets=False) and not isinstance(values, dict)
    nested = isinstance(values, list | tuple) and any(map(types.is_list_like, values[:1]))
    if not ordered or nested or getattr(values, "ndim", 1) != 1:
        raise LabkitError(
            f"{name} must be one column of values (a Series, list or 1-D array), "
            f"not {type(values).__name__}. From a table or a 2-D array, pick the column."
        )
    return pd.Series(values, copy=False)


def require_same_rows(truth: Any, predicted: Any) -> None:
    """Refuse different lengths, and pandas objects whose rows have different labels."""
    if len(truth) != len(predicted):
        raise LabkitError(
            f"There are {len(truth):,} true values but {len(predicted):,} predictions. "
            "Take both from the same rows, such as test['y'] and fit.predict(test)."
        )
    labelled = all(isinstance(side, pd.Series | pd.DataFrame) for side in (truth, predicted))
    if labelled and not truth.index.equals(predicted.index):
        raise LabkitError(
            "The true values and the predictions have different indexes, so they may be different "
            "rows or in another order. Take both from the same data frame; or, if they do match "
            "by position, pass one as .to_numpy()."
        )


def complete_rows(present: np.ndarray) -> np.ndarray:
    """The rows to score, of which there must be some."""
    if not present.any():
        raise LabkitError("No row has both a true value and a prediction: nothing can be scored.")
    return present


def as_numbers(values: Any, name: str) -> np.ndarray:
    """A column as floats, with NaN where it is missing."""
    column = as_column(values, name)
    if not (is_numeric(column) or column.isna().all()):
        raise LabkitError(
            f"{name} must hold numbers, not values such as {listing(column.dropna().iloc[:3])}. "
            "The truth comes first, then the predictions; classes are scored by lk.confusion."
        )
    return column.to_numpy(dtype=float, na_value=np.nan)


def require_probabilities(numbers: np.ndarray) -> None:
    """Refuse anything outside 0 to 1."""
    if ((numbers < 0) | (numbers > 1)).any():
        raise LabkitError(
            f"Probabilities lie between 0 and 1, but these run from {np.nanmin(numbers):.4g} to "
            f"{np.nanmax(numbers):.4g}. Are they log-odds, percentages or a linear model's "
            "predictions? A binomial glm's fit.predict(new) gives probabilities."
        )


def class_probabilities(table: pd.DataFrame) -> np.ndarray:
    """A table with one column per class as an array whose rows sum to 1."""
    columns = [as_numbers(column, f"Column {name!r}") for name, column in table.items()]
    if len(columns) < 2 or (np.abs(sum(columns) - 1) > 0.005 * len(columns)).any():
        raise LabkitError(
            "A table of probabilities needs one column per class and rows that sum to 1, which "
            f"the columns {listing(table.columns)} do not. Pass the event's column alone."
        )
    numbers = np.array(columns).T
    require_probabilities(numbers)
    return numbers


def as_classes(values: Any, name: str) -> pd.Categorical:
    """A column of class labels as a categorical."""
    column = as_column(values, name)
    if column.nunique() <= MOST_CLASSES:
        return as_factor(column)
    raise LabkitError(
        f"{name} has over {MOST_CLASSES:,} distinct values, so they are not classes. The truth "
        "comes first; lk.classify turns probabilities into classes; lk.rmse scores numbers."
    )


def recode(classes: pd.Categorical, levels: Sequence[Any]) -> np.ndarray:
    """Each row's position among ``levels``, or -1 if it is missing. True and 1 are one label."""
    position = {level: code for code, level in enumerate(levels)}
    stray = [level for level in used_levels(classes) if level not in position]
    if stray:
        raise LabkitError(
            f"The truth has {listing(map(repr, stray))}, but the model's classes are "
            f"{listing(map(repr, levels))}. Pass the response as the model saw it, "
            "and drop the rows of any other class."
        )
    codes = [position.get(level, -1) for level in classes.categories]
    return np.array([*codes, -1], dtype=int).take(classes.codes)


def two_levels(found: list[Any], declared: list[Any], event: Any) -> list[Any]:
    """Both classes of a two-class problem, even if only one of them occurs."""
    if len(found) > 2:
        raise LabkitError(
            f"Two classes were expected, but there are {len(found):,}: {listing(found)}. Pass the "
            "truth first, and merge the extra classes (lk.merge_levels) or drop their rows."
        )
    for levels in (found, declared):
        if len(levels) == 2:
            return levels
    if all(level in (0, 1) for level in found):
        return [False, True] if found and isinstance(found[0], bool) else [0, 1]
    if event is None:
        raise LabkitError(f"The only class is {found[0]!r}. Say which is the event with event=.")
    if str(event).casefold() == str(found[0]).casefold():
        return [f"not {found[0]}", found[0]]
    return [found[0], event]


def is_reversed(happened: np.ndarray, numbers: np.ndarray, *, ranks_only: bool = False) -> bool:
    """Whether the numbers plainly speak for the other class, by more than two standard errors.

    Scores do if they are lower where the event happened. Probabilities and 0/1 classes do if they
    lie nearer to what did not happen, unless they are also higher where the event happened, as
    they are with a low threshold.
    """
    association = 0.0
    if happened.std() > 0 and numbers.std() > 0:
        association = np.corrcoef(happened, numbers)[0, 1] * np.sqrt(len(numbers))
    if ranks_only:
        return association < -2
    excess = np.abs(happened - numbers) - 0.5
    return association < 2 and excess.sum() > 2 * np.linalg.norm(excess)


@dataclass(frozen=True)
class Outcomes:
    """The complete rows: each one's true class, and what was predicted for every class."""

    codes: np.ndarray  # (n,) positions among the levels
    probabilities: np.ndarray  # (n, levels)
    levels: list[Any]  # if there is an event, it is the second of two
    event: Any
    n_missing: int
    weights: np.ndarray | None = None

    @property
    def happened(self) -> np.ndarray:
        return self.codes == 1

    @property
    def of_event(self) -> np.ndarray:
        return self.probabilities[:, 1]


def outcomes(truth: Any, probability: Any, event: Any, *, ranks_only: bool = False) -> Outcomes:
    """Pair the truth with the event's probabilities, or with a table of every class's."""
    if not isinstance(probability, pd.DataFrame):
        return binary_outcomes(truth, probability, event, ranks_only=ranks_only)
    if event is not None:
        raise LabkitError("With event=, pass that class's column of probabilities, not a table.")
    numbers, levels = class_probabilities(probability), probability.columns.tolist()
    codes = recode(as_classes(truth, "truth"), levels)
    require_same_rows(truth, probability)
    rows = complete_rows((codes >= 0) & ~np.isnan(numbers).any(axis=1))
    return Outcomes(codes[rows], numbers[rows], levels, None, int((~rows).sum()))


def binary_outcomes(
    truth: Any, probability: Any, event: Any, *, ranks_only: bool = False
) -> Outcomes:
    """Pair the truth with the event's probabilities or, with ``ranks_only``, any scores."""
    numbers, classes = as_numbers(probability, "probability"), as_classes(truth, "truth")
    require_same_rows(truth, probability)
    if ranks_only:
        numbers = numbers.clip(-1e100, 1e100)  # infinite log-odds keep their rank
    else:
        require_probabilities(numbers)
    rows = complete_rows((classes.codes >= 0) & ~np.isnan(numbers))
    levels = two_levels(used_levels(classes), classes.categories.tolist(), event)
    if choose_event(levels, event) == levels[0]:
        levels = levels[::-1]
    codes, numbers = recode(classes, levels)[rows], numbers[rows]
    if event is None and is_reversed(codes == 1, numbers, ranks_only=ranks_only):
        raise LabkitError(
            f"These numbers seem to predict {levels[0]!r}, but the event is the second level, "
            f"{levels[1]!r}, unless you name another. Say which class they predict: "
            f"event={levels[0]!r} or event={levels[1]!r}."
        )
    both = np.column_stack([1 - numbers, numbers])
    return Outcomes(codes, both, levels, levels[1], int((~rows).sum()))


def caption(event: Any, n_missing: int, *more: str) -> str:
    """What is shown with every result: its event, and how many rows were left out."""
    notes = ["" if event is None else f"event: {event}", left_out(n_missing), *more]
    return "; ".join(filter(None, notes))


def left_out(count: int) -> str:
    """The note that goes with a score when rows were dropped."""
    rows = "1 row" if count == 1 else f"{count:,} rows"
    return f"{rows} with a missing value left out" if count else ""

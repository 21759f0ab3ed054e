"""Pairing the truth with predictions, and refusing pairs that do not belong together."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from labkit.data.levels import as_factor, choose_event, is_numeric, recorded_classes, used_levels
from labkit.data.summaries import row_weights
from labkit.errors import LabkitError, listing

MOST_CLASSES = 1000


def as_column(values: Any, name: str) -> pd.Series:
    """A list, array or Series as a Series."""
    if isinstance(values, pd.Series):
        return values
    if not types.is_list_like(values, allow_sets=False) or np.ndim(values) != 1:
        raise LabkitError(
            f"{name} must be one column of values (a Series, list or 1-D array), "
            f"not {type(values).__name__}. From a table or a 2-D array, pick the column."
        )
    return pd.Series(values)


def complete_rows(truth: Any, predicted: Any, weights: Any = None) -> tuple[Any, np.ndarray, int]:
    """Which rows to score, their weights, and how many others have a missing value."""
    if len(truth) != len(predicted):
        raise LabkitError(
            f"There are {len(truth):,} true values but {len(predicted):,} predictions. "
            "Take both from the same rows, such as test['y'] and fit.predict(test)."
        )
    labelled = all(isinstance(side, pd.Series | pd.DataFrame) for side in (truth, predicted))
    if labelled and not truth.index.equals(predicted.index):
        raise LabkitError(
            "The true values and the predictions have different indexes. Take both from the same "
            "data frame or, if they do match by position, pass one as .to_numpy()."
        )
    counts = row_weights(pd.DataFrame(truth), weights)
    gaps = np.column_stack([pd.DataFrame(side).isna() for side in (truth, predicted, counts)])
    if not (rows := ~gaps.any(axis=1) & (counts > 0)).any():
        raise LabkitError("No row has both a true value and a prediction: nothing can be scored.")
    return rows, counts[rows], int(gaps.any(axis=1).sum())


def as_numbers(values: Any, name: str) -> np.ndarray:
    """A column as floats, with NaN where it is missing."""
    column = as_column(values, name)
    if not (is_numeric(column) or column.isna().all()):
        raise LabkitError(
            f"{name} must hold numbers, not values such as {listing(column.dropna().iloc[:3])}. "
            "The truth comes first, then the predictions; classes are scored by lk.confusion."
        )
    return column.to_numpy(dtype=float, na_value=np.nan)


def as_probabilities(values: Any) -> np.ndarray:
    """One column of probabilities, or a table with a column for each class, as an array."""
    if isinstance(values, pd.DataFrame):
        numbers = np.column_stack([as_probabilities(column) for _, column in values.items()])
        if values.shape[1] < 2 or (np.abs(numbers.sum(axis=1) - 1) > 0.005 * values.shape[1]).any():
            raise LabkitError("A table's rows must sum to 1. Or pass the event's column alone.")
        return numbers
    numbers = as_numbers(values, "probability")
    if ((numbers < 0) | (numbers > 1)).any():
        raise LabkitError(
            f"Probabilities lie between 0 and 1, but these run from {np.nanmin(numbers):.4g} to "
            f"{np.nanmax(numbers):.4g}. Are they log-odds, percentages or a linear model's?"
        )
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


def recode(classes: pd.Categorical, levels: list[Any]) -> np.ndarray:
    """Each row's position among ``levels``, or -1 if it is missing. True and 1 are one label."""
    if stray := [level for level in used_levels(classes) if level not in levels]:
        raise LabkitError(
            f"The labels do not match: {listing(map(repr, stray), 5)} is not among "
            f"{listing(map(repr, levels))}. Turn probabilities into classes with lk.classify. If a "
            "class is only absent from these rows, make the truth a categorical that declares it."
        )
    codes = [levels.index(level) if level in levels else -1 for level in classes.categories]
    return np.array([*codes, -1]).take(classes.codes)


def two_levels(found: list[Any], declared: list[Any], event: Any) -> list[Any]:
    """Both classes of a two-class problem, even if only one of them occurs."""
    if len(found) > 2:
        raise LabkitError(
            f"Two classes were expected, but there are {len(found):,}: {listing(found)}. Pass the "
            "truth first, and merge the extra classes (lk.merge_levels) or drop their rows."
        )
    if 2 in (len(found), len(declared)):
        return found if len(found) == 2 else declared
    if all(level in (0, 1) for level in found):
        return [False, True] if found and isinstance(found[0], bool) else [0, 1]
    if event is None:
        raise LabkitError(f"The only class is {found[0]!r}. Say which is the event with event=.")
    is_event = str(event).casefold() == str(found[0]).casefold()
    return [f"not {found[0]}", found[0]] if is_event else [found[0], event]


def known_event(event: Any, predicted: Any, truth: pd.Categorical) -> Any:
    """The event that was given, or else the model's, if it is recorded and the truth has it."""
    classes = recorded_classes(predicted)
    return classes[1] if event is None and classes and classes[1] in [*truth.categories] else event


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


class Outcomes(NamedTuple):
    """The complete rows. Given an event, a code is 1 where it happened and 0 elsewhere."""

    codes: np.ndarray  # (n,) each row's true class
    numbers: np.ndarray  # (n,) for the event, or (n, classes)
    weights: np.ndarray
    event: Any
    n_missing: int


def outcomes(
    truth: Any, probability: Any, event: Any, weights: Any = None, *, ranks_only: bool = False
) -> Outcomes:
    """Pair the truth with probabilities or, with ``ranks_only``, with any scores."""
    is_table = isinstance(probability, pd.DataFrame)
    if ranks_only and not is_table:  # clipped, so that infinite log-odds keep their rank
        numbers = as_numbers(probability, "probability").clip(-1e100, 1e100)
    else:
        numbers = as_probabilities(probability)
    classes = as_classes(truth, "truth")
    rows, weights, dropped = complete_rows(truth, probability, weights)
    if is_table and event is not None:
        raise LabkitError("With event=, pass that class's column of probabilities, not a table.")
    if is_table:
        codes = recode(classes, probability.columns.tolist())[rows]
        return Outcomes(codes, numbers[rows], weights, None, dropped)
    event = known_event(event, probability, classes)
    levels = two_levels(used_levels(classes), classes.categories.tolist(), event)
    other, chosen = levels if choose_event(levels, event) == levels[1] else levels[::-1]
    codes = recode(classes, [other, chosen])[rows]
    if event is None and is_reversed(codes, numbers[rows], ranks_only=ranks_only):
        raise LabkitError(
            f"These numbers seem to predict {other!r}, but the event is {chosen!r} unless you name "
            f"another. Say which class they predict: event={other!r} or event={chosen!r}."
        )
    return Outcomes(codes, numbers[rows], weights, chosen, dropped)


def caption(event: Any, n_missing: int, *more: str) -> str:
    """What is shown with every result: its event, and how many rows were left out."""
    rows = "1 row" if n_missing == 1 else f"{n_missing:,} rows"
    notes = [f"event: {event}"] if event is not None else []
    notes += [f"{rows} with a missing value left out"] if n_missing else []
    return "; ".join(filter(None, [*notes, *more]))

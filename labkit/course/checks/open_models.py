"""An open model: any fit, estimator or function, marked by how well it predicts held-out rows.

The key's ``expected`` has the ``score`` and the ``outcome`` column. In a student's notebook it
also has the outcome's ``levels`` and some made-up ``rows`` to try a model on. In grading it has the
real ``rows`` and their ``truth``, and the scores of the ``baseline`` and the ``solution``.
"""

import warnings
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from labkit.course.checks.base import Check, Verdict, wrong
from labkit.course.containers import Plain, collection, kind, scalar
from labkit.data.levels import as_factor, is_numeric, level_name, used_levels
from labkit.data.reading import read_table
from labkit.display import number
from labkit.errors import LabkitError, listing, unknown

OPEN_MODEL = "open model"
FOR_NUMBERS = ("rmse", "mae")
SAMPLE_ROWS = 40


class UnusableError(LabkitError):
    """The answer gives no predictions that can be scored. The message says why."""


class OpenModelCheck(Check):
    def summary(self, answer: Plain) -> str:
        if kind(answer) == OPEN_MODEL:
            return f"any model, scored by {answer['score']} on held-out rows"
        return answer["by"]

    def judge(self, given: Plain, any_rounding: bool = False) -> Verdict:
        task = self.key.expected
        try:
            predicted, notes = self._predicted(given)
        except UnusableError as error:
            return wrong(str(error))
        if "truth" not in task:
            said = "It can predict. Its score on the held-out rows comes with your grade."
            return Verdict("unmarked", 0.0, " ".join([said, *notes]))
        score = _score(task, predicted)
        gain = (score - task["baseline"]) / (task["solution"] - task["baseline"])
        credit = round(min(max(gain, 0.0), 1.0), 3)
        said = (
            f"Its {task['score']} on the held-out rows is {number(score)}. The points rise from "
            f"none at {number(task['baseline'])}, which a constant guess scores, to all at "
            f"{number(task['solution'])}."
        )
        status = "right" if credit == 1 else "partial" if credit else "wrong"
        return Verdict(status, credit, " ".join([said, *notes]))

    def score(self, given: Plain) -> float:
        return _score(self.key.expected, self._predicted(given)[0])

    def _predicted(self, given: Plain) -> tuple[np.ndarray, list[str]]:
        """A row for each held-out row, with a column for each class, and notes for the student."""
        task, notes = self.key.expected, []
        levels, count = task["levels"], len(next(iter(task["rows"].values())))
        values = given["values"]
        columns = values["columns"] if kind(values) == "table" else [values["values"]]
        if len(columns[0]) != count:
            raise UnusableError(
                f"It gave {len(columns[0]):,} predictions for {count:,} rows. Give one for each "
                "row, in order, and drop none."
            )
        if len(columns) > 1 and levels:
            table = _by_class(columns, values["names"], levels)
        elif len(columns) > 1:
            raise UnusableError("It gives several columns. Predict one number for each row.")
        elif levels and _are_classes(columns[0], levels):
            table = np.array(
                [[float(level_name(v) == level) for level in levels] for v in columns[0]]
            )
            table[~table.any(axis=1)] = np.nan
        else:
            table = _numbers(columns)
            if len(levels) > 2:
                raise UnusableError(f"Give each class's probability, or one of {listing(levels)}.")
            if levels:
                chance = 1 - table if given["event"] == levels[0] else table
                table = np.hstack([1 - chance, chance])
        named = values.get("names") or [given["event"]]
        if (
            len(levels) == 2
            and not set(named) & set(levels)
            and not _are_classes(columns[0], levels)
        ):
            notes.append(
                f"Its numbers are read as the chance that `{task['outcome']}` is {levels[1]}."
            )
        known = np.isfinite(table).all(axis=1)
        if not known.any():
            raise UnusableError("All of its predictions are missing.")
        if not known.all():
            notes.append(
                "Some rows get no prediction, perhaps for a missing value. They count as the mean "
                "of its other predictions."
            )
            table[~known] = table[known].mean(axis=0)
        if (
            levels
            and task["score"] != "auc"
            and not (-1e-9 <= table.min() <= table.max() <= 1 + 1e-9)
        ):
            raise UnusableError("Its predictions are not probabilities: some are outside 0 to 1.")
        return table, notes


def _numbers(columns: list[list[Plain]]) -> np.ndarray:
    try:
        return np.array(columns, float).T
    except ValueError:
        raise UnusableError(
            "Its predictions are neither numbers nor the outcome's classes."
        ) from None


def _are_classes(values: list[Plain], levels: list[str]) -> bool:
    return set(map(level_name, values)) - {"nan"} <= set(levels)


def _by_class(columns: list[list[Plain]], names: list[str] | None, levels: list[str]) -> np.ndarray:
    """Columns go by name if they are named for the classes, and otherwise in order."""
    table = pd.DataFrame(_numbers(columns), columns=names)
    if set(table.columns) <= set(levels):
        return table.reindex(columns=levels, fill_value=0.0).to_numpy(copy=True)
    if len(columns) != len(levels):
        raise UnusableError(f"Give one column of probabilities for each of {listing(levels)}.")
    return table.to_numpy(copy=True)


def _score(task: Plain, predicted: np.ndarray) -> float:
    truth = np.array(task["truth"])
    if task["score"] in FOR_NUMBERS:
        errors = np.abs(predicted[:, 0] - truth)
        return float(errors.mean() if task["score"] == "mae" else np.sqrt(np.mean(errors**2)))
    happened = np.eye(len(task["levels"]))[truth]
    match task["score"]:
        case "accuracy":
            return float(np.mean(predicted.argmax(axis=1) == truth))
        case "log_loss":
            return float(-np.log((predicted * happened).sum(axis=1).clip(1e-15)).mean())
        case "brier":  # of two classes, only the event counts
            squares = (predicted - happened) ** 2
            return float(
                squares[:, 1].mean() if squares.shape[1] == 2 else squares.sum(axis=1).mean()
            )
    # The chance that an event outranks a non-event, from the sum of the events' ranks.
    ranks, events = pd.Series(predicted[:, 1]).rank().to_numpy(), truth == 1
    return float((ranks[events].mean() - (events.sum() + 1) / 2) / (~events).sum())


def predictions(model: Any, rows: dict[str, list[Any]], score: str) -> Plain:
    """What a student's answer predicts for these rows."""
    table = pd.DataFrame(rows)
    if not hasattr(model, "predict") and hasattr(getattr(model, "fit", None), "predict"):
        model = model.fit  # a search stands for its chosen model
    event = getattr(model, "event", None)
    if hasattr(model, "get_params") and not isinstance(model, type):
        values = _estimator_predictions(model, table, score)
    elif hasattr(model, "predict"):
        values = model.predict(table)
        response = getattr(getattr(model, "model", None), "endog_names", None)
        if isinstance(response, list):  # statsmodels takes the first of two levels as the event
            event = response[0].partition("[")[2].removesuffix("]")
    elif callable(model):
        values = model(table)
    else:
        raise UnusableError(
            "The question asks for a fitted model, or a function of a data frame, and this is "
            f"an object of type {type(model).__name__}."
        )
    if np.ndim(values) not in (1, 2):
        raise UnusableError("It must return one prediction for each row of the data frame.")
    if isinstance(values, pd.Series | pd.DataFrame) and set(values.index) == set(table.index):
        values = values.sort_index()
    if isinstance(values, pd.DataFrame):
        values = values.rename(columns=level_name)
    by = getattr(model, "formula", None) or getattr(model, "__name__", None) or repr(model)
    return {
        "kind": "predictions",
        "values": collection(values),
        "event": None if event is None else level_name(event),
        "by": " ".join(str(by).split())[:200],
    }


def _estimator_predictions(model: Any, table: pd.DataFrame, score: str) -> Any:
    inputs = list(getattr(model, "feature_names_in_", table.columns))
    lacking = [name for name in inputs if name not in table.columns]
    if lacking or getattr(model, "n_features_in_", len(inputs)) != len(inputs):
        raise UnusableError(
            f"It needs columns that new rows do not have ({listing(lacking) or 'unnamed ones'}). "
            "Fit a Pipeline to a data frame of the predictors, or hand in a function that "
            "prepares a data frame and returns its predictions."
        )
    if score in (*FOR_NUMBERS, "accuracy"):
        return model.predict(table[inputs])
    if hasattr(model, "predict_proba"):
        return pd.DataFrame(model.predict_proba(table[inputs]), columns=model.classes_)
    if score == "auc" and hasattr(model, "decision_function"):
        return model.decision_function(table[inputs])
    return model.predict(table[inputs])


def declared_task(model: Any, score: str, outcome: str) -> Plain:
    """What the master and its solution say, before the held-out file is read."""
    formula = str(
        getattr(model, "formula", "") or getattr(getattr(model, "fit", ""), "formula", "")
    )
    outcome = outcome or formula.partition("~")[0].strip(" `")
    inputs = list(map(str, getattr(model, "feature_names_in_", [])))
    return {"kind": OPEN_MODEL, "score": score, "outcome": outcome, "inputs": inputs}


def held_out_task(declared: Plain, path: Path) -> Plain:
    """The task with the held-out rows, their truth and the baseline's score."""
    with warnings.catch_warnings(action="ignore"):
        table = read_table(path)
    unused = [name for name in table.columns if name not in declared["inputs"]]
    if not declared["outcome"] and len(unused) != 1:
        raise LabkitError('Say which column the model predicts: outcome="name".')
    outcome, score = declared["outcome"] or unused[0], declared["score"]
    if outcome not in table.columns:
        raise LabkitError(f"For outcome=, in {path.name}: {unknown('column', outcome, table)}")
    table = table.dropna(subset=[outcome])
    observed = table.pop(outcome)
    if score in FOR_NUMBERS:
        if not is_numeric(observed):
            raise LabkitError(f"{score} needs numbers, and {outcome} holds classes.")
        levels, truth = [], observed.astype(float).tolist()
        guess = [np.median(truth) if score == "mae" else np.mean(truth)]
    else:
        levels = [level_name(level) for level in used_levels(as_factor(observed))]
        if not 2 <= len(levels) <= (2 if score == "auc" else 50):
            raise LabkitError(f"{outcome} has {len(levels):,} classes, which {score} cannot score.")
        truth = [levels.index(level_name(value)) for value in observed]
        guess = list(np.bincount(truth) / len(truth))
    rows = {
        str(name): [np.nan if pd.isna(value) else scalar(value) for value in column]
        for name, column in table.items()
    }
    task = declared | {"outcome": outcome, "levels": levels, "rows": rows, "truth": truth}
    return task | {"baseline": _score(task, np.tile(guess, (len(truth), 1)))}


def practice_task(task: Plain) -> Plain:
    """The task for a student's notebook, with no outcome and no held-out row.

    Each column is shuffled on its own. It keeps its levels, and one missing value if it has any,
    so that a model which would fail in grading fails at once.
    """
    rng, rows = np.random.RandomState(0), {}
    for name, values in task["rows"].items():
        column = pd.Series(values, dtype=object)
        some = column.dropna().drop_duplicates().sample(frac=1, random_state=rng).tolist()
        gap = [np.nan] if column.isna().any() else []
        filled = gap + list(islice(cycle(some or gap), SAMPLE_ROWS - len(gap)))
        rows[name] = [filled[at] for at in rng.permutation(SAMPLE_ROWS)]
    return {part: task[part] for part in ("kind", "score", "outcome", "levels")} | {"rows": rows}

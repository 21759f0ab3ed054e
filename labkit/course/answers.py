"""Reading an answer: from whatever a student or a solution gave, to plain data."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.course.checks.open_models import OPEN_MODEL, UnusableError, predictions
from labkit.course.comparing import CHECKS
from labkit.course.containers import COLLECTIONS, Plain, collection, kind, label, scalar
from labkit.course.keys import Key
from labkit.course.limits import TooSlowError, time_limit

MOST_VALUES = 100_000
SECONDS = 10  # for a student's function or model to give what is compared


@dataclass(frozen=True)
class Reading:
    """How to get what is compared from an answer. It holds nothing that is secret."""

    compare: str = ""  # an expression to compute from it
    rows: dict[str, list[Any]] | None = None  # for it to predict
    score: str = ""

    @classmethod
    def of(cls, key: Key) -> "Reading":
        if kind(key.expected) == OPEN_MODEL:
            return cls(rows=key.expected["rows"], score=key.expected["score"])
        return cls(key.compare)

    def read(
        self, name: str, value: Any, variables: dict[str, Any], seconds: float = SECONDS
    ) -> Plain:
        """The plain answer. One that raises an error or hangs becomes a sentence that says so."""
        if value is None or value is ... or self == Reading():
            try:
                return plain(value)
            except Exception:  # a student's own class can raise anything
                return {"kind": "other", "type": "something that cannot be read"}
        trial = f"`{self.compare}`" if self.compare else "predicting new rows"
        try:
            with time_limit(seconds), warnings.catch_warnings(action="ignore"):
                if self.rows is not None:
                    return predictions(value, self.rows, self.score)
                # Compiled first, or an interrupt inside would make Python exit as if by Ctrl+C.
                code = compile(self.compare.strip(), "<compare>", "eval")
                computed = eval(code, variables | {name: value})
            if not _is_nothing(computed):
                return plain(computed)
            why = f"Your answer gave None in {trial}. A function needs a `return`."
        except UnusableError as error:
            why = str(error)
        except TooSlowError:
            why = f"Your answer did not finish {'' if self.rows else 'in '}{trial}. It was stopped."
        except (Exception, SystemExit) as error:
            said = f"{type(error).__name__}: {error}"[:300]
            why = f"Your answer raised an error in {trial}. {said}"
        return {"kind": "failed", "why": why}


def plain(value: Any, depth: int = 0) -> Plain:
    """The plain form of a value, as ``containers.py`` describes it."""
    if value is None or value is ...:
        return None
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if pd.api.types.is_scalar(value):
        return scalar(value)
    if not isinstance(value, pd.Series | pd.DataFrame):  # whose labels pass for attributes
        for check in CHECKS.values():
            if answer := check.read(value):
                return answer
    if isinstance(value, (Mapping, *COLLECTIONS)):
        size = math.prod(value.shape) if hasattr(value, "shape") else len(value)
        if size > MOST_VALUES or depth > 3:
            return {"kind": "other", "type": "something too large to check"}
        if not isinstance(value, Mapping):
            return collection(value)
        parts = {label(name): plain(part, depth + 1) for name, part in value.items()}
        answered = any(part is not None for part in parts.values())
        return {"kind": "parts", "parts": parts} if answered else None
    if callable(value):
        return {"kind": "other", "type": "a function. Add () to call it"}
    return {"kind": "other", "type": f"an object of type {type(value).__name__}"}


def _is_nothing(computed: Any) -> bool:
    values = list(computed.values()) if isinstance(computed, dict) else computed
    if isinstance(values, list | tuple):
        return bool(values) and all(value is None for value in values)
    return computed is None

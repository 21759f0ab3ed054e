"""Evaluating a formula's variables on a data frame. Nothing but its columns is in reach."""

import ast
import inspect
import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from labkit.data.levels import as_factor, choose_event, is_numeric
from labkit.errors import LabkitError, require_columns, unknown
from labkit.formula.coding import Coding
from labkit.formula.syntax import CONSTANTS, read_expression
from labkit.formula.transforms import LEARNING, PLAIN, Memory, has_text, logical, numbers, spelt

# The first four are not slips: see ``syntax._ONE_LEVEL_DOWN``.
_ARITHMETIC: dict[type, np.ufunc] = {
    ast.LShift: np.add,
    ast.RShift: np.subtract,
    ast.Add: np.multiply,
    ast.Sub: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(r?uary|ch|il|e|y|ust|t|[temo]+ber)?"
_DATE = re.compile(  # 2024-03-01 or 1/3/24; 1st March; Mar 1; 1 mars 2024; each after any weekday
    rf"(\w+,? )?(\d{{4}}[-/.年] ?\d\d?[-/.月] ?\d|\d\d?([-/.]) ?\d\d?\3 ?\d\d|\d\d?{_MONTH}\d"
    rf"|\d\d?\D{{0,5}}{_MONTH}\b|{_MONTH}[-/. ]+\d\d?(?!\d)|\d\d?\.? \D{{3,16}} (19|20)\d\d)",
    re.IGNORECASE,
)


def refuse_dates(name: str, found: pd.Index) -> None:
    """Dates that are not declared a factor would get a coefficient for each day."""
    dates = [one for one in found[:50] if _DATE.match(str(one).strip())]
    if len(dates) > len(found[:50]) / 2 or found.inferred_type.startswith(("date", "time", "per")):
        raise LabkitError(
            f"{name} holds dates or times, such as {found[0]}. For one slope, make it a number, "
            "such as days since the start: (d - d.min()).dt.days, where d is the column after "
            f"pd.to_datetime. For a coefficient for each date, write factor({name})."
        )


class Variables:
    """Gives a variable's values, as floats (n,) or (n, k), or as a Categorical.

    ``memory`` keeps what functions such as ``scale`` learnt from the first data they saw.
    """

    def __init__(self, data: pd.DataFrame, memory: Memory) -> None:
        require_columns(data)
        self.data, self.memory = data, memory
        self.names = {str(name): name for name in data.columns}

    def __call__(self, label: str) -> Any:
        value = self.compute(label)
        if getattr(value, "shape", ())[:1] != (len(self.data),):
            raise LabkitError(f"{label} does not give a value for each row. Use a column in it.")
        if isinstance(value, np.ndarray) and not np.isfinite(value).all():
            self.refuse_undefined(label, value)
        return value

    @np.errstate(all="ignore")
    def compute(self, label: str) -> Any:
        """A variable's value, which may be undefined in some rows."""
        columns = self.inputs(label)
        try:
            return self.evaluate(read_expression(label).tree, columns)
        except LabkitError as error:
            raise LabkitError(f"Cannot compute {label}: {error}") from None
        except Exception:  # whatever numpy or pandas says of it would name their own insides
            raise LabkitError(f"Cannot compute {label}: check the values in it.") from None

    def inputs(self, label: str) -> dict[str, Any]:
        names = read_expression(label).names
        return {n: self.column(n) for n in names if n in self.names or n not in CONSTANTS}

    def column(self, name: str) -> Any:
        require_columns(self.data, [self.names.get(name, name)])
        values = self.data[self.names[name]]
        if values.dtype == np.float64:  # the usual case, which wide data make worth a short cut
            return values.to_numpy()
        if values.dtype.kind == "c":
            raise LabkitError(f"{name} holds complex numbers. Use their real part or their size.")
        if is_numeric(values):
            return values.to_numpy(float, na_value=np.nan)
        try:
            factor = as_factor(values)
        except TypeError:
            raise LabkitError(f"{name} holds lists or the like. Give each row one value.") from None
        if len(factor.categories) == 0 and not isinstance(values.dtype, pd.CategoricalDtype):
            return np.full(len(values), np.nan)
        return factor

    def refuse_undefined(self, label: str, value: Any) -> None:
        """A missing input gives a missing value, but log(0) or log(-1) must not pass as one."""
        undefined = ~np.isfinite(value.reshape(len(value), -1)).all(axis=1)
        for column in self.inputs(label).values():
            undefined &= ~pd.isna(column)
        if undefined.any():
            raise LabkitError(
                f"{label} is infinite or undefined in {undefined.sum():,} row(s), first at index "
                f"{self.data.index[undefined][0]}. Correct or remove them, or transform otherwise."
            )

    def evaluate(self, node: ast.expr, columns: dict[str, Any]) -> Any:
        def value_of(child: ast.expr) -> Any:
            value = self.evaluate(child, columns)
            if getattr(value, "ndim", 1) > 1:
                raise LabkitError("a result with several columns cannot be used in another.")
            return value

        match node:
            case ast.Constant(value=constant):
                return constant
            case ast.Name(id=name):
                return columns[name] if name in columns else CONSTANTS[name]
            case ast.BinOp(left, ast.MatMult(), right):  # %in%
                wanted = [spelt(item) for item in np.array(value_of(right), object).ravel()]
                return logical(spelt(value := value_of(left)).isin(wanted), pd.isna(value))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](numbers(value_of(left)), numbers(value_of(right)))
            case ast.UnaryOp(op, operand) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](numbers(value_of(operand)))
            case ast.UnaryOp(ast.Not(), operand):
                return _compare(ast.Eq(), numbers(value_of(operand)), 0, {})
            case ast.BoolOp(op, parts):
                return _combine(op, np.array([numbers(value_of(part)) for part in parts]))
            case ast.Compare(left, [op], [right]):
                memory = self.memory.setdefault(ast.dump(node), {})
                return _compare(op, value_of(left), value_of(right), memory)
            case ast.Call(ast.Name(id=name), args, keywords):
                values = [value_of(arg) for arg in args]
                options = {str(k.arg).replace(".", "_"): value_of(k.value) for k in keywords}
                return self.call(name.removeprefix("np."), ast.dump(node), values, options)
        raise LabkitError("a formula allows only arithmetic, comparisons and its own functions.")

    def call(self, name: str, key: str, values: list[Any], options: dict[str, Any]) -> Any:
        if name in LEARNING:
            function: Any = partial(LEARNING[name], self.memory.setdefault(key, {}))
            if not self.memory[key] and values and np.all(pd.isna(values[0])):
                raise LabkitError("every value is missing.")
        elif (function := PLAIN.get(name)) is None:
            raise unknown("function", name, [*LEARNING, *PLAIN])
        try:
            return function(*values, **options)
        except TypeError:
            takes = ", ".join(inspect.signature(function).parameters)
            raise LabkitError(f"check the arguments of {name}, which are: {takes}.") from None


def _compare(op: ast.cmpop, left: Any, right: Any, memory: Memory) -> pd.Categorical:
    missing = pd.isna(left) | pd.isna(right)
    if (has_text(left) or has_text(right)) and isinstance(op, ast.Eq | ast.NotEq):
        sides: list[Any] = [np.asarray(spelt(side), dtype=object) for side in (left, right)]
    elif memory or getattr(left, "ordered", False):
        order = memory.setdefault("levels", tuple(getattr(left, "categories", ())))
        sides = [Coding("it", order).codes(left), order.index(choose_event(order, right))]
    else:
        sides = [numbers(left), numbers(right)]
    return logical(_COMPARISONS[type(op)](*sides), missing)


def _combine(op: ast.boolop, parts: np.ndarray) -> pd.Categorical:
    """R's & and |: one false part settles the first, one true part the second, even beside NA."""
    is_or = isinstance(op, ast.Or)
    settled = (np.abs(parts) > 0 if is_or else parts == 0).any(axis=0)
    return logical(settled == is_or, ~settled & np.isnan(parts).any(axis=0))

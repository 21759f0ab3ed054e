"""How near two values of a column must be for a difference between them to give a derivative."""

import numpy as np
import pandas as pd

from labkit.errors import LabkitError
from labkit.formula.design import Design
from labkit.formula.syntax import read_expression
from labkit.formula.transforms import Array
from labkit.formula.variables import Variables


@np.errstate(all="ignore")
def secant_ends(design: Design, data: pd.DataFrame, name: str, spread: float) -> Array:
    """(2, n) values on each side of a column's own, between which every transform is straight.

    A row's step shrinks until a still shorter one gives the same slope. At the edge of a
    transform's domain, one end is the value itself.
    """
    values, sides = data[name].to_numpy(float), np.array([[-1], [1]])
    step, inside = np.full(len(values), 1e-5 * spread), np.ones((2, len(values)), bool)
    for label in [*design.formula.variables, *design.formula.offsets]:
        if name not in (expression := read_expression(label)).names:
            continue
        if expression.jumps:
            raise LabkitError(f"{label} jumps, so it has no slope. Make it a column first.")

        def at(moved: Array, label: str = label) -> Array:
            read = Variables(data.assign(**{name: moved}), design.memory)
            return read.compute(label).reshape(len(moved), -1)

        def slope(low: Array, high: Array) -> Array:
            return (at(high) - at(low)) / (high - low)[:, None]

        negligible = 1e-5 * design.values[label].std(axis=0) / spread
        for _ in range(20):
            defined = np.array([np.isfinite(at(end)).all(axis=1) for end in values + sides * step])
            moves = np.where(defined, sides * step, 0)
            wide, narrow = slope(*values + moves), slope(*values + moves / 4)
            if not (rough := ~(abs(wide - narrow) <= 1e-6 * abs(narrow) + negligible).all(1)).any():
                break
            step[rough] /= 16
        else:
            raise LabkitError(
                f"{label} has no finite slope where {name} is {values[rough][0]:g}, so {name} has "
                "no marginal effect. Compare predictions at two values with lk.margins."
            )
        inside &= defined
    return values + np.where(inside, sides * step, 0)

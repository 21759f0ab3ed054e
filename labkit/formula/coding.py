"""How one variable becomes columns: numbers as they are, factors through R's contrasts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms.contrasts import HelmertContrasts, PolyContrasts

from labkit.data.levels import BASELINES, level_name, used_levels
from labkit.errors import LabkitError, listing, require_choice
from labkit.formula.transforms import Array, has_text, is_logical, numbers

CONTRASTS = ("treatment", "sum", "poly", "helmert")
MAX_LEVELS = 2_000
MAX_ORDERED_LEVELS = 20  # polynomial contrasts of a higher degree are mostly rounding error


@dataclass(frozen=True)
class Coding:
    """A numeric variable of ``width`` columns, or a factor with these ``levels``."""

    label: str
    levels: tuple[Any, ...] | None = None
    contrast: str = "treatment"
    width: int = 1

    def suffixes(self, every_level: bool) -> list[str]:
        """What R appends to the label to name each column."""
        if self.levels is None:
            return [""] if self.width == 1 else [str(k + 1) for k in range(self.width)]
        if every_level or self.contrast == "treatment":
            return [level_name(level) for level in self.levels[0 if every_level else 1 :]]
        degrees = range(1, len(self.levels))
        if self.contrast == "poly":
            return [{1: ".L", 2: ".Q", 3: ".C"}.get(k, f"^{k}") for k in degrees]
        return [str(k) for k in degrees]

    def table(self, every_level: bool) -> Array:
        """(levels, columns): the row of values that stands for each level."""
        count = len(self.levels or ())
        if every_level or self.contrast == "treatment":
            return np.eye(count)[:, 0 if every_level else 1 :]
        if self.contrast == "sum":
            return np.vstack([np.eye(count - 1), -np.ones(count - 1)])
        contrasts = PolyContrasts() if self.contrast == "poly" else HelmertContrasts()
        return np.asarray(contrasts.get_coding_matrix(range(count)))

    def columns(self, value: Any, every_level: bool) -> Array:
        """(columns, n), with NaN where the value is missing."""
        if self.levels is not None:
            table = self.table(every_level).T
            return np.column_stack([table, np.full(len(table), np.nan)])[:, self.codes(value)]
        if has_text(value):
            raise LabkitError(
                f"{self.label} was numeric in the fit, but here it holds text or categories "
                f"({listing(value.categories, 4)}). Convert it with pd.to_numeric."
            )
        return numbers(value).reshape(len(value), self.width).T

    def codes(self, value: Any) -> Array:
        """Each value's position among the levels, or -1 if it is missing."""
        values = value if isinstance(value, pd.Categorical) else pd.Categorical(value)
        known = {level: code for code, level in enumerate(self.levels or ())}
        spelt = {level_name(level): code for level, code in known.items()}
        found = [known.get(level, spelt.get(level_name(level), -2)) for level in values.categories]
        codes = np.array([*found, -1])[values.codes]
        if (codes == -2).any():
            unseen = listing(map(level_name, pd.unique(values[codes == -2])))
            raise LabkitError(
                f"{self.label} has the level {unseen}, which the model never saw (it knows "
                f"{listing(spelt)}). Check the spelling, leave those rows out, or merge the level "
                "into another with lk.merge_levels before splitting and fitting."
            )
        return codes


def learn_coding(label: str, value: Any, contrast: str | None) -> Coding:
    """The coding of a variable, from its values in the rows that are fitted."""
    if not isinstance(value, pd.Categorical):
        return Coding(label, width=1 if value.ndim == 1 else value.shape[1])
    levels = used_levels(value)
    if is_logical(value) and len(levels) < 2:
        levels = [False, True]
    if len(levels) < 2:
        raise LabkitError(f"{label} has only the level {levels[0]} in the rows used. Remove it.")
    if len(levels) > MAX_LEVELS or len(levels) > max(20, 0.9 * len(value)):
        raise LabkitError(
            f"{label} has {len(levels):,} levels in {len(value):,} rows, like an ID. Remove it "
            f"(y ~ . - {label}), make it numeric, or group its levels with lk.lump_levels."
        )
    if not isinstance(contrast, str | None):
        raise LabkitError("Name a contrast, such as 'sum'. To test your own, use lk.wald_test.")
    contrast = (contrast or ("poly" if value.ordered else "treatment")).removeprefix("contr.")
    require_choice("contrast", contrast, CONTRASTS)
    if contrast == "poly" and len(levels) > MAX_ORDERED_LEVELS:
        raise LabkitError(
            f"{label} has {len(levels)} ordered levels, too many for polynomial contrasts. "
            f"Make it numeric, or pass contrasts={{{label!r}: 'treatment'}}."
        )
    BASELINES.get({})[label] = levels[:1] if contrast == "treatment" else levels
    return Coding(label, tuple(levels), contrast)

"""Showing results: plain text in a terminal, a table in a notebook, and progress bars."""

from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd


def number(value: Any, digits: int = 4, *, zeros: bool = False) -> str:
    """A number to a few significant digits. ``zeros`` keeps trailing zeros, as a paper does."""
    if not isinstance(value, float):
        return str(value)
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:.1f}"
    # "z" turns -0.0 into 0.0, and "#" keeps the zeros.
    return format(value, f"z{'#' if zeros else ''}.{digits}g").removesuffix(".")


def p_value(value: float) -> str:
    """A p-value as R prints it."""
    return "<2e-16" if value < 2e-16 else number(value, 3)


class Report:
    """Paragraphs and tables, shown in order. Empty paragraphs are left out."""

    def __init__(self, *blocks: str | pd.DataFrame) -> None:
        self.blocks = [block for block in blocks if len(block)]

    def __repr__(self) -> str:
        return "\n\n".join(
            block if isinstance(block, str) else block.to_string(float_format=number)
            for block in self.blocks
        )

    def _repr_html_(self) -> str:
        body = "\n".join(
            "<p>" + escape(block).replace("\n", "<br>") + "</p>"
            if isinstance(block, str)
            else block.to_html(float_format=number, border=0)
            for block in self.blocks
        )
        # These classes stop dollar signs in a user's names from being typeset as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


class Reported:
    """A result that shows itself through its ``summary()``."""

    def summary(self) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def progress(items: Iterable[Any] | None, label: str, total: float | None = None) -> Any:
    """A progress bar that appears only once the job has proved long."""
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, delay=2, leave=False)

"""Several models' coefficients in one table, for a notebook or a paper."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from labkit.display import Report, Reported, number
from labkit.errors import require_count
from labkit.inference.anova import why_incomparable
from labkit.inference.tables import glance, tidy
from labkit.metrics.comparison import named
from labkit.metrics.held_out import final_model
from labkit.models.fit import Fit

FIGURES = {"r_squared": "R²", "adj_r_squared": "Adjusted R²", "aic": "AIC", "bic": "BIC"}
STARS = {"***": 0.001, "**": 0.01, "*": 0.05}
LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {"²": "$^2$"}
)


@dataclass(frozen=True, repr=False, eq=False)
class CoefTable(Reported):
    """What ``coef_table`` returns."""

    estimates: pd.DataFrame
    table: pd.DataFrame
    note: str

    def summary(self) -> Report:
        return Report(self.table, self.note)

    def to_html(self) -> str:
        """The table and its note as HTML."""
        return self._repr_html_()

    def to_markdown(self) -> str:
        """The table and its note as GitHub-flavoured Markdown."""
        header, *rows = (f"| {' | '.join(map(_markdown, row))} |" for row in self._cells())
        rule = "|:--|" + "--:|" * self.table.shape[1]
        return "\n".join([header, rule, *rows, "", _markdown(self.note), ""])

    def to_latex(self) -> str:
        """The table and its note as a LaTeX ``tabular`` that needs no package."""
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in self._cells())
        rows.insert(len(self.estimates), r"\hline")
        begin = r"\begin{tabular}{l" + "r" * self.table.shape[1] + "}"
        body = [begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
        return "\n".join([*body, "", r"{\footnotesize " + _latex(self.note) + "}", ""])

    def _cells(self) -> list[list[str]]:
        rows = [("", *self.table.columns), *self.table.itertuples()]
        return [[" ".join(str(cell).split()) for cell in row] for row in rows]


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", escape(text, quote=False))


def _latex(text: str) -> str:
    guard = "{}" if text.startswith(("[", "*")) else ""  # or the last row's \\ would swallow it
    return guard + re.sub(r"(?<!\w)-(?=\d)", "$-$", text.translate(LATEX))


def coef_table(
    models: Mapping[str, Any], *, digits: int = 3, stars: bool = True, **options: Any
) -> CoefTable:
    """Set models' coefficients side by side, above each one's response, size and fit.

    ``models`` is a dict of names and fits. A cell holds the estimate to ``digits`` significant
    digits, its significance ``stars`` and its standard error; with ``conf_int=True`` or
    ``exponentiate=True`` it holds the interval instead. These two and other options, such as
    ``standardize`` and ``cluster``, go to ``tidy``.

    The result has ``estimates`` (numbers), ``table`` (text), and ``to_html()``, ``to_markdown()``
    and ``to_latex()``, which return text with every name escaped.

    >>> import labkit as lk
    >>> cars = lk.load("mtcars")
    >>> fits = {"small": lk.lm("mpg ~ wt", cars), "large": lk.lm("mpg ~ wt + hp", cars)}
    >>> lk.coef_table(fits).table.loc["wt"].tolist()
    ['-5.34*** (0.559)', '-3.88*** (0.633)']
    """
    require_count("digits", digits)
    fits = {str(name): final_model(model) for name, model in named(models).items()}
    # An odds ratio's standard error is on the log scale, and would mislead beside it.
    options.setdefault("conf_int", options.get("exponentiate", False))
    tables = {name: tidy(fit, **options) for name, fit in fits.items()}
    estimates = pd.concat({name: table["estimate"] for name, table in tables.items()}, axis=1)
    cells = {name: t.apply(_cell, axis=1, args=(digits, stars)) for name, t in tables.items()}
    footers = pd.DataFrame({name: _footer(fit) for name, fit in fits.items()}).dropna(how="all")
    text = pd.concat([pd.concat(cells, axis=1), footers]).fillna("").rename_axis(None)
    obstacle = why_incomparable(fits.values())
    notes = {
        "Estimates are standardised.": options.get("standardize"),
        "Estimates are exponentiated.": options.get("exponentiate"),
        f"{100 * options.get('level', 0.95):g}% intervals in brackets.": options["conf_int"],
        "Standard errors in brackets.": not options["conf_int"],
        "Errors are clustered.": options.get("cluster") is not None,
        "Errors are robust.": options.get("robust"),
        "* p < 0.05, ** p < 0.01, *** p < 0.001.": stars,
        f"Do not compare these AICs or BICs: {obstacle}.": obstacle,
    }
    note = " ".join(sentence for sentence, applies in notes.items() if applies)
    return CoefTable(estimates, text, note)


def _cell(row: Any, digits: int, stars: bool) -> str:
    if np.isnan(row.estimate):
        return "aliased"
    marks = next((mark for mark, level in STARS.items() if stars and row.p_value < level), "")
    spread = [row.conf_low, row.conf_high] if "conf_low" in row else [row.std_error]
    # An odds ratio of 1.0057 (1.0051, 1.0064) must not become 1.01 (1.01, 1.01).
    width = spread[1] - spread[0] if len(spread) == 2 else np.inf
    while digits < 10 and width < abs(row.estimate) * 10.0 ** (2 - digits):
        digits += 1
    estimate, *others = (number(value, digits, zeros=True) for value in [row.estimate, *spread])
    return f"{estimate}{marks} ({', '.join(others)})"


def _footer(fit: Fit) -> dict[str, str | None]:
    figures, event = glance(fit).dropna(), None if fit.event is None else str(fit.event)
    footer = {"Response": fit.problem.design.formula.response, "Event": event}
    footer["Rows"] = f"{fit.nobs:,}"
    for name, label in FIGURES.items():
        footer[label] = f"{figures[name]:.{3 if 'R' in label else 1}f}" if name in figures else None
    return footer

"""The course's data sets. ``data/catalog.toml`` says what each one holds."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from labkit.data.downloads import downloaded_frame, local_path
from labkit.errors import LabkitError, require_choice
from labkit.paths import DATA


@cache
def catalog() -> dict[str, Any]:
    """Each data set's entry, by name."""
    return tomllib.loads((DATA / "catalog.toml").read_text(encoding="utf-8"))


def load(name: str) -> pd.DataFrame:
    """One of the course's data sets, as a fresh data frame with its categoricals declared.

    ``datasets()`` lists the names. ``obesity`` and ``admissions`` are read from the folder that
    the environment variable ``LABKIT_DATA`` names, or without it are downloaded once.

    >>> import labkit as lk
    >>> lk.load("penguins")["species"].cat.categories.tolist()
    ['Adelie', 'Chinstrap', 'Gentoo']
    """
    _entry(name)
    return raw_frame(name).copy()


@cache
def raw_frame(name: str) -> pd.DataFrame:
    """The one frame that every ``load(name)`` copies. Never change it in place."""
    entry = _entry(name)
    columns = entry["columns"]
    if "url" in entry:
        frame = downloaded_frame(name, entry)
    else:
        frame = pd.read_csv(
            DATA / f"{name}.csv",
            index_col=entry.get("index"),
            dtype={column: "str" for column in columns if columns[column].get("text")},
            keep_default_na=False,
            na_values=["NA"],
        )
    for column, about in columns.items():
        if "levels" in about:
            frame[column] = pd.Categorical(frame[column], about["levels"], "ordered" in about)
    return frame


def is_available(name: str) -> bool:
    """Whether the data set's file is on this machine, so that loading it needs no network."""
    return "url" not in _entry(name) or local_path(name).is_file()


def datasets() -> pd.DataFrame:
    """The data sets that ``load`` knows: a row for each, with its size, origin and licence.

    ``download`` is true of those that are fetched on first use. ``licence`` is an SPDX expression.

    >>> import labkit as lk
    >>> lk.datasets().loc["mtcars", "title"]
    'Road tests of 1973-74 cars'
    """
    entries = pd.DataFrame(list(catalog().values()), index=pd.Index(catalog(), name="name"))
    entries = entries.assign(columns=entries["columns"].map(len), download=entries["url"].notna())
    return entries[["title", "rows", "columns", "download", "origin", "licence", "licence_url"]]


def codebook(name: str) -> pd.DataFrame:
    """The ``meaning``, ``unit`` and ``levels`` of each column of the data set called ``name``.

    >>> import labkit as lk
    >>> lk.codebook("wvs").loc["poverty", "levels"]
    'Too Little < About Right < Too Much'
    """
    columns = _entry(name)["columns"]
    rows = []
    for about in columns.values():
        levels = (" < " if "ordered" in about else ", ").join(map(str, about.get("levels", [])))
        rows.append([about["meaning"], about.get("unit", ""), levels])
    return pd.DataFrame(rows, pd.Index(columns, name="column"), ["meaning", "unit", "levels"])


def _entry(name: str) -> dict[str, Any]:
    if isinstance(name, Path) or (isinstance(name, str) and Path(name).suffix):
        raise LabkitError(f"For a file of your own, write lk.read_table({str(name)!r}).")
    require_choice("data set", name, catalog())
    return catalog()[name]

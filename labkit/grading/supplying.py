"""Giving a run the lab's data, or a variant of it, however the student's code asks for it."""

import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import labkit
from labkit.data import catalog
from labkit.paths import DATA

READERS: list[tuple[Any, Callable[..., Any]]] = [
    (labkit, labkit.read_table),
    (pd, pd.read_csv),
    (pd, pd.read_table),
    (pd, pd.read_excel),
    (np, np.loadtxt),
    (np, np.genfromtxt),
]


@dataclass(frozen=True)
class Data:
    """What a lab reads: frames for ``lk.load`` by name, and the lab's own files by path."""

    frames: dict[str, pd.DataFrame]
    files: dict[str, bytes]


def supply(data: Data, variables: dict[str, Any], code: str) -> None:
    """Write the lab's files here, and make ``code`` read ``data`` in place of any other copy."""
    for name, content in data.files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    frames, load = data.frames, catalog.raw_frame
    vars(catalog)["raw_frame"] = lambda name: frames[name] if name in frames else load(name)

    locate = partial(_locate, frames, [Path(name).absolute() for name in data.files])
    for module, read in READERS:
        setattr(module, read.__name__, partial(_read, read, locate))

    def open_file(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        return open(locate(file) if "r" in mode else file, mode, *arguments, **options)

    variables["open"] = open_file
    if "penguins" in frames and "load_dataset" in code:
        import seaborn

        seaborn.load_dataset = partial(_seaborn_dataset, seaborn.load_dataset)


def _read(
    read: Callable[..., Any], locate: Callable[[Any], Any], *arguments: Any, **options: Any
) -> Any:
    return read(*map(locate, arguments[:1]), *arguments[1:], **options)


def _locate(frames: dict[str, pd.DataFrame], files: list[Path], path: Any) -> Any:
    """The lab's data, for a path on the student's computer, a web address or labkit's own file."""
    if not isinstance(path, str | Path):
        return path
    if os.path.exists(path) and Path(path).resolve().parent != DATA.resolve():
        return path
    name = re.split(r"[/\\]", str(path))[-1]
    same = [file for file in files if file.name == name]
    if len(same) == 1:
        return same[0]
    stem, suffix = os.path.splitext(name)
    if suffix == ".csv" and stem in frames:
        copy = Path(tempfile.mkdtemp(), name)
        frames[stem].to_csv(copy, index=frames[stem].index.name is not None, na_rep="NA")
        return copy
    return path


def _seaborn_dataset(download: Callable[..., Any], name: str, **options: Any) -> Any:
    """seaborn has the same penguins, with no year and a capital letter for the sex."""
    if name != "penguins":
        return download(name, **options)
    birds = catalog.load(name).drop(columns="year").astype({"species": object, "island": object})
    return birds.assign(sex=birds["sex"].str.title())

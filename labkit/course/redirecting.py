"""Making code read other data than it names, however it asks for them."""

import builtins
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import labkit
from labkit.data import catalog

READERS = [
    (labkit, "read_table"),
    (pd, "read_csv"),
    (pd, "read_table"),
    (pd, "read_excel"),
    (np, "loadtxt"),
    (np, "genfromtxt"),
]
PATH_OPTIONS = ("path", "filepath_or_buffer", "io", "fname")


@contextmanager
def redirected(
    frames: Mapping[str, pd.DataFrame],
    find: Callable[[str], Path | None],
    variables: dict[str, Any],
    code: str,
) -> Iterator[None]:
    """Inside, ``lk.load`` gives ``frames``, and ``code`` reads what ``find`` gives for a path."""
    load = catalog.raw_frame

    def locate(path: Any) -> Any:
        return (find(str(path)) or path) if isinstance(path, str | Path) else path

    def read(reader: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        options |= {name: locate(options[name]) for name in PATH_OPTIONS if name in options}
        return reader(*map(locate, arguments[:1]), *arguments[1:], **options)

    def open_file(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        return builtins.open(locate(file) if "r" in mode else file, mode, *arguments, **options)

    variables["open"] = open_file
    with ExitStack() as stack:

        def replace(owner: Any, name: str, value: Any) -> None:
            stack.enter_context(patch.object(owner, name, value))

        replace(catalog, "raw_frame", lambda name: frames[name] if name in frames else load(name))
        for module, name in READERS:
            replace(module, name, partial(read, getattr(module, name)))
        if "penguins" in frames and "load_dataset" in code:
            import seaborn

            replace(seaborn, "load_dataset", partial(_seaborn_dataset, seaborn.load_dataset))
        yield


def file_name(path: str) -> str:
    """The file that a path or web address ends in, less the ``(1)`` of a second download."""
    return re.sub(r" ?\(\d+\)(?=\.\w+$)|\?.*", "", re.split(r"[/\\]", path)[-1])


def frame_file(frames: Mapping[str, pd.DataFrame], name: str, folder: Path) -> Path | None:
    """One of ``lk.load``'s data sets written into the folder, if ``name`` is its CSV file's."""
    stem, suffix = os.path.splitext(name)
    if suffix != ".csv" or stem not in frames:
        return None
    frames[stem].to_csv(folder / name, index=frames[stem].index.name is not None, na_rep="NA")
    return folder / name


def _seaborn_dataset(download: Callable[..., Any], name: str, **options: Any) -> Any:
    """seaborn has the same penguins, with no year and a capital letter for the sex."""
    if name != "penguins":
        return download(name, **options)
    birds = catalog.load(name).drop(columns="year").astype({"species": object, "island": object})
    return birds.assign(sex=birds["sex"].str.title())

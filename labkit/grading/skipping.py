"""Leaving out the lab's own cells that no answer depends on: most figures, and most of the time.

One full run of the solution shows which cells only display things or define new variables.
A submission's unchanged copy of such a cell is run only if other code mentions one of those
variables. Whatever a student wrote or edited is always run.
"""

import ast
import inspect
import io
import os
import pickle
import random
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from labkit.course.tracing import names_read, names_stored

# Code that uses one of these can reach a variable without naming it.
INDIRECT = re.compile(r"_+\d*|Out|globals|locals|vars|user_ns")
CHANGES = re.compile(r"inplace=|\bseed\(|set_option|set_config|\bpersonal\(")


def cells_to_run(
    sources: list[str],
    parse: Callable[[str], ast.Module],
    skippable: dict[str, list[str]],
    wanted: Iterable[str] = (),
) -> list[int]:
    """Positions of the cells that matter, or that define a ``wanted`` variable.

    ``skippable`` maps a cell's text to what it defines.
    """
    kept: set[int] = set()
    needed = set(wanted)
    more = {cell for cell, source in enumerate(sources) if source not in skippable}
    while more:
        kept |= more
        try:
            needed.update(*(names_read(parse(sources[cell])) for cell in more))
        except RecursionError:  # a very long sum, say
            needed.add("globals")
        if any(INDIRECT.fullmatch(name) for name in needed):
            return list(range(len(sources)))
        others = set(range(len(sources))) - kept
        more = {cell for cell in others if needed.intersection(skippable[sources[cell]])}
    return sorted(kept)


def _may_change_things(tree: ast.Module) -> bool:
    """Code that changed nothing after the solutions may still do so after a student's code."""
    owners = {
        re.split(r"\W", ast.unparse(node))[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)
    }
    return bool(owners - names_stored(tree) or CHANGES.search(ast.unparse(tree)))


class Snapshot:
    """The state of a running lab, to tell what one cell did to it."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.values = {name: value for name, value in variables.items() if name[0] != "_"}
        self.digests = {name: _digest(value) for name, value in self.values.items()}
        files = [
            (os.path.join(folder, name), os.lstat(os.path.join(folder, name)).st_mtime_ns)
            for folder, folders, names in os.walk(".")
            for name in folders + names
        ]
        shared = (np.random.get_state(), random.getstate(), files, sys.path, dict(os.environ))
        self.shared = _digest(shared)

    def defined_since(self, before: "Snapshot", tree: ast.Module) -> list[str] | None:
        """The variables that the cell defined, or None if it changed anything in place."""
        digests = {id(self.values[name]): digest for name, digest in self.digests.items()}
        for name, value in before.values.items():
            if (digests.get(id(value)) or _digest(value)) != before.digests[name]:
                return None
        if self.shared != before.shared or _may_change_things(tree):
            return None
        same = {name for name, value in self.values.items() if before.values.get(name) is value}
        return sorted(set(self.values) - same | names_stored(tree))


class _Contents(pickle.Pickler):
    """Pickles what an object holds, and not the caches that merely looking at it fills."""

    def persistent_id(self, value: Any) -> int | None:
        if isinstance(value, pd.DataFrame | pd.Series):
            frame = pd.DataFrame(value)
            cells = pd.util.hash_pandas_object(frame).to_numpy().tobytes()
            return hash((cells, repr([*frame.dtypes.items(), frame.index.names])))
        home = type(value).__module__
        is_figure = home.startswith(("matplotlib", "seaborn"))  # which holds no answer
        is_result = home.startswith("labkit") and is_dataclass(value)  # which is frozen
        is_code = callable(value) or inspect.ismodule(value)
        return id(value) if is_figure or is_result or is_code else None


def _digest(value: Any) -> int:
    buffer = io.BytesIO()
    try:
        _Contents(buffer).dump(value)
    except Exception:  # a generator or a connection, say, which is taken to have changed
        return hash(os.urandom(8))
    return hash(buffer.getvalue())

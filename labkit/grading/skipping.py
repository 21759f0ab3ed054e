"""Leaving out the lab's own cells that no answer depends on: most figures, and most of the time.

One full run of the solution shows which cells only display things or define new variables.
A submission's unchanged copy of such a cell is run only if other code mentions one of those
variables, and then only as far as that variable needs. Whatever a student wrote or edited is
always run.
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

from labkit.course.checks.drawings import axes_of
from labkit.course.tracing import names_read, names_stored

# Code that uses one of these can reach a variable without naming it.
INDIRECT = re.compile(r"_+\d*|Out|globals|locals|vars|user_ns")
CHANGES = re.compile(r"inplace=|\bseed\(|set_option|set_config|\bpersonal\(")


# By a cell's text: each variable that it defines, and how many of its statements that takes.
Skippable = dict[str, dict[str, int]]


def cells_to_run(
    sources: list[str],
    parse: Callable[[str], ast.Module],
    skippable: Skippable,
    wanted: Iterable[str] = (),
) -> dict[int, list[ast.stmt]]:
    """The statements that matter or that define a ``wanted`` variable, by their cell's position."""
    kept: dict[int, list[ast.stmt]] = {}
    needed = set(wanted)
    more = {cell: parse(text).body for cell, text in enumerate(sources) if text not in skippable}
    while more:
        kept |= more
        try:
            needed.update(*(names_read(ast.Module(body, [])) for body in more.values()))
        except RecursionError:  # a very long sum, say
            needed.add("globals")
        if any(INDIRECT.fullmatch(name) for name in needed):
            return {cell: parse(text).body for cell, text in enumerate(sources)}
        more = {}
        for cell, text in enumerate(sources):
            counts = [count for name, count in skippable.get(text, {}).items() if name in needed]
            if counts and max(counts) > len(kept.get(cell, [])):
                more[cell] = parse(text).body[: max(counts)]
    return dict(sorted(kept.items()))


class Settling:
    """Follows one cell as it runs, to find the statement after which each variable is complete."""

    def __init__(self, variables: dict[str, Any], tree: ast.Module) -> None:
        self.variables, self.body = variables, tree.body
        self.states: dict[str, tuple[int, int]] = {}
        self.counts: dict[str, int] = {}

    def note(self, position: int) -> None:
        """Call this after each statement."""
        stored = names_stored(self.body[position])
        for name in (stored | set(self.states)) & set(self.variables):
            value = self.variables[name]
            state = id(value), _digest(value)
            if name in stored or state != self.states[name] or axes_of(value):
                self.states[name], self.counts[name] = state, position + 1

    def of(self, names: list[str]) -> dict[str, int]:
        return {name: self.counts.get(name, len(self.body)) for name in names}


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
        is_figure = home.startswith(("matplotlib", "seaborn"))  # Settling takes it to change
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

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
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd

# Code that uses one of these can reach a variable without naming it.
INDIRECT = re.compile(r"_+\d*|Out|globals|locals|vars|user_ns")
RUNS_TEXT = re.compile(r"eval|exec|run_\w*magic|run_cell|system|getoutput")
CHANGES = re.compile(r"inplace=|\bseed\(|set_option|set_config")


def cells_to_run(
    sources: list[str], parse: Callable[[str], ast.Module], skippable: dict[str, list[str]]
) -> list[int]:
    """Positions of the cells that matter. ``skippable`` maps a cell's text to what it defines."""
    kept: set[int] = set()
    needed: set[str] = set()
    more = {cell for cell, source in enumerate(sources) if source not in skippable}
    while more:
        kept |= more
        try:
            needed.update(*(_names_read(parse(sources[cell])) for cell in more))
        except RecursionError:  # a very long sum, say
            needed.add("globals")
        if any(INDIRECT.fullmatch(name) for name in needed):
            return list(range(len(sources)))
        others = set(range(len(sources))) - kept
        more = {cell for cell in others if needed.intersection(skippable[sources[cell]])}
    return sorted(kept)


def _names_read(node: ast.AST | list[ast.stmt]) -> set[str]:
    """The names that code takes from outside itself. In doubt, a name is included."""
    match node:
        case list():
            read: set[str] = set()
            for statement in reversed(node):
                if isinstance(statement, ast.Assign):
                    read = read.difference(*map(_names_stored, statement.targets))
                read |= _names_read(statement)
            return read
        case ast.Module(body=body):  # a function reads its variables later, when it is called
            functions = [n for n in ast.walk(node) if isinstance(n, ast.FunctionDef | ast.Lambda)]
            return _names_read(body).union(*map(_names_read, functions))
        case ast.Name(id=name, ctx=ast.Load() | ast.Del()):
            return {name}
        case ast.AugAssign(target=ast.Name(id=name), value=value):
            return {name} | _names_read(value)
        case ast.Constant(value=str(text)) if "~" in text or "@" in text:  # a formula or a query
            return set(re.findall(r"[^\W_]\w*", text))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if RUNS_TEXT.match(name):
            return set(re.findall(r"[^\W_]\w*", ast.unparse(node).replace("\\n", " ")))
        case ast.For(target=target, iter=items, body=body, orelse=[]):
            return (
                _names_read(items) | _names_read(target) | _names_read(body) - _names_stored(target)
            )
        case ast.Lambda() | ast.FunctionDef(decorator_list=[]):
            return _names_read(node.args) | _names_read(node.body) - {a.arg for a in node.args.args}
    read = set().union(*map(_names_read, ast.iter_child_nodes(node)))
    if loops := getattr(node, "generators", None):  # a comprehension
        targets = [_names_stored(loop.target) for loop in loops]
        return read.difference(*targets) | _names_read(loops[0].iter)
    return read


def _names_stored(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return names


def _may_change_things(tree: ast.Module) -> bool:
    """Code that changed nothing after the solutions may still do so after a student's code."""
    owners = {
        re.split(r"\W", ast.unparse(node))[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)
    }
    return bool(owners - _names_stored(tree) or CHANGES.search(ast.unparse(tree)))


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
        return sorted(set(self.values) - same | _names_stored(tree))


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

"""Proving that a master works, and recognising an executed notebook that has been proved."""

import ast
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from labkit.course.handout import stored_keys, student_cells
from labkit.course.master import Lab
from labkit.course.notebooks import as_bytes, master_notebook
from labkit.errors import LabkitError

STAMP = "labkit_verified"


def verify(lab: Lab) -> NotebookNode:
    """The executed master, if its solutions, mistakes, blank copy and replay all behave."""
    # Imported here so that a build with nothing to run starts quickly.
    from labkit.grading.replay import verify_replay
    from labkit.publishing.running import run, run_unseen

    _require_independence(lab)
    _require_portable_paths(lab)
    # Each lk.exercise call checks its own solution and mistakes as it runs.
    executed = run(lab, master_notebook(lab), [cell.line for cell in lab.cells])
    keys = stored_keys(lab, executed)
    for exercise in lab.exercises:
        if not exercise.written and exercise.name not in keys:
            raise LabkitError(f"{lab.path}:{exercise.line}: Remove the ; that hides this output.")
    blank = student_cells(lab, keys)
    for cell, made in blank:
        if cell.exercise and made.cell_type == "code":
            made.source = made.source.replace("lk.check", "assert lk.check") + ".status == 'blank'"
    lines = [cell.line for cell, _ in blank]
    run_unseen(lab, [made for _, made in blank], lines, "With the exercises left blank: ")
    verify_replay(lab)
    executed.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    executed.metadata[STAMP] = {"cells": _cells_digest(executed), "run": _run_digest(lab, executed)}
    return executed


def current(lab: Lab, path: Path) -> NotebookNode | None:
    """The notebook at ``path``, if it is this very master as ``verify`` left it."""
    notebook = _read(path)
    if notebook is None or _cells_digest(notebook) != _cells_digest(master_notebook(lab)):
        return None
    return (
        notebook
        if notebook.metadata.get(STAMP, {}).get("run") == _run_digest(lab, notebook)
        else None
    )


def refresh(lab: Lab) -> NotebookNode:
    """Verify the master and write its paired notebook, unless that holds edits of its own."""
    paired = lab.paired
    if paired.exists():
        old = _read(paired)
        known = [
            _cells_digest(master_notebook(lab)),
            old and old.metadata.get(STAMP, {}).get("cells"),
        ]
        newer = paired.stat().st_mtime > lab.path.stat().st_mtime
        if newer and (old is None or _cells_digest(old) not in known):
            raise LabkitError(
                f"{paired} has edits that are not in the master. Keep them with "
                f"`jupytext --sync {paired}`, or delete that notebook."
            )
    executed = verify(lab)
    paired.write_bytes(as_bytes(executed))
    return executed


def blemishes(lab: Lab, executed: NotebookNode) -> Iterator[str]:
    """Stray warnings, and outputs that will differ from run to run."""
    for cell, ran in zip(lab.cells, executed.cells):
        place, outputs = f"{lab.path}:{cell.line}", ran.get("outputs", [])
        for output in outputs:
            text = output.get("text") or output.get("data", {}).get("text/plain", "")
            if output.get("name") == "stderr" and "warns" not in cell.tags:
                yield f"{place}: Remove this warning's cause, or tag the cell warns: {text.strip()}"
            elif re.search(r" at 0x[0-9a-fA-F]+>", text):
                yield f"{place}: The output holds a memory address. End the cell with plt.show()."
        if "raises-exception" in cell.tags and not any("ename" in output for output in outputs):
            yield f"{place}: This cell is tagged raises-exception, but raises nothing."


def _read(path: Path) -> NotebookNode | None:
    try:
        return nbformat.v4.reads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        return None


def _cells_digest(notebook: NotebookNode) -> str:
    cells = [(c.cell_type, c.source, c.metadata.get("tags", [])) for c in notebook.cells]
    return hashlib.sha256(ascii(cells).encode()).hexdigest()[:16]


def _run_digest(lab: Lab, notebook: NotebookNode) -> str:
    """Changes with the cells, the lab's files, or the keys, should someone run cells by hand."""
    counts = [cell.get("execution_count") for cell in notebook.cells]
    state = (_cells_digest(notebook), counts, stored_keys(lab, notebook), lab.files)
    digest = hashlib.sha256(ascii(state).encode())
    for content in lab.contents().values():
        digest.update(content)
    return digest.hexdigest()[:16]


def _require_portable_paths(lab: Lab) -> None:
    """Refuse a file's full path, which would work for the author and for nobody else."""
    for cell in lab.cells:
        for quoted in re.finditer(r"""["']([^"'\n]+)["']""", cell.source):
            path = os.path.expanduser(quoted[1])
            if cell.kind == "code" and os.path.isabs(path) and os.path.isfile(path):
                line = cell.line + cell.source.count("\n", 0, quoted.start())
                raise LabkitError(
                    f"{lab.path}:{line}: Students will not have {quoted[1]}. Put the file in or "
                    "below the master's folder, and give its path from there."
                )


def _require_independence(lab: Lab) -> None:
    """Refuse a given cell that sets an answer, or that reads what a solution set."""
    from_solutions: set[str] = set()
    for cell in lab.cells:
        if cell.kind != "code" or "raises-exception" in cell.tags:
            continue
        for statement in cell.tree().body:
            read, assigned = _variables(statement)
            if cell.public and read & from_solutions:
                raise LabkitError(
                    f"{lab.path}:{cell.line + statement.lineno - 1}: This uses "
                    f"`{min(read & from_solutions)}`, which a solution or a note set, so it would "
                    "differ for a student. Compute it in an untagged cell, or rename it."
                )
            from_solutions = from_solutions - assigned if cell.public else from_solutions | assigned
        exercise = cell.exercise
        if exercise and not exercise.written and exercise.name not in from_solutions:
            raise LabkitError(
                f"{lab.path}:{exercise.line}: `{exercise.name}` must be assigned in a cell "
                "tagged solution."
            )


def _variables(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """The global names that a statement surely reads, and those that it assigns."""
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in nodes:
        if isinstance(node, ast.comprehension):
            local |= {name.id for name in ast.walk(node.target) if isinstance(name, ast.Name)}
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)} - local
    if isinstance(statement, ast.FunctionDef):
        return read - stored, {statement.name}
    return read if isinstance(statement, ast.Assign) else read - stored, stored - local

"""Proving that a master works."""

import ast
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from nbformat import NotebookNode

from labkit.course.handout import store_keys, stored_keys, student_cells
from labkit.course.master import Cell, Lab
from labkit.errors import LabkitError
from labkit.grading.launcher import Launcher
from labkit.grading.proving import verify_replay
from labkit.grading.replay import lab_data
from labkit.grading.runner import Job
from labkit.publishing.pairing import stamp
from labkit.publishing.running import CELL_SECONDS, run


def verify(lab: Lab) -> NotebookNode:
    """The executed master, if its solutions, mistakes, blank copy and replay all behave."""
    _require_independence(lab)
    _require_portable_paths(lab)
    # The launcher is closed first, which ends the replay early if the kernel finds a fault.
    with ThreadPoolExecutor(1) as pool, Launcher(confined=False) as launcher:
        replay = pool.submit(verify_replay, lab, launcher)
        executed = run(lab)  # each lk.exercise call checks its own solution and mistakes
        keys = stored_keys(lab, executed)
        for exercise in lab.exercises:
            if not exercise.written and exercise.name not in keys:
                raise LabkitError(
                    f"{lab.path}:{exercise.line}: Remove the ; that hides this output."
                )
        store_keys(lab, executed, replay.result())
        _require_blank_copy_runs(lab, student_cells(lab, keys), launcher)
    stamp(lab, executed)
    return executed


def _require_blank_copy_runs(
    lab: Lab, cells: list[tuple[Cell, NotebookNode]], launcher: Launcher
) -> None:
    code = [(cell, made.source) for cell, made in cells if made.cell_type == "code"]
    given = [cell.source if cell.public else stub for cell, stub in code]
    blank = launcher.run(Job(given, lab_data(lab), skippable={}), CELL_SECONDS)
    for position, (line, message) in blank.errors.items():
        cell = code[position][0]
        if "raises-exception" not in cell.tags:
            where = f"{lab.path}:{cell.line + max(line - 1, 0)}"
            raise LabkitError(f"{where}: With the exercises left blank: {message}")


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

"""Making notebooks and their cells."""

import hashlib
from typing import Any

import nbformat
from nbformat import NotebookNode

from labkit.course.checking import FORMAT
from labkit.course.master import Lab

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def new_cell(kind: str, source: str, tags: tuple[str, ...] = ()) -> NotebookNode:
    cell: dict[str, Any] = {"cell_type": kind, "source": source}
    cell["metadata"] = {"tags": list(tags)} if tags else {}
    if kind == "code":
        cell |= {"outputs": [], "execution_count": None}
    return nbformat.from_dict(cell)


def new_notebook(cells: list[NotebookNode], metadata: dict[str, Any]) -> NotebookNode:
    """A notebook whose cell ids come from the cells' text, so that its diffs stay small."""
    seen: list[str] = []
    for cell in cells:
        digest = hashlib.sha256(cell.source.encode()).hexdigest()[:8]
        cell.id = f"{digest}-{seen.count(digest)}"
        seen.append(digest)
    metadata = metadata | {"kernelspec": KERNEL}
    return nbformat.from_dict(
        {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}
    )


def as_bytes(notebook: NotebookNode) -> bytes:
    return (nbformat.v4.writes(notebook) + "\n").encode()


def master_notebook(lab: Lab) -> NotebookNode:
    """The master as a notebook that has not been run."""
    return new_notebook([new_cell(c.kind, c.source, c.tags) for c in lab.cells], lab.metadata)


def derived_metadata(lab: Lab, role: str) -> dict[str, Any]:
    return {"labkit": {"format": FORMAT, "lab": lab.name, "role": role}}

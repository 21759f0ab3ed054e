"""The executed notebook beside a master: whether it is up to date, and replacing it safely."""

import hashlib
import itertools
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from labkit.course.files import attachment_names
from labkit.course.handout import stored_keys
from labkit.course.master import Lab, read_lab
from labkit.course.notebooks import as_bytes, master_notebook
from labkit.errors import LabkitError

STAMP = "labkit_verified"
Attachments = dict[str, dict[str, str]]  # a picture's name: {its media type: base64}


def stamp(lab: Lab, executed: NotebookNode) -> None:
    """Record in a notebook that it is this master, verified."""
    executed.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    executed.metadata[STAMP] = {"cells": _cells_digest(executed), "run": _run_digest(lab, executed)}


def current(lab: Lab, path: Path) -> NotebookNode | None:
    """The notebook at ``path``, if it is this very master as ``verify`` left it."""
    notebook = _read(path)
    if notebook is None or _cells_digest(notebook) != _cells_digest(master_notebook(lab)):
        return None
    is_verified = notebook.metadata.get(STAMP, {}).get("run") == _run_digest(lab, notebook)
    return notebook if is_verified else None


def pasted_pictures(lab: Lab) -> dict[int, Attachments]:
    """The pictures pasted into each cell, by the cell's line.

    A text file cannot hold them, so JupyterLab keeps them in the paired notebook alone.
    """
    notebook = _read(lab.paired) if any("attachment:" in c.source for c in lab.cells) else None
    if notebook is None:
        return {}
    # Names can repeat, as image.png does, so a picture is sought in its own cell first.
    ours, theirs = ([cell.source.strip() for cell in side.cells] for side in (lab, notebook))
    runs = SequenceMatcher(a=ours, b=theirs, autojunk=False).get_matching_blocks()
    twins = {run.a + step: run.b + step for run in runs for step in range(run.size)}
    changed = [cell for n, cell in enumerate(notebook.cells) if n not in twins.values()]
    found: dict[int, Attachments] = {}
    for position, cell in enumerate(lab.cells):
        for name in attachment_names(cell.source) if cell.kind == "markdown" else []:
            rivals = [notebook.cells[twins[position]]] if position in twins else changed
            if holders := [rival for rival in rivals if name in rival.get("attachments", {})]:
                best = max(
                    holders, key=lambda h: SequenceMatcher(a=cell.source, b=h.source).ratio()
                )
                found.setdefault(cell.line, {})[name] = best.attachments[name]
    return found


def refresh(
    lab: Lab, verify: Callable[[Lab], NotebookNode], say: Callable[[str], None]
) -> NotebookNode:
    """Verify the master and write its paired notebook, losing no edit on either side."""
    paired, old = lab.paired, _read(lab.paired)
    is_edited = paired.exists() and (old is None or _has_own_edits(lab, old))
    if is_edited and (old is None or _is_ahead(lab, old)):
        raise LabkitError(
            f"{paired} has edits that are not in the master. Keep them with "
            f'`jupytext --to py:percent "{paired}"`, or move that notebook away.'
        )
    executed = verify(lab)
    if read_lab(lab.path).cells != lab.cells or _work(_read(paired)) != _work(old):
        raise LabkitError(f"{lab.path} was edited while it ran. Verify it again.")
    pictures = pasted_pictures(lab)
    for cell, ran in zip(lab.cells, executed.cells):
        if pictures.get(cell.line):
            ran.attachments = pictures[cell.line]
    if old and (is_edited or _pictures(old) - _pictures(executed)):
        say(
            "The old notebook had edits or pictures that the master lacks. It is kept as "
            f"{_set_aside(paired, old)}"
        )
    paired.write_bytes(as_bytes(executed))
    lab.path.touch()  # JupyterLab refuses a pair whose notebook is the newer
    return executed


def _has_own_edits(lab: Lab, notebook: NotebookNode) -> bool:
    """Whether its cells are neither the master's nor those that were last verified."""
    known = [_cells_digest(master_notebook(lab)), notebook.metadata.get(STAMP, {}).get("cells")]
    if _cells_digest(notebook) in known:
        return False
    as_saved = jupytext.reads(jupytext.writes(notebook, "py:percent"), "py:percent")
    return _cells_digest(as_saved) not in known


def _is_ahead(lab: Lab, edited: NotebookNode) -> bool:
    """Whether the notebook was edited last, or alone."""
    unchanged = _cells_digest(master_notebook(lab)) == edited.metadata.get(STAMP, {}).get("cells")
    return unchanged or lab.paired.stat().st_mtime > lab.path.stat().st_mtime


def _set_aside(paired: Path, notebook: NotebookNode) -> Path:
    names = (paired.with_name(f"{paired.stem}.unsynced-{n}.ipynb") for n in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    notebook.metadata.pop("jupytext", None)  # or saving it would make a second master
    copy.write_bytes(as_bytes(notebook))
    return copy


def _pictures(notebook: NotebookNode) -> set[str]:
    return {str(data) for cell in notebook.cells for data in cell.get("attachments", {}).values()}


def _work(notebook: NotebookNode | None) -> Any:
    return notebook and [(cell.source, cell.get("attachments")) for cell in notebook.cells]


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
    for name in lab.held_out:
        with suppress(FileNotFoundError):  # which verify reports
            digest.update((lab.path.parent / name).read_bytes())
    return digest.hexdigest()[:16]

"""A run of ``labkit grade``: add what was handed in to the class, and grade all that needs it."""

import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from labkit.course.comparing import summary
from labkit.course.master import Lab
from labkit.display import progress
from labkit.errors import LabkitError, listing
from labkit.grading.changes import Change, changes
from labkit.grading.findings import Findings, examine
from labkit.grading.gradebooks import read_gradebook
from labkit.grading.intake import find_uploads
from labkit.grading.launcher import MEGABYTES, Launcher
from labkit.grading.marking import Marks, mark
from labkit.grading.outputs import write_outputs
from labkit.grading.questions import Paper
from labkit.grading.recording import record
from labkit.grading.replay import Scheme, make_scheme
from labkit.grading.results import digest
from labkit.grading.roster import read_roster
from labkit.grading.store.database import Store, to_json
from labkit.grading.store.opening import open_to_grade
from labkit.grading.store.uploads import add_uploads, stored_files
from labkit.grading.students import Student, read_class
from labkit.grading.written import import_sheet


@dataclass(frozen=True)
class Options:
    """The options of ``labkit grade``."""

    timeout: float = 30
    memory: int = MEGABYTES
    jobs: int | None = None
    unconfined: bool = False
    again: bool = False
    gradebook: Path | None = None
    column: str | None = None
    roster: Path | None = None
    replace_marks: bool = False


def grade_class(
    lab: Lab, source: Path, out: Path, options: Options
) -> tuple[list[Student], list[Change], list[str]]:
    """Add ``source`` to the class in ``out``. Returns the class, its changed scores and notices."""
    if not lab.exercises:
        raise LabkitError(f"{lab.path} has no exercises, so there is nothing to grade.")
    paper = Paper.from_lab(lab)
    with ExitStack() as stack:
        # All that can be refused is looked at before the long part.
        uploads, strays = find_uploads(source, lab, out, stack)
        gradebook = options.gradebook and read_gradebook(options.gradebook, paper, options.column)
        roster = options.roster and read_roster(options.roster)
        store = stack.enter_context(open_to_grade(out, paper))
        before = read_class(store)
        notices = import_sheet(store)
        add_uploads(store, uploads)
        findings, remarks = _run(store, lab, source, options)

        with store.transaction():
            if gradebook:
                store.set("gradebook", gradebook)
            if gradebook or options.replace_marks:
                store.set("replace marks", options.replace_marks)
            if roster:
                store.set("roster", roster)
            lab_digest = _lab_digest(lab)
            has_lab_changed = store.setting("lab", lab_digest) != lab_digest
            store.set("lab", lab_digest)
            notices += record(store, lab, paper, findings) + remarks
            changed = changes(before, read_class(store), has_lab_changed)
            for change in changed:
                what = f"{change.before} to {change.after}. {change.why}"
                store.log("labkit grade", change.key, "", what)
            if strays:
                notices.append(f"Stray files, not graded: {listing(strays, 50)}.")
            store.set("changes", changed)
            store.set("notices", notices)
        students, notices = write_outputs(store)
    return students, changed, notices


def _run(
    store: Store, lab: Lab, source: Path, options: Options
) -> tuple[dict[int, Findings], list[str]]:
    """The findings on every stored submission. Code that was run on the same terms is not rerun."""
    with ExitStack() as stack:
        pool = ThreadPoolExecutor(options.jobs or _cores())
        stack.callback(pool.shutdown, cancel_futures=True)
        lists = filter(None, [options.gradebook, options.roster])
        secrets = [lab.path.parent, source, store.out, *lists]
        launcher = stack.enter_context(
            Launcher(confined=not options.unconfined, secrets=secrets, megabytes=options.memory)
        )
        scheme = make_scheme(lab, launcher, store.setting("seed"), each=pool.map)
        keys = [scheme.keys, *(variant.keys for variant in scheme.variants)]
        limits = (options.timeout, options.memory)
        terms = digest(keys, _lab_digest(lab), version("labkit-course"), limits)[:16]
        if options.again:
            store.query("DELETE FROM runs")

        def mark_once(cells: dict[int, str]) -> Marks:
            key = terms + digest(cells)[:32]
            if saved := store.value("SELECT marks FROM runs WHERE key = ?", key):
                return Marks.from_dict(json.loads(saved))
            marks = mark(cells, scheme, launcher, options.timeout)
            if not marks.provisional:
                store.query("REPLACE INTO runs VALUES (?, ?)", key, to_json(marks))
            return marks

        tasks = {
            submission: pool.submit(examine, stored_files(store, submission), lab, mark_once)
            for (submission,) in store.query("SELECT DISTINCT submission FROM files")
        }
        for task in progress(as_completed(tasks.values()), "Grading", len(tasks)):
            task.result()
    store.query("DELETE FROM runs WHERE key NOT LIKE ?", f"{terms}%")
    store.set("expected", _expected(lab, scheme))
    notices = []
    if scheme.unchanged:
        names = listing(scheme.unchanged)
        notices.append(f"No variant of the data changed {names}, so typing it in is not caught.")
    return {submission: task.result() for submission, task in tasks.items()}, notices


def _expected(lab: Lab, scheme: Scheme) -> dict[str, str]:
    """The solution's values, for markers. With personal data, each student's are different."""
    if scheme.student_id is not None:
        return {}
    keys = {e.name: scheme.keys[e.name] for e in lab.exercises if not e.by_hand and not e.holdout}
    return {name: summary(key.expected, key.choices) for name, key in keys.items()}


def _lab_digest(lab: Lab) -> str:
    """Of all that can change an automatic mark. The lab's prose cannot."""
    code = [(cell.source, cell.tags) for cell in lab.cells if cell.kind == "code"]
    names = (*lab.files, *lab.held_out)
    files = [hashlib.sha256((lab.path.parent / name).read_bytes()).digest() for name in names]
    return digest(code, files)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1

"""Grading a whole class."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from labkit.course.master import Lab
from labkit.display import progress
from labkit.errors import LabkitError, listing
from labkit.grading import written
from labkit.grading.gradebooks import read_gradebook
from labkit.grading.intake import Submission, find_submissions, lookalikes
from labkit.grading.launcher import MEGABYTES, Launcher
from labkit.grading.marking import Marks, mark
from labkit.grading.pages import write_grades, write_pages
from labkit.grading.prose import written_answers
from labkit.grading.replay import make_scheme
from labkit.grading.results import Result, Store, digest
from labkit.grading.submissions import choose_notebook, code_cells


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


def grade_class(
    lab: Lab, source: Path, out: Path, options: Options
) -> tuple[list[Result], list[str]]:
    """Grade the submissions in ``source`` and write to ``out``. Also returns notices."""
    if not lab.exercises:
        raise LabkitError(f"{lab.path} has no exercises, so there is nothing to grade.")
    with ExitStack() as stack:
        # All that can be refused is looked at before the long part.
        submissions, strays = find_submissions(source, lab.name, out, stack)
        gradebook = options.gradebook and read_gradebook(options.gradebook, lab, options.column)
        store = Store(out, lab)
        written.read_marks(out, lab)

        pool = ThreadPoolExecutor(options.jobs or _cores())
        stack.callback(pool.shutdown, cancel_futures=True)
        launcher = Launcher(
            confined=not options.unconfined,
            secrets=[lab.path.parent, source, out, *filter(None, [options.gradebook])],
            megabytes=options.memory,
        )
        stack.enter_context(launcher)
        scheme = make_scheme(lab, launcher, store.seed)
        keys = [scheme.keys, *(variant.keys for variant in scheme.variants)]
        terms = digest(keys, lab.cells, version("labkit-course"), options.timeout, options.memory)

        def mark_once(student: str, cells: dict[int, str]) -> Marks:
            key = digest(terms, student, cells)[:32]
            marks = None if options.again else store.load(key)
            if marks is None:
                marks = mark(cells, scheme, launcher, options.timeout)
                store.save(key, marks)
            return marks

        tasks = [pool.submit(grade_one, s, lab, partial(mark_once, s.student)) for s in submissions]
        for task in progress(as_completed(tasks), "Grading", len(tasks)):
            task.result()
        results = [task.result() for task in tasks]

    written.merge_marks(out, lab, results)
    notices = [f"These may be one person: {listing(group)}." for group in lookalikes(submissions)]
    if strays:
        notices.append(f"Stray files, not graded: {listing(strays, 50)}.")
    if scheme.unchanged:
        names = listing(scheme.unchanged)
        notices.append(f"No variant of the data changed {names}, so typing it in is not caught.")
    if waiting := sum(result.status(lab) == "awaiting marks" for result in results):
        notices.append(
            f"{waiting} of the scores are incomplete. Enter marks for the written answers in "
            f"{written.SHEET}, then run the same command again."
        )
    write_grades(out, lab, results)
    if gradebook:
        notices.append(gradebook.fill(results, lab, out / "gradebook-filled.csv"))
    write_pages(out, lab, results, notices)
    return results, notices


def grade_one(
    submission: Submission, lab: Lab, mark_cells: Callable[[dict[int, str]], Marks]
) -> Result:
    """One student's result. A file that cannot be graded gives a reason, and not an error."""
    names = listing(file.name for file in submission.files)
    result = Result(submission.student, submission.lms_id, names)
    try:
        file, notebook, notes = choose_notebook(submission, lab)
    except LabkitError as error:
        result.reason = str(error)
        return result
    marks = mark_cells(code_cells(notebook, lab))
    result.file, result.marks, result.notes = file.name, marks, notes + marks.notes
    for name, text in written_answers(lab, notebook).items():
        cut = len(text) > written.MOST_CHARACTERS
        result.written[name] = text[: written.MOST_CHARACTERS] + " [cut short]" * cut
    return result


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1

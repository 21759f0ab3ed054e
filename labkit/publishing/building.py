"""``labkit build``: from masters to student notebooks, walkthroughs, slides and a site."""

import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nbformat import NotebookNode

from labkit.course.master import Lab
from labkit.course.notebooks import as_bytes
from labkit.course.term import read_course
from labkit.course.writing import OutputFolder, zipped
from labkit.data.catalog import is_available, load
from labkit.data.downloads import DataUnavailableError
from labkit.errors import LabkitError
from labkit.publishing.copies import reading_copy, student_files, walkthrough
from labkit.publishing.pairing import current
from labkit.publishing.rendering import cell_html, page
from labkit.publishing.slides import deck, reveal_files
from labkit.publishing.verifying import verify

Built = list[tuple[Lab, NotebookNode]]


def build(
    course: Path,
    out: Path,
    *,
    solutions: bool = False,
    force: bool = False,
    title: str = "Labs",
    say: Callable[[str], None] = print,
) -> None:
    """Build every master in ``course`` into ``out``. If any is at fault, no output changes."""
    labs = [lab for lab in read_course(course).labs if _has_data(lab, say)]
    cache = out / ".labkit" / "executed"
    cache.mkdir(parents=True, exist_ok=True)

    def executed(lab: Lab) -> NotebookNode:
        cached = cache / f"{lab.name}.ipynb"
        found = None if force else current(lab, cached) or current(lab, lab.paired)
        if found is None:
            say(f"Running {lab.name}")
            found = verify(lab)
            cached.write_bytes(as_bytes(found))
        return found

    built, faults = [], []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:  # each thread waits on a kernel
        for lab, job in [(lab, pool.submit(executed, lab)) for lab in labs]:
            try:
                built.append((lab, job.result()))
            except LabkitError as fault:
                faults.append(str(fault))
            except KeyboardInterrupt:
                pool.shutdown(cancel_futures=True)
                raise
    if faults:
        raise LabkitError("\n".join(faults))

    students: dict[str, bytes] = {}
    walkthroughs: dict[str, bytes] = {}
    slides = reveal_files()
    for lab, notebook in built:
        students |= student_files(lab, notebook)
        contents = lab.contents()
        walkthroughs |= contents | {f"{lab.name}.ipynb": as_bytes(walkthrough(lab, notebook))}
        slides |= {n: c for n, c in contents.items() if re.search(r"(?i)\.(png|jpe?g|svg|gif)$", n)}
        slides[f"{lab.name}.html"] = deck(lab, notebook)
    site = _site(built, title, solutions) | _inside("labs", students)
    if solutions:
        site |= _inside("solutions", walkthroughs) | _inside("slides", slides)
    folders = {"student": students, "walkthrough": walkthroughs, "slides": slides, "site": site}
    files = {f"{folder}/{name}": c for folder in folders for name, c in folders[folder].items()}
    OutputFolder(out, "build").replace(files)
    say(f"Labs built: {len(built)}. The site is {out / 'site' / 'index.html'}")


def _has_data(lab: Lab, say: Callable[[str], None]) -> bool:
    try:
        for name in lab.downloads:
            if not is_available(name):
                load(name)
    except DataUnavailableError as error:
        say(f"Skipped {lab.name}. {error}")
        return False
    return True


def _inside(folder: str, files: dict[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _site(built: Built, title: str, solutions: bool) -> dict[str, bytes]:
    """The site's pages, and a zip of each lab that has files of its own."""
    labs = {lab.name: lab for lab, _ in built}
    site = {"index.html": page("index.html", title=title, labs=labs, solutions=solutions)}
    for lab, notebook in built:
        versions = {"labs": reading_copy(lab, notebook)}
        if solutions:
            versions["solutions"] = walkthrough(lab, notebook).cells
        for folder, cells in versions.items():
            html = "\n".join(map(cell_html, cells))
            has_zip = lab.files and folder == "labs"
            site[f"{folder}/{lab.name}.html"] = page(
                "lab.html", title=title, lab=lab, html=html, zipped=has_zip
            )
        if lab.files:
            site[f"labs/{lab.name}.zip"] = zipped(student_files(lab, notebook))
    return site

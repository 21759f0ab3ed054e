"""``labkit build``: from masters to student notebooks, walkthroughs, slides and a site."""

import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from pathlib import Path

from nbformat import NotebookNode

from labkit.course.master import Lab
from labkit.course.notebooks import as_bytes
from labkit.course.term import Course, Entry, read_course
from labkit.course.writing import OutputFolder
from labkit.data.catalog import is_available, load
from labkit.data.downloads import DataUnavailableError
from labkit.errors import LabkitError
from labkit.publishing.copies import Files
from labkit.publishing.editions import Edition, edition_files, inside, merged, within
from labkit.publishing.links import broken_in, broken_links
from labkit.publishing.pairing import current
from labkit.publishing.site import SYLLABUS, read_syllabus, site_files, syllabus_files
from labkit.publishing.slides import reveal_files
from labkit.publishing.verifying import verify

Say = Callable[[str], None]
Built = list[tuple[Entry, NotebookNode]]


def build(
    folder: Path,
    out: Path,
    *,
    solutions: bool = False,
    force: bool = False,
    title: str | None = None,
    today: date | None = None,
    say: Say = print,
) -> None:
    """Build a course into ``out``. If a released lab is at fault, no output changes."""
    course = read_course(folder, today)
    available = [entry for entry in course.entries if _has_data(entry.lab, say)]
    course = replace(course, entries=available, title=title or course.title)
    cache = out / ".labkit"
    built = _execute(course, cache / "executed", force, say)
    editions = [
        Edition(course, entry, executed, course.shows_solutions(entry, by_default=solutions))
        for entry, executed in built
    ]
    released = [edition for edition in editions if edition.is_released]
    files = merged(edition_files(edition, cache / "editions") for edition in editions)
    files |= inside("slides", reveal_files())
    if force:
        shutil.rmtree(cache / "sphinx", ignore_errors=True)
    shared = site_files(course, released, within("pages", files), cache / "sphinx")
    site = merged([shared, within("site", files)])
    _require_held_out_unpublished(course, site)
    # The site has its own record, and goes first, so that nothing can hold up a withdrawal.
    output = OutputFolder(out, "build")
    output.part("site").replace(site, only_ours_in=["labs", "solutions", "slides"])
    output.replace(
        {name: files[name] for name in files if not name.startswith(("site/", "pages/"))}
    )
    _report(course, released, say)
    say(f"Labs built: {len(built)}. The site is {out / 'site' / 'index.html'}")


def _execute(course: Course, cache: Path, force: bool, say: Say) -> Built:
    """Each lab's executed master. A faulty lab that is not yet released is left out."""
    faults = list(broken_in(read_syllabus(course), course.folder / SYLLABUS, 1, course.targets))

    def executed(lab: Lab) -> NotebookNode:
        if broken := list(broken_links(lab, course.targets)):
            raise LabkitError("\n".join(broken))
        cached = cache / f"{lab.name}.ipynb"
        found = None if force else current(lab, lab.paired) or current(lab, cached)
        if found is None:
            say(f"Running {lab.name}")
            found = verify(lab)
            cache.mkdir(parents=True, exist_ok=True)
            cached.write_bytes(as_bytes(found))
        return found

    built = []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:  # each thread waits on a kernel
        for entry, job in [(entry, pool.submit(executed, entry.lab)) for entry in course.entries]:
            try:
                built.append((entry, job.result()))
            except LabkitError as fault:
                if course.is_released(entry):
                    faults.append(str(fault))
                else:
                    say(f"Skipped {entry.lab.name}. Mend it before {entry.release}: {fault}")
            except KeyboardInterrupt:
                pool.shutdown(cancel_futures=True)
                raise
    if faults:
        raise LabkitError("\n".join(faults))
    return built


def _require_held_out_unpublished(course: Course, site: Files) -> None:
    """Go by content, since a lab in another folder may reach the file by another name."""
    for path in (lab.path.parent / name for lab in course.labs for name in lab.held_out):
        secret = path.read_bytes() if path.is_file() else None
        for name, content in site.items():
            if content == secret:
                raise LabkitError(f"{path} is held out, but would be published as {name}.")


def _has_data(lab: Lab, say: Say) -> bool:
    try:
        for name in lab.downloads:
            if not is_available(name):
                load(name)
    except DataUnavailableError as error:
        say(f"Skipped {lab.name}. {error}")
        return False
    return True


def _report(course: Course, released: list[Edition], say: Say) -> None:
    """Say what students now get, beyond the notebooks, and what they do not."""
    for edition in released:
        if files := edition.entry.lab.files:
            say(f"Files published with {edition.name}: {', '.join(files)}")
    if linked := syllabus_files(course):
        say(f"Files published with {SYLLABUS}: {', '.join(linked)}")
    if solved := [edition.name for edition in released if edition.has_solutions]:
        say(f"Solutions published: {', '.join(solved)}")
    for entry in course.entries:
        if not course.is_released(entry):
            say(f"Not published until {entry.release}: {entry.lab.name}")

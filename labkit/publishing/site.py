"""The part of the site that no one lab makes: its first pages, its contents and its theme."""

from pathlib import Path

from labkit.course.files import linked_files
from labkit.course.term import Course
from labkit.course.wheel import wheel, wheel_name
from labkit.errors import LabkitError
from labkit.publishing import pages
from labkit.publishing.copies import Files
from labkit.publishing.editions import Edition, inside, merged
from labkit.publishing.rendering import TEMPLATES, fill
from labkit.publishing.slides import reveal_files
from labkit.publishing.sphinx_html import html_files

SYLLABUS = "index.md"
API = TEMPLATES / "api.rst"


def site_files(course: Course, released: list[Edition], lab_pages: Files, cache: Path) -> Files:
    """Every page as HTML, and what the pages need besides the labs' own files."""
    syllabus = read_syllabus(course)
    solved = [edition for edition in released if edition.has_solutions]
    home = "Syllabus and schedule" if syllabus else "Schedule"
    contents = pages.contents(
        {
            "": {"self": home, "getting-started": "Getting started"},
            "Labs": {f"labs/{edition.name}": edition.entry.title for edition in released},
            "Solutions": {f"solutions/{edition.name}": edition.entry.title for edition in solved},
            "Reference": {"api": "labkit's functions"},
        }
    )
    schedule = fill("schedule.html", course=course, editions={e.name: e for e in released})
    first_download = released[0].download if released else ""
    sources = lab_pages | {
        "index.md": pages.home_page(course, syllabus, schedule, contents),
        "getting-started.md": pages.getting_started(course, first_download),
        "api.rst": API.read_bytes(),
    }
    return merged(
        [
            html_files(course, sources, contents, cache),
            {wheel_name(): wheel()},
            syllabus_files(course),
            inside("slides", reveal_files() if solved else {}),
        ]
    )


def read_syllabus(course: Course) -> str:
    path = course.folder / SYLLABUS
    try:
        return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeDecodeError:
        raise LabkitError(f"{path} is not in UTF-8. Save it again as UTF-8.") from None


def syllabus_files(course: Course) -> Files:
    return linked_files(course.folder, [read_syllabus(course)])

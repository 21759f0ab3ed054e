"""A course: its labs in order, with their numbers and dates. ``docs/terms.md`` has the format."""

import re
import tomllib
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from labkit.course.files import COURSE_FILE, is_master, masters
from labkit.course.master import Lab, located, read_lab
from labkit.course.references import NUMBER, Target, linked_notebooks, resolve
from labkit.errors import LabkitError, unknown
from labkit.paths import NOTEBOOKS

TEXTS = ["title", "author", "url"]
DATES = ["release", "due", "solutions"]  # in the order in which they must fall


@dataclass(frozen=True)
class Entry:
    """A lab's place in a course."""

    lab: Lab
    title: str  # with the course's number
    release: date | None = None
    due: date | None = None
    solutions: date | None = None


@dataclass(frozen=True)
class Course:
    """A course, as it stands on one day."""

    folder: Path
    entries: list[Entry]
    title: str = "Labs"
    author: str = ""
    url: str = ""
    today: date = field(default_factory=date.today)

    @property
    def labs(self) -> list[Lab]:
        return [entry.lab for entry in self.entries]

    def is_released(self, entry: Entry) -> bool:
        return entry.release is None or entry.release <= self.today

    def shows_solutions(self, entry: Entry, by_default: bool) -> bool:
        is_time = by_default if entry.solutions is None else entry.solutions <= self.today
        return is_time and self.is_released(entry)

    @cached_property
    def targets(self) -> dict[str, Target]:
        """Every lab that prose may refer to, by name: the course's, and those left out."""
        nearby = known_labs(self.labs, self.folder)
        targets = {name: Target(_title(path), is_in_course=False) for name, path in nearby.items()}
        for entry in self.entries:
            targets[entry.lab.name] = Target(entry.title, is_released=self.is_released(entry))
        return targets

    def retell(self, lab: Lab, markdown: str) -> str:
        """A lab's prose, with its title and its references as they are in this course."""
        heading = rf"(?m)^# +{re.escape(lab.title)} *$"
        titled = re.sub(heading, lambda _: f"# {self.targets[lab.name].title}", markdown)
        return resolve(titled, self.targets)


def read_course(folder: Path, today: date | None = None) -> Course:
    """The course that the folder's ``course.toml`` plans, or else its masters in order of name."""
    path = folder / COURSE_FILE
    try:
        plan = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        _require_plan(plan)
        listed = [
            _listed(folder, number, row) for number, row in enumerate(plan.get("labs", []), 1)
        ]
        _require_distinct([master for master, _ in listed])
    except ValueError as error:  # from the decoder, from TOML, or ours
        raise LabkitError(f"{path}: {error}") from None
    entries, numbers = [], count(1)
    for master, dates in listed:
        lab = read_lab(master)
        label, colon, topic = lab.title.partition(":")
        title = f"Lab {next(numbers)}{colon}{topic}" if NUMBER.fullmatch(label) else lab.title
        entries.append(Entry(lab, title, **dates))
    if not listed:
        entries = [Entry(lab, lab.title) for lab in map(read_lab, masters(folder))]
    if not entries and folder == NOTEBOOKS:
        raise LabkitError(
            "This labkit came from a course's site, and has no labs of its own. Download the labs "
            "from that site, and open them with: jupyter lab"
        )
    if not entries:
        raise LabkitError(f"{folder} holds no masters. Make one with: labkit new {folder / 'lab'}")
    texts = {key: plan[key] for key in TEXTS if key in plan}
    course = Course(folder, entries, today=today or date.today(), **texts)
    for lab in course.labs:
        for name in lab.settings["prerequisites"]:
            if name not in course.targets:
                with located(lab.path, 1):
                    raise unknown("prerequisite", name, course.targets)
    return course


def known_labs(labs: list[Lab], *folders: Path) -> dict[str, Path]:
    """The masters that these labs can refer to: bundled, nearby, or reached by a link."""
    searched = dict.fromkeys([NOTEBOOKS, *folders, *(lab.path.parent for lab in labs)])
    linked = [
        (lab.path.parent / path).with_suffix(".py")
        for lab in labs
        for markdown in lab.prose
        for path in linked_notebooks(markdown)
    ]
    found = [path for folder in searched for path in masters(folder)]
    return {path.stem: path for path in [*filter(is_master, linked), *found]}


def _require_plan(plan: dict[str, Any]) -> None:
    for key, value in plan.items():
        if key not in [*TEXTS, "labs"]:
            raise unknown("key", key, [*TEXTS, "labs"])
        if key in TEXTS and not isinstance(value, str):
            raise LabkitError(f"{key} must be text in quotes, not {value}.")
    if plan.get("url") and not re.fullmatch(r"https?://[\w.:/~%+@=,-]+", plan["url"]):
        raise LabkitError(
            'url must be the address of a folder, like "https://example.edu/stat301".'
        )
    rows = plan.get("labs", [])
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise LabkitError("labs must be a series of tables, each under its own [[labs]] line.")


def _listed(folder: Path, number: int, row: dict[str, Any]) -> tuple[Path, dict[str, date]]:
    """The master and the dates of one ``[[labs]]`` table."""
    try:
        for key in row:
            if key not in ["source", *DATES]:
                raise unknown("key", key, ["source", *DATES])
        dates = {key: _date(key, row[key]) for key in DATES if key in row}
        for earlier, later in pairwise(dates):
            if dates[later] < dates[earlier]:
                raise LabkitError(
                    f"{later} ({dates[later]}) is before {earlier} ({dates[earlier]})."
                )
        return _master(folder, row.get("source")), dates
    except LabkitError as error:
        raise LabkitError(f"[[labs]] number {number}: {error}") from None


def _date(key: str, value: Any) -> date:
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise LabkitError(f"{key} must be a date like 2027-02-01, not {value}.") from None


def _master(folder: Path, source: Any) -> Path:
    """The folder's own master if it has one of this name, and otherwise the bundled one."""
    if not isinstance(source, str):
        raise LabkitError("source must be a bundled lab's name or a master's path, in quotes.")
    name = source.removesuffix(".ipynb").removesuffix(".py")
    if (folder / f"{name}.py").is_file():
        return folder / f"{name}.py"
    bundled = {path.stem: path for path in masters()}
    if source not in bundled:
        raise unknown("source", source, [*(path.name for path in masters(folder)), *bundled])
    return bundled[source]


def _require_distinct(paths: list[Path]) -> None:
    names = [path.stem.casefold() for path in paths]
    for number, name in enumerate(names, 1):
        if name in names[: number - 1]:
            raise LabkitError(
                f"[[labs]] number {number}: an earlier source is also called {name!r}. Each lab "
                "needs a file name of its own."
            )


def _title(master: Path) -> str:
    """The title of a lab that is not in the course. It may be a draft, so it is not parsed."""
    found = re.search(r"(?m)^# # +(.*\S)", master.read_text("utf-8", "replace"))
    return found[1] if found else master.stem

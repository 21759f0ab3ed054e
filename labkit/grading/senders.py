"""Who sent a file, by the name that a learning management system or a student gave it."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

import pandas as pd

WORK = (".ipynb", ".py", ".zip")
MOODLE = re.compile(r"(?:^|/)(?P<name>[^/]+)_(?P<id>\d+)(?P<kind>_assignsubmission_[a-z]*_?)")
BRIGHTSPACE = re.compile(
    r"(?:^|/)(?P<folder>(?P<id>\d+)-\d+ - (?P<name>[^/]+?) - (?P<date>[^/]*?\d{4}[^/]*?))(/| - )"
)
BLACKBOARD = re.compile(r"(?P<id>[^/]+?)_attempt_(?P<date>\d{4}(-\d\d){5})[^/]*$")
ANONYMOUS = re.compile(r"(?:LATE_)?(?P<id>anon_[A-Za-z0-9]+)_(?P<upload>[1-9]\d*)_(?=.)")
CANVAS = re.compile(
    r"(?:LATE_)?(?P<name>.+?)(?:_LATE)?_(?P<id>[1-9]\d*)_(?P<upload>[1-9]\d*)_(?=.)"
)


@dataclass(frozen=True)
class Sender:
    """What one file's name says. ``system`` and ``id`` together never change."""

    system: str  # empty for a file that the student named
    id: str  # the system's id, or else the file's path
    name: str  # as grades.csv shows it
    attempt: float = 0  # greater for a later upload, where the system tells
    reply: str = ""  # the name under which the system takes a page of feedback
    late: bool = False


def identify(names: list[str], lab: str) -> dict[str, Sender]:
    """The sender of each file that has one. Some names can only be told apart by the others."""
    # Canvas comes last, as the others' names can fit its pattern too.
    senders: dict[str, Sender] = {}
    for read in (_moodle, _brightspace, _blackboard, _anonymous, _canvas):
        senders |= read([name for name in names if name not in senders])
    work = [name for name in names if name.lower().endswith(WORK)]
    if len(work) == 1 and work[0].lower().endswith(".zip"):  # the class's, not a student's
        work = []
    return senders | _self_named([name for name in work if name not in senders], lab)


def _moodle(names: list[str]) -> dict[str, Sender]:
    senders = {}
    for match in filter(None, map(MOODLE.search, names)):
        name = f"{match['name']}_{match['id']}"
        reply = f"{name}{match['kind']}/feedback.html"
        senders[match.string] = Sender("Moodle", match["id"], name, reply=reply)
    return senders


def _brightspace(names: list[str]) -> dict[str, Sender]:
    senders = {}
    for match in filter(None, map(BRIGHTSPACE.search, names)):
        with_colon = re.sub(r"(\d)(\d\d ?[AP]M)$", r"\1:\2", match["date"])
        date = pd.to_datetime(with_colon, errors="coerce", format="mixed")
        attempt = 0 if pd.isna(date) else date.timestamp()
        name, reply = f"{match['name']}_{match['id']}", f"{match['folder']}/feedback.html"
        senders[match.string] = Sender("Brightspace", match["id"], name, attempt, reply)
    return senders


def _blackboard(names: list[str]) -> dict[str, Sender]:
    """A user name follows the assignment's, and either may hold underscores: the id is both."""
    matches = list(filter(None, map(BLACKBOARD.search, names)))
    start = os.path.commonprefix([match["id"] for match in matches]).rfind("_") + 1
    return {
        match.string: Sender(
            "Blackboard", match["id"], match["id"][start:], int(match["date"].replace("-", ""))
        )
        for match in matches
    }


def _anonymous(names: list[str]) -> dict[str, Sender]:
    matches = {name: ANONYMOUS.match(PurePosixPath(name).name) for name in names}
    return {name: _from_canvas(match, match["id"]) for name, match in matches.items() if match}


def _canvas(names: list[str]) -> dict[str, Sender]:
    """A class's own names, such as ``hw_1_2027_ana``, can look like Canvas's.

    But Canvas gives each upload a number of its own, and a class has more than one student.
    """
    matches = {name: match for name in names if (match := CANVAS.match(PurePosixPath(name).name))}
    distinct = {match.string: match for match in matches.values()}.values()
    if len(distinct) > 3 and len({match.group("name", "id") for match in distinct}) == 1:
        return {}
    uses = Counter(match.groups() for match in distinct)
    return {
        name: _from_canvas(match, f"{match['name']}_{match['id']}")
        for name, match in matches.items()
        if uses[match.groups()] == 1
    }


def _from_canvas(match: re.Match[str], name: str) -> Sender:
    late = "LATE" in match[0].split("_")
    reply = match[0] + "feedback.html"
    return Sender("Canvas", match["id"], name, int(match["upload"]), reply, late)


def _self_named(names: list[str], lab: str) -> dict[str, Sender]:
    """The same name in two folders may be two people, so the folder is part of the id."""
    paths = {name: PurePosixPath(name).with_suffix("") for name in names}
    folders_with = Counter(path.name for path in set(paths.values()))
    # A class's zip often has one folder at its top, which is not a student's.
    has_own_folders = len(paths) == 1 or len({path.parent for path in paths.values()}) > 1
    senders = {}
    for name, path in paths.items():
        has_labs_name = re.fullmatch(re.escape(lab) + r"( ?\(\d+\))?", path.name)
        if has_labs_name and has_own_folders and path.parent.name:
            senders[name] = Sender("", str(path.parent), path.parent.name)
        else:
            shown = str(path) if folders_with[path.name] > 1 else path.name
            senders[name] = Sender("", str(path), shown)
    return senders

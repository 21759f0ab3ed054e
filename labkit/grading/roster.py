"""Who is in the class, by a gradebook or a class list, and which of them sent each submission."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from labkit.errors import LabkitError
from labkit.grading.results import Submission
from labkit.grading.sheets import read_sheet

# The headers of a class list, as ``bare`` writes them. A plain "group" may be a tutorial group.
TEAM = re.compile("team|teamname|groupname")
NAME = re.compile("name|fullname|student|studentname")
IDENTIFIER = re.compile(r"(?!group|team|section|course|canvasgroup).*(id|login|mail|number|user).*")


@dataclass
class Person:
    name: str
    aliases: list[str]  # ids, logins and addresses, the most lasting first
    system: str = ""
    id: str = ""  # in that system
    team: str = ""
    groups: list[str] = field(default_factory=list)  # Moodle's cells that may name a team

    @property
    def label(self) -> str:
        name = self.name.replace(",", "")
        return f"{name}_{self.id}" if self.id else name

    @property
    def keys(self) -> list[str]:
        """What a marker's entries are filed under. A later list may add to these."""
        own = [f"{self.system} {self.id}"] if self.id else []
        return own + [f"listed {bare(alias)}" for alias in self.aliases or [self.name]]

    @property
    def spellings(self) -> set[str]:
        """Each way in which a file's name may stand for this person."""
        words = self.name.replace(",", " ").split()
        names = {"".join(words[turn:] + words[:turn]) for turn in range(len(words))}
        logins = {alias.partition("@")[0] for alias in self.aliases}
        return set(map(bare, {*names, *logins, *self.aliases})) - {""}


def bare(text: str) -> str:
    """Only the letters and digits, with no capitals or accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text)).casefold()


def read_roster(path: Path) -> list[Person]:
    """A class list: a CSV file with a name, an id, a login or an address, and perhaps a team."""
    rows = read_sheet(path)[0]
    headers = [[bare(cell) for cell in row] for row in rows]
    known = [sum(map(_is_known, header)) for header in headers[:20]]
    if not any(known):
        raise LabkitError(
            f"{path} is not a class list: it needs a header with name, id, login or email."
        )
    top, people = known.index(max(known)), {}
    for cells in rows[top + 1 :]:
        row = dict(zip(headers[top], map(str.strip, cells)))
        parts = [row.get(part, "") for part in ("firstname", "lastname", "surname")]
        name = " ".join(_under(NAME, row)[:1] or parts).strip()
        aliases = [alias.removesuffix(".0") for alias in _under(IDENTIFIER, row)]
        person = Person(name or "".join(aliases[:1]), aliases, team="".join(_under(TEAM, row)[:1]))
        if canvas_id := row.get("canvasuserid"):
            person.system, person.id = "Canvas", canvas_id.removesuffix(".0")
        if bare(person.name):
            people[person.name, *aliases] = person
    if not people:
        raise LabkitError(f"{path} lists nobody under its header.")
    return list(people.values())


def _is_known(header: str) -> bool:
    patterns = (NAME, IDENTIFIER, TEAM)
    return header in ("firstname", "lastname") or any(p.fullmatch(header) for p in patterns)


def _under(headers: re.Pattern[str], row: dict[str, str]) -> list[str]:
    return [cell for header, cell in row.items() if cell and headers.fullmatch(header)]


class Roster:
    """The people of a gradebook, with whatever a class list adds."""

    def __init__(self, in_gradebook: list[Person], listed: list[Person]) -> None:
        self.people: list[Person] = []
        self._by_id: dict[tuple[str, str], Person] = {}
        self._by_spelling: dict[str, list[Person]] = defaultdict(list)
        self._by_group: dict[str, list[Person]] = defaultdict(list)
        for person in in_gradebook:
            self._add(person)
        twins = [self._twin(person) for person in listed]
        for person, twin in zip(listed, twins):
            if twin:
                twin.team, twin.aliases = person.team, twin.aliases + person.aliases
            self._add(twin or person, is_new=not twin)

    def senders(self, submissions: list[Submission]) -> dict[int, list[Person]]:
        """Whose each submission is, as far as the lists tell."""
        # In a team's assignment, Moodle names a folder after a group, and gives the group's id.
        teams = {s.id: self._by_group.get(bare(s.bare_name), []) for s in submissions}
        has_teams = any(teams[s.id] for s in submissions if s.system == "Moodle")
        return {
            s.id: teams[s.id] if has_teams and s.system == "Moodle" else self._sender(s)
            for s in submissions
        }

    def _sender(self, submission: Submission) -> list[Person]:
        if person := self._by_id.get((submission.system, submission.sender)):
            is_other = submission.system == "Moodle" and not _share_a_word(submission, person)
            return [] if is_other else [person]
        if not submission.system:
            path = PurePosixPath(submission.sender)
            return self._only([path.name]) or self._only([path.parent.name])
        if submission.system == "Blackboard":
            return self._only([submission.name])
        # With the system's own list at hand, an id that is not on it is someone else's.
        return [p for p in self._only([submission.bare_name]) if p.system != submission.system]

    def _twin(self, person: Person) -> Person | None:
        """The gradebook's entry for someone on the class list."""
        matches = self._only(person.aliases) or self._only([person.name])
        return self._by_id.get((person.system, person.id)) or next(iter(matches), None)

    def _only(self, texts: Iterable[str]) -> list[Person]:
        """The person whom these stand for, if there is exactly one."""
        found = {id(p): p for text in texts for p in self._by_spelling.get(bare(text), [])}
        return list(found.values()) if len(found) == 1 else []

    def _add(self, person: Person, is_new: bool = True) -> None:
        for spelling in person.spellings:
            self._by_spelling[spelling].append(person)
        if is_new:
            self.people.append(person)
            if person.id:
                self._by_id[person.system, person.id] = person
            for group in set(map(bare, person.groups)) - {""}:
                self._by_group[group].append(person)


def _share_a_word(submission: Submission, person: Person) -> bool:
    """A check that the number in a Moodle folder's name is this participant's, and not a team's."""
    words = set(map(bare, submission.bare_name.replace("-", " ").split()))
    return any(bare(word) in words for word in re.findall(r"[^\W\d]{2,}", person.name))

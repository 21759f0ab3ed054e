"""One student's result, and the store that lets an interrupted run resume."""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path

from labkit.course.comparing import Verdict
from labkit.course.master import Lab
from labkit.errors import LabkitError
from labkit.grading.marking import Failure, Marks
from labkit.grading.sheets import write_text

FORMAT = 1  # of everything under --out that a later run reads back


@dataclass
class Result:
    student: str
    lms_id: str = ""
    file: str = ""
    reason: str = ""  # why it could not be graded
    marks: Marks = field(default_factory=Marks)
    notes: list[str] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)  # what the student wrote
    awarded: dict[str, float] = field(default_factory=dict)  # a person's marks for that
    comments: dict[str, str] = field(default_factory=dict)

    def earned(self, lab: Lab) -> dict[str, float | None]:
        """The points for each exercise: None if not graded, or not yet marked."""
        earned: dict[str, float | None] = {}
        for exercise in lab.exercises:
            name = exercise.name
            if self.reason:
                earned[name] = None
            elif exercise.written:
                earned[name] = self.awarded.get(name, None if self.written[name] else 0.0)
            else:
                earned[name] = exercise.points * self.marks.verdicts[name].credit
        return earned

    def score(self, lab: Lab) -> float | None:
        return None if self.reason else sum(filter(None, self.earned(lab).values()))

    def status(self, lab: Lab) -> str:
        if self.reason:
            return "not graded"
        return "awaiting marks" if None in self.earned(lab).values() else "graded"


def max_score(lab: Lab) -> float:
    return sum(exercise.points for exercise in lab.exercises)


def digest(*things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()


class Store:
    """The hidden folder under ``--out``: the secret seed, and the marks found so far."""

    def __init__(self, out: Path, lab: Lab) -> None:
        self.folder = out / ".labkit"
        path = self.folder / "state.json"
        try:
            if not path.exists():
                if (out / "grades.csv").exists() or (out / "report.html").exists():
                    raise LabkitError(f"{out} holds files that would be lost. Give a new --out.")
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                new = {"format": FORMAT, "lab": lab.name, "seed": secrets.randbits(128)}
                write_text(path, json.dumps(new))
            state = json.loads(path.read_bytes())
        except (OSError, json.JSONDecodeError) as error:
            raise LabkitError(f"{out} cannot hold the results ({error}). Check --out.") from None
        if state["format"] > FORMAT:
            raise LabkitError(f"A newer labkit wrote {out}. Upgrade labkit.")
        if state["lab"] != lab.name:
            raise LabkitError(f"{out} holds the grades of {state['lab']}. Give a new --out.")
        self.seed: int = state["seed"]

    def load(self, key: str) -> Marks | None:
        try:
            saved = json.loads((self.folder / f"{key}.json").read_bytes())
        except (OSError, ValueError):
            return None
        verdicts = {name: Verdict(**verdict) for name, verdict in saved["verdicts"].items()}
        return Marks(verdicts, saved["failure"] and Failure(**saved["failure"]), saved["notes"])

    def save(self, key: str, marks: Marks) -> None:
        write_text(self.folder / f"{key}.json", json.dumps(asdict(marks)))

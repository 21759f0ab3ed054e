"""Taking in a marks folder of format 1, whose record was grades.csv and written.csv.

It kept no notebooks, so a student's automatic marks stand as they were until a run brings theirs.
Comments, and marks entered since its last run, come in by the usual import of written.csv.
"""

import html
import re
import shutil
from pathlib import Path

from labkit.grading.findings import NO_ANSWER, prose_fingerprint
from labkit.grading.questions import Question
from labkit.grading.results import Decision, Response, Result, digest
from labkit.grading.senders import Sender, identify
from labkit.grading.sheets import from_text, points, read_sheet, to_number
from labkit.grading.store.answers import OWN_ROW, decide, read_answers, set_response
from labkit.grading.store.database import PRIVATE, Store
from labkit.grading.store.uploads import enrol, set_result
from labkit.grading.store.written_sheet import BLANK, SHEET, Row, old_id, read_rows

OUTPUTS = ("grades.csv", "report.html", SHEET, "gradebook-filled.csv")
MESSAGE = re.compile(r'(?s)<div class="box (\w+)">\n<h3>.*?</h3>\n(?:<p class="text">(.*?)</p>)?')
ABSENT = "Only its written marks were kept. Include the notebook in a run of labkit grade."


def migrate(store: Store) -> None:
    out, paper = store.out, store.paper
    header, *table = read_sheet(out / "grades.csv")[0] if (out / "grades.csv").exists() else [[]]
    grades = [dict(zip(header, map(from_text, cells))) for cells in table]
    written = {row["id"].split("-")[1]: row for row in read_rows(out, paper)}
    senders = identify([row["file"] for row in grades], paper.name)

    students = {row["student"]: row for row in grades}
    # A spreadsheet may have spoilt a name in written.csv, but each student also has a page.
    pages = [page.stem for page in (out / "feedback").glob("*.html")]
    exercises = {row["exercise"] for row in written.values()}
    names = {old_id(n, exercise): n for n in [*pages, *students] for exercise in exercises}
    absent = {names.get(which, from_text(row["student"])) for which, row in written.items()}
    students |= {name: {} for name in sorted(absent - students.keys())}

    places = {}
    for name, row in students.items():
        sender = senders.get(row.get("file", ""))
        if not sender or sender.name != name:
            sender = Sender("", name, name)
        (submission,) = enrol(store, [sender])
        result = Result(row["file"], row["reason"]) if row else Result(reason=ABSENT)
        set_result(store, submission, result, None)
        if not result.reason:
            messages = _messages(out / "feedback" / f"{name}.html", list(paper.questions))
            for question in paper.questions.values():
                response = _automatic(question, row, *messages.get(question.name, ("", "")))
                set_response(store, submission, question.name, response, {})
        places[name] = submission
    old_ids = {}
    for which, row in written.items():
        name, exercise = names.get(which, from_text(row["student"])), row["exercise"]
        set_response(store, places[name], exercise, _written(row), {})
        old_ids[which] = [places[name], exercise]
        mark, counted = to_number(row["mark"]), _earned(students[name], exercise)
        if mark is not None and counted is not None:
            counted = mark if points(mark) == points(counted) else counted  # grades.csv rounds
            for answer in read_answers(store, OWN_ROW, places[name], exercise):
                decide(store, answer, Decision(counted, shared=False), SHEET)
    store.set("format 1 ids", old_ids)
    store.set("pages", [f"{page}.html" for page in pages])
    _back_up(out)


def _earned(row: Row, exercise: str) -> float | None:
    return to_number(row.get(f"{exercise}_points") or row.get(exercise, ""))


def _automatic(question: Question, row: Row, status: str, message: str) -> Response:
    earned = _earned(row, question.name)
    if earned is None:
        return Response("unmarked", group=digest(row))
    credit = min(earned / question.points, 1)
    status = status or {0.0: "wrong", 1.0: "right"}.get(credit, "partial")
    key = digest(credit, message)[:8]
    return Response(status, credit, message, group=key, fingerprint=key)


def _written(row: Row) -> Response:
    fingerprint = row["id"].split("-")[2]
    if fingerprint == prose_fingerprint("") or row["answer"] == BLANK:
        return Response("blank", message=NO_ANSWER, group=fingerprint, fingerprint=fingerprint)
    text = from_text(row["answer"])
    return Response("unmarked", text=text, group=fingerprint, fingerprint=fingerprint)


def _messages(page: Path, exercises: list[str]) -> dict[str, tuple[str, str]]:
    """Each exercise's status and message. Only the feedback page tied them to a student."""
    boxes = MESSAGE.findall(page.read_text("utf-8")) if page.is_file() else []
    if len(boxes) != len(exercises):
        return {}
    return {
        name: (status, html.unescape(re.sub("</?code>", "`", message)))
        for name, (status, message) in zip(exercises, boxes)
    }


def _back_up(out: Path) -> None:
    copies = out / PRIVATE / "format1"
    (copies / "feedback").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(out / PRIVATE / "state.json", copies / "state.json")
    for path in [*(out / name for name in OUTPUTS), *out.glob("feedback/*.html")]:
        if path.exists():
            shutil.copyfile(path, copies / path.relative_to(out))

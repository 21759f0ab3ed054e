"""Marking in a spreadsheet: written.csv is read into the store, and written from it again."""

import json
import shutil
from dataclasses import replace

from labkit.grading.results import Answer, Decision, digest
from labkit.grading.sheets import as_text, from_text, points, to_number, write_sheet
from labkit.grading.store.answers import OWN_ROW, decide, read_answers
from labkit.grading.store.database import FORMAT, PRIVATE, Store, to_json
from labkit.grading.store.uploads import read_submissions
from labkit.grading.store.written_sheet import BLANK, CHANGED, COLUMNS, SHEET, Row, entry, read_rows

UNTOUCHED = entry(dict.fromkeys(COLUMNS, ""))
MISPLACED = "Nothing was under the prompt. This is the student's text from elsewhere."


def import_sheet(store: Store) -> list[str]:
    """Take in the rows that were edited. One that was also changed at the desk gives a notice."""
    rows, notices = read_rows(store.out, store.paper), []
    with store.transaction():
        answers = {(a.submission, a.question.name): a for a in _written_answers(store, "1")}
        places = {_which(store, *place): place for place in answers}
        places |= {old: (place[0], place[1]) for old, place in _old_ids(store).items()}
        for row in rows:
            _, which, seen, *exported = row["id"].split("-")
            if which not in places or places[which] not in answers:
                if row["mark"] and entry(row) not in exported:
                    notices.append(
                        f"{_where(row)} is not an answer of this class, so it is left out."
                    )
                continue
            answer, before = answers[places[which]], exported[0] if exported else UNTOUCHED
            if extras := {c: from_text(cell) for c, cell in row.items() if c and c not in COLUMNS}:
                statement = f"UPDATE answers SET extras = ? WHERE {OWN_ROW}"
                store.query(statement, to_json(extras), *places[which])
            stored = _entry_of(answer)
            if entry(row) in (before, entry(stored)):
                continue
            if entry(stored) != before and answer.marker != SHEET:
                notices.append(
                    f"{_where(row)} says {row['mark'] or 'no mark'}, but it was changed at the "
                    f"desk too. The desk's mark, {stored['mark'] or 'none'}, is kept."
                )
                refused = f"Not taken: {row['mark']} {row['comment']}"
                store.log(SHEET, f"submission {answer.submission}", answer.question.name, refused)
                continue
            seen = "an earlier answer" if row["note"] == CHANGED else seen
            decide(store, answer, _decision(row, answer), SHEET, seen)
    return notices


def export_sheet(store: Store) -> None:
    """Call ``import_sheet`` first, or what was typed into the old sheet is not in the new one."""
    names = {submission.id: submission.name for submission in read_submissions(store)}
    extras = {
        (s, e): x for s, e, x in store.query("SELECT submission, exercise, extras FROM answers")
    }
    order = list(store.paper.questions)
    answers = _written_answers(store, "position IS NOT NULL")
    answers.sort(key=lambda a: (order.index(a.question.name), names[a.submission]))
    rows = []
    for answer in answers:
        place, row = (answer.submission, answer.question.name), _entry_of(answer)
        row |= {
            "exercise": answer.question.name,
            "student": names[answer.submission],
            "answer": answer.response.text or BLANK,
            "out_of": points(answer.question.points),
            "id": f"v{FORMAT}-{_which(store, *place)}-{answer.response.fingerprint}-{entry(row)}",
        }
        rows.append(json.loads(extras[place]) | row)
    if rows:
        path = store.out / SHEET
        if path.exists():
            shutil.copyfile(path, store.out / PRIVATE / f"previous-{SHEET}")
        columns = list(dict.fromkeys(name for row in [COLUMNS, *rows] for name in row))
        table = [[as_text(row.get(name, "")) for name in columns] for row in rows]
        write_sheet(path, [columns, *table], to_edit=True)


def _written_answers(store: Store, where: str) -> list[Answer]:
    names = [name for name, question in store.paper.questions.items() if question.written]
    return [a for name in names for a in read_answers(store, f"exercise = ? AND {where}", name)]


def _old_ids(store: Store) -> dict[str, tuple[int, str]]:
    return store.setting("format 1 ids", {})


def _which(store: Store, submission: int, exercise: str) -> str:
    """The seed is in it, so that a sheet from another class's folder matches nothing."""
    return digest(store.setting("seed"), submission, exercise)[:16]


def _where(row: Row) -> str:
    return f"In {SHEET}, the row of {row['student']} for `{row['exercise']}`"


def _entry_of(answer: Answer) -> Row:
    is_marked = answer.decision and answer.decision.is_mark
    note = MISPLACED if answer.response.misplaced else ""
    return {
        "mark": points(answer.points) if is_marked else "",
        "comment": answer.comment,
        "note": CHANGED if answer.has_changed else note,
    }


def _decision(row: Row, answer: Answer) -> Decision:
    """Rubric items describe the mark that they came with, so they go if it is changed."""
    if answer.decision and points(to_number(row["mark"])) == _entry_of(answer)["mark"]:
        return replace(answer.decision, comment=row["comment"], shared=False)
    return Decision(to_number(row["mark"]), comment=row["comment"], shared=False)

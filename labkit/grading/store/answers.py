"""Each submission's answers, and the decisions that markers make on them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Container
from dataclasses import replace

from labkit.grading.markup import Pictures
from labkit.grading.results import Answer, Decision, Item, Response
from labkit.grading.sheets import points
from labkit.grading.store.database import Store, to_json

Answers = dict[int, dict[str, Answer]]  # by submission, then by exercise
OWN_ROW = "submission = ? AND exercise = ?"
COUNT_COMMENT = """
    INSERT INTO comments VALUES (?1, ?2, ?3)
    ON CONFLICT (exercise, text) DO UPDATE SET uses = uses + ?3
"""
MOST_COMMENTS = 40


def read_answers(store: Store, where: str = "1", *values: object) -> list[Answer]:
    """The answers to the lab's present exercises that meet a condition in SQL."""
    questions = store.paper.questions
    rubrics = {name: read_rubric(store, name) for name in questions}

    def answer(row: sqlite3.Row) -> Answer:
        decision = None
        if saved := json.loads(row["decision"] or "null"):
            decision = Decision(**saved | {"items": tuple(saved["items"])})
        return Answer(
            row["submission"],
            questions[row["exercise"]],
            Response(**json.loads(row["response"])),
            decision,
            rubrics[row["exercise"]],
            row["marked_on"],
            row["marker"],
        )

    rows = store.query(f"SELECT * FROM answers WHERE {where}", *values)
    return [answer(row) for row in rows if row["exercise"] in questions]


def read_rubric(store: Store, exercise: str) -> list[Item]:
    rows = store.query("SELECT * FROM rubric WHERE exercise = ? ORDER BY id", exercise)
    return [Item(row["id"], row["text"], row["points"], bool(row["given"])) for row in rows]


def by_submission(answers: list[Answer]) -> Answers:
    found: Answers = defaultdict(dict)
    for answer in answers:
        found[answer.submission][answer.question.name] = answer
    return found


def read_pictures(store: Store, submission: int, exercise: str) -> Pictures:
    saved = store.value(f"SELECT pictures FROM pictures WHERE {OWN_ROW}", submission, exercise)
    return json.loads(saved or "{}")


def set_response(
    store: Store, submission: int, exercise: str, response: Response, pictures: Pictures
) -> None:
    store.query(
        "INSERT INTO answers (submission, exercise, response) VALUES (?1, ?2, ?3) "
        "ON CONFLICT (submission, exercise) DO UPDATE SET response = ?3",
        *(submission, exercise, to_json(response)),
    )
    store.query(f"DELETE FROM pictures WHERE {OWN_ROW}", submission, exercise)
    if pictures:
        values = (submission, exercise, to_json(pictures))
        store.query("INSERT INTO pictures VALUES (?, ?, ?)", *values)


def decide(
    store: Store, answer: Answer, decision: Decision | None, marker: str, seen: str = ""
) -> None:
    """Record a decision. ``seen`` is the fingerprint that it was made on, if not the present."""
    if decision and not decision.is_mark and not decision.comment:
        decision = None
    seen = seen or answer.response.fingerprint
    new = replace(answer, decision=decision, marked_on=seen)
    name = answer.question.name
    store.query(
        "UPDATE answers SET decision = ?, marked_on = ?, marker = ?, "
        f"pending = ? AND position IS NOT NULL WHERE {OWN_ROW}",
        *(decision and to_json(decision), seen, marker, not new.is_final, answer.submission, name),
    )
    store.log(marker, f"submission {answer.submission}", name, _change(answer, new))
    store.query(COUNT_COMMENT, name, answer.comment, -1)
    store.query(COUNT_COMMENT, name, new.comment, 1)


def used_comments(store: Store, exercise: str) -> list[str]:
    """The commonest first."""
    rows = store.query(
        "SELECT text FROM comments WHERE exercise = ? AND uses > 0 AND text != '' "
        "ORDER BY uses DESC LIMIT ?",
        *(exercise, MOST_COMMENTS),
    )
    return [text for (text,) in rows]


def _change(old: Answer, new: Answer) -> str:
    parts = [f"{points(old.points) or 'No mark'} to {points(new.points) or 'no mark'}."]
    if new.items:
        parts.append(f"Rubric: {'; '.join(item.text for item in new.items)}")
    if new.comment:
        parts.append(f"Comment: {new.comment}")
    return " ".join(parts)


def arrange(store: Store, counted: Container[int]) -> None:
    """Number the groups of equal answers, among the submissions that count for someone.

    The largest groups come first, but blank and right answers come last. Groups of one size are
    in alphabetical order, which brings similar prose together.
    """
    groups: dict[tuple[str, str], list[Answer]] = defaultdict(list)
    for answer in read_answers(store):
        if answer.submission in counted:
            groups[answer.question.name, answer.response.group].append(answer)

    def order(members: list[Answer]) -> tuple[bool, bool, int, str, str]:
        response = members[0].response
        is_right, is_blank = response.status == "right", response.status == "blank"
        return is_right, is_blank, -len(members), response.text.casefold(), response.group

    store.query("UPDATE answers SET position = NULL, pending = 0")
    positions: dict[str, int] = defaultdict(int)
    for members in sorted(groups.values(), key=order):
        name = members[0].question.name
        positions[name] += 1
        for member in members:
            values = (positions[name], not member.is_final, member.submission, name)
            store.query(f"UPDATE answers SET position = ?, pending = ? WHERE {OWN_ROW}", *values)


def inherit(store: Store, newcomers: Container[tuple[int, str]]) -> None:
    """Give each new answer the decision that was made for all who gave it."""
    answers = read_answers(store)
    decided = {
        (answer.question.name, answer.response.group): answer
        for answer in answers
        if answer.decision and answer.decision.shared and not answer.has_changed
    }
    for answer in answers:
        name = answer.question.name
        model = decided.get((name, answer.response.group))
        is_free = not answer.decision or answer.decision.shared
        if model and is_free and (answer.submission, name) in newcomers:
            decide(store, answer, model.decision, model.marker)

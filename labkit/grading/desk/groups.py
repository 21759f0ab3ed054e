"""The order in which the desk shows answers. Each step reads an index, not the whole class."""

import time
from dataclasses import dataclass, field

from labkit.grading.results import Answer, digest
from labkit.grading.store.answers import OWN_ROW, read_answers
from labkit.grading.store.database import Store

CLAIM_SECONDS = 180
NEARBY = 9  # groups to list beside an answer


@dataclass(frozen=True)
class Group:
    """An answer, and those that a decision on it also marks: equal ones with the same mark."""

    answer: Answer
    position: int | None  # None if the submission counts for nobody
    members: list[int]  # submissions
    others: list[int]  # equal answers that are left as they are
    is_single: bool  # the decision is for this student only

    @property
    def version(self) -> str:
        answer = self.answer
        return digest(answer.response.fingerprint, answer.decision, answer.has_changed)[:16]


@dataclass
class Claims:
    """The group that each browser has open, so that two markers are not sent to the same one."""

    open: dict[str, tuple[str, int | None, float]] = field(default_factory=dict)

    def make(self, browser: str, exercise: str, position: int | None) -> None:
        self.open[browser] = exercise, position, time.monotonic() + CLAIM_SECONDS

    def of_others(self, browser: str, exercise: str) -> set[int | None]:
        return {
            position
            for other, (name, position, until) in self.open.items()
            if other != browser and name == exercise and until > time.monotonic()
        }


def read_group(store: Store, exercise: str, submission: int, only: bool) -> Group | None:
    if not (found := read_answers(store, OWN_ROW, submission, exercise)):
        return None
    answer = found[0]
    statement = f"SELECT position, pending, decision FROM answers WHERE {OWN_ROW}"
    position, pending, decision = store.query(statement, submission, exercise)[0]
    equal = store.query(
        "SELECT submission, pending = ? AND decision IS ? FROM answers "
        "WHERE exercise = ? AND position = ?",
        *(pending, decision, exercise, position),
    )
    is_single = only or not equal or (answer.decision is not None and not answer.decision.shared)
    members = [submission] if is_single else [id for id, is_alike in equal if is_alike]
    others = sorted({id for id, _ in equal} - set(members))
    return Group(answer, position, members, others, is_single)


def at_position(store: Store, exercise: str, position: int) -> int | None:
    """A submission that stands for the group there: one that is marked with the rest, if any."""
    return store.value(
        "SELECT submission FROM answers WHERE exercise = ? AND position = ? "
        "ORDER BY pending DESC, json_extract(decision, '$.shared') IS 0 LIMIT 1",
        *(exercise, position),
    )


def next_pending(
    store: Store, exercise: str, after: int, avoid: set[int | None], members: list[int]
) -> int | None:
    """The next submission that needs a marker, going round to the start, and not in ``members``."""
    statement = (
        "SELECT position, min(submission) FROM answers INDEXED BY answers_pending "
        "WHERE pending AND exercise = ? AND position >= ? GROUP BY position LIMIT ?"
    )
    for start in (after, 0):
        for position, submission in store.query(statement, exercise, start, len(avoid) + 2):
            if position not in avoid and submission not in members:
                return submission
    return None


def pending_counts(store: Store) -> dict[str, int]:
    """How many answers to each exercise need a marker."""
    rows = store.query(
        "SELECT exercise, count(*) FROM answers INDEXED BY answers_pending "
        "WHERE pending GROUP BY exercise"
    )
    return {row[0]: row[1] for row in rows}


def group_count(store: Store, exercise: str) -> int:
    return store.value("SELECT max(position) FROM answers WHERE exercise = ?", exercise) or 0


def nearby(store: Store, exercise: str, position: int) -> list[tuple[int, int, Answer]]:
    """The position, size and one answer of each group around this one."""
    first = max(1, min(position - NEARBY // 2, group_count(store, exercise) - NEARBY + 1))
    sizes = store.query(
        "SELECT position, count(*) FROM answers WHERE exercise = ? AND position BETWEEN ? AND ? "
        "GROUP BY position",
        *(exercise, first, first + NEARBY - 1),
    )
    leads = [at_position(store, exercise, at) for at, _ in sizes]
    where = f"exercise = ? AND submission IN ({', '.join('?' for _ in leads)})"
    answers = {answer.submission: answer for answer in read_answers(store, where, exercise, *leads)}
    return [(at, size, answers[lead]) for (at, size), lead in zip(sizes, leads) if lead]

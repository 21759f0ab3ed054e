"""Submissions and their files. A run adds to them, and nothing is ever taken away."""

import hashlib
import io
import json
import time
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from labkit.errors import LabkitError, listing
from labkit.grading.intake import File, Upload, notebooks
from labkit.grading.results import Result, Submission
from labkit.grading.senders import Sender
from labkit.grading.store.database import Store, to_json

ADD_FILE = """
    INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (submission, name, digest) DO NOTHING
"""
# A file that comes back, after another of its name, counts again if it was saved anew.
RENEW_FILE = """
    UPDATE files SET received = ?4, saved = ?5
    WHERE submission = ?1 AND name = ?2 AND digest = ?3 AND saved < ?5
    AND received < (SELECT max(received) FROM files WHERE submission = ?1 AND name = ?2)
"""
SUBMISSIONS = """
    SELECT submissions.*, received, saved FROM submissions LEFT JOIN files ON files.id = file
    WHERE result IS NOT NULL
"""
TO_RUN = "Another file was chosen at the desk. Run labkit grade again to grade it."


def add_uploads(store: Store, uploads: list[list[Upload]]) -> None:
    now, senders = time.time(), [max(own, key=lambda u: u[0].attempt)[0] for own in uploads]
    with store.transaction():
        for own, sender, submission in zip(uploads, senders, enrol(store, senders)):
            if sender.system:  # which knows a student's name best
                name = _free_name(store, sender, submission)
                statement = "UPDATE submissions SET name = ?, reply = ? WHERE id = ?"
                store.query(statement, name, sender.reply, submission)
            _add_files(store, submission, own, now)


def enrol(store: Store, senders: list[Sender]) -> list[int]:
    """Each sender's submission, which is new unless an earlier run has met them."""
    rows = store.query("SELECT id, system, sender, name FROM submissions")
    known = {(row["system"], row["sender"]): row["id"] for row in rows}
    present = {known.get((sender.system, _printable(sender.id))) for sender in senders}
    absent = [row for row in rows if row["id"] not in present and not row["system"]]
    with_files = {row[0] for row in store.query("SELECT DISTINCT submission FROM files")}
    # Format 1 kept no more than the name of a student who was missing from its last run.
    by_name = {row["name"]: row["id"] for row in absent if row["id"] not in with_files}
    by_path: dict[str, list[tuple[str, int]]] = {}
    for row in absent:
        by_path.setdefault(PurePosixPath(row["sender"]).name, []).append((row["sender"], row["id"]))

    submissions = []
    for sender in senders:
        identity = (sender.system, _printable(sender.id))
        others = [] if sender.system else by_path.get(PurePosixPath(sender.id).name, [])
        moved = [id for path, id in others if _is_same_place(path, sender.id)]
        if identity in known:
            submission = known[identity]
        elif len(moved) == 1 and moved[0] not in present:
            submission = moved[0]
        elif sender.name in by_name and by_name[sender.name] not in present:
            submission = by_name[sender.name]
            statement = "UPDATE submissions SET system = ?, sender = ? WHERE id = ?"
            store.query(statement, *identity, submission)
        else:
            statement = "INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?, ?, NULL, NULL, NULL)"
            store.query(statement, *identity, _free_name(store, sender), sender.reply, sender.late)
            submission = store.value("SELECT last_insert_rowid()")
        present.add(submission)
        submissions.append(submission)
    return submissions


def _is_same_place(first: str, second: str) -> bool:
    """``class/ana`` is ``ana`` seen from one folder up, but ``a/lab`` is not ``b/lab``."""
    return first.endswith(f"/{second}") or second.endswith(f"/{first}")


def _free_name(store: Store, sender: Sender, own: int = 0) -> str:
    names = [sender.name, sender.id, f"{sender.name} ({sender.system or 'file'} {sender.id})"]
    taken = partial(store.value, "SELECT 1 FROM submissions WHERE id != ? AND name = ?", own)
    return next(name for name in map(_printable, names) if not taken(name))


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "_" for letter in name)


def _add_files(store: Store, submission: int, uploads: list[Upload], now: float) -> None:
    def add(file: File, content: bytes, problem: str = "") -> None:
        sender = next((s for s, up in uploads if file.name.startswith(up.name)), uploads[0][0])
        which = (submission, _printable(file.name), hashlib.sha256(content).hexdigest())
        store.query(RENEW_FILE, *which, now, file.saved)
        details = (sender.attempt, now, file.saved, sender.reply, sender.late, _printable(problem))
        store.query(ADD_FILE, *which, *details, content)

    files = [file for _, file in uploads]
    try:
        found = notebooks(files)
    except LabkitError as error:
        add(replace(files[0], name=listing(file.name for file in files)), b"", str(error))
        return
    for file in found:
        try:
            content = file.read()
        except LabkitError as error:
            add(file, b"", str(error))
        else:
            add(file, content)


def stored_files(store: Store, submission: int) -> dict[File, int]:
    """A submission's files and their ids, from the oldest to the newest."""
    rows = store.query(
        "SELECT id, name FROM files WHERE submission = ? "
        "ORDER BY attempt, received, saved, name LIKE '%.ipynb'",
        submission,
    )
    return {
        File(row["name"], age, partial(_open, store, row["id"])): row["id"]
        for age, row in enumerate(rows)
    }


def _open(store: Store, file: int) -> IO[bytes]:
    problem, content = store.query("SELECT problem, content FROM files WHERE id = ?", file)[0]
    if problem:
        raise LabkitError(problem)
    return io.BytesIO(content)


def read_submissions(store: Store, only: int | None = None) -> list[Submission]:
    which = ("ORDER BY submissions.id",) if only is None else ("AND submissions.id = ?", only)
    return [
        Submission(
            **{column: row[column] for column in ("id", "system", "sender", "name", "reply")},
            late=bool(row["late"]),
            owners=json.loads(row["owners"] or "null"),
            file=row["file"],
            received=(row["received"] or 0, row["saved"] or 0),
            result=Result(**json.loads(row["result"])),
        )
        for row in store.query(SUBMISSIONS + which[0], *which[1:])
    ]


def set_result(store: Store, submission: int, result: Result, file: int | None) -> None:
    statement = "UPDATE submissions SET result = ?, file = ? WHERE id = ?"
    store.query(statement, to_json(result), file, submission)
    if file:
        store.query(
            "UPDATE submissions SET (reply, late) = (SELECT reply, late FROM files WHERE id = ?) "
            "WHERE id = ?",
            *(file, submission),
        )


def set_owners(store: Store, submission: Submission, owners: list[str] | None) -> None:
    saved = None if owners is None else to_json(owners)
    store.query("UPDATE submissions SET owners = ? WHERE id = ?", saved, submission.id)


def prefer_file(store: Store, submission: Submission, file: int) -> None:
    """Make a file the newest of its student's. If it is not the graded one, a run must follow."""
    store.query(
        "UPDATE files SET received = ?1, attempt = (SELECT max(attempt) FROM files "
        "WHERE submission = ?2) WHERE id = ?3 AND submission = ?2",
        *(time.time(), submission.id, file),
    )
    if file != submission.file:
        result = replace(submission.result, provisional=True, notes=[TO_RUN])
        set_result(store, submission.id, result, submission.file)

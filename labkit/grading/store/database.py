"""The connection, which threads share, and which other processes may hold at the same time."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from labkit.errors import LabkitError
from labkit.grading.questions import Paper

FORMAT = 2  # of everything under --out that a later run reads back
PRIVATE = ".labkit"
DATABASE = "marks.sqlite"
SCHEMA = Path(__file__).with_name("schema.sql")


class Store:
    def __init__(self, out: Path) -> None:
        self.out, self._lock = out, threading.RLock()
        with self._guarded():
            self._connection = sqlite3.connect(
                out / PRIVATE / DATABASE, timeout=60, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            self._connection.executescript(f"BEGIN; {SCHEMA.read_text('utf-8')} COMMIT;")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._guarded():
            return self._connection.execute(statement, values).fetchall()

    def value(self, statement: str, *values: object) -> Any:
        """The first cell of the first row, or None."""
        rows = self.query(statement, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written inside is on disk at the end, or none of it is."""
        with self._guarded():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    def setting(self, name: str, default: Any = None) -> Any:
        saved = self.value("SELECT value FROM settings WHERE name = ?", name)
        return default if saved is None else json.loads(saved)

    def set(self, name: str, value: Any) -> None:
        self.query("REPLACE INTO settings VALUES (?, ?)", name, to_json(value))

    @property
    def paper(self) -> Paper:
        return Paper.from_dict(self.setting("paper"))

    def log(self, marker: str, subject: str, exercise: str, what: str) -> None:
        values = (time.time(), marker, subject, exercise, what)
        self.query("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?)", *values)

    def history(self, subjects: list[str]) -> list[sqlite3.Row]:
        places = ", ".join("?" for _ in subjects)
        statement = f"SELECT * FROM history WHERE subject IN ({places}) ORDER BY id DESC"
        return self.query(statement, *subjects)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            raise LabkitError(
                f"{self.out / PRIVATE / DATABASE} cannot be used ({error}). Check that the disk "
                "has room and that you may write to the folder."
            ) from None


def to_json(value: Any) -> str:
    return json.dumps(value, default=asdict)

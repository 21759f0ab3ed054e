"""Opening a marks folder: a new one, a current one, or one of format 1."""

import json
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from labkit.errors import LabkitError
from labkit.grading.questions import Paper
from labkit.grading.sheets import write_text
from labkit.grading.store.database import DATABASE, FORMAT, PRIVATE, Store
from labkit.grading.store.migration import migrate

STATE = "state.json"  # where every version of labkit looks for the format
OUTPUTS = ("grades.csv", "report.html", "written.csv", "feedback.zip")


@contextmanager
def open_to_grade(out: Path, paper: Paper) -> Iterator[Store]:
    state = _state(out)
    if state is None:
        if any((out / name).exists() for name in OUTPUTS):
            raise LabkitError(f"{out} holds files that would be lost. Give a new --out.")
        (out / PRIVATE).mkdir(mode=0o700, parents=True, exist_ok=True)
    elif state["lab"] != paper.name:
        raise LabkitError(f"{out} holds the grades of {state['lab']}. Give a new --out.")
    with closing(Store(out)) as store:
        with store.transaction():
            if store.setting("seed") is None:
                store.set("seed", state["seed"] if state else secrets.randbits(128))
                store.set("paper", paper)
                if state:
                    migrate(store)
        write_text(out / PRIVATE / STATE, json.dumps({"format": FORMAT, "lab": paper.name}))
        yield store


@contextmanager
def open_to_mark(out: Path) -> Iterator[Store]:
    state = _state(out)
    if state is None:
        raise LabkitError(f"{out} holds no marks. Give the --out folder of labkit grade.")
    if state["format"] < FORMAT:
        raise LabkitError(
            f"An earlier labkit wrote {out}. Run labkit grade on it once more: that upgrades it, "
            "and keeps your marks."
        )
    with closing(Store(out)) as store:
        if not store.setting("lab"):
            raise LabkitError(f"Grading into {out} has not finished. Run labkit grade again.")
        yield store


def _state(out: Path) -> dict[str, Any] | None:
    try:
        state = json.loads((out / PRIVATE / STATE).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise LabkitError(f"{out} cannot be read as a marks folder ({error}).") from None
    if state["format"] > FORMAT:
        raise LabkitError(f"A newer labkit wrote {out}. Upgrade labkit.")
    if state["format"] == FORMAT and not (out / PRIVATE / DATABASE).exists():
        raise LabkitError(f"{out / PRIVATE / DATABASE} is missing. Restore it, or start afresh.")
    return state

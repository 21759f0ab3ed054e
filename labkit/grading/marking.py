"""Marking one submission: run it, compare its answers, and confirm them by further runs."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from labkit.course.checks.open_models import OpenModelCheck
from labkit.course.comparing import BLANK, Verdict, compare, summary
from labkit.course.containers import MALFORMED, Plain
from labkit.course.declaring import Exercise
from labkit.course.keys import Key
from labkit.course.personalising import normal_id, version_of
from labkit.grading.confirming import Confirmation, Slot
from labkit.grading.launcher import MOST_STOPS, Launcher, Run
from labkit.grading.runner import Job
from labkit.grading.schemes import Scheme

PNG = re.compile(r"iVBORw0KGg[A-Za-z0-9+/]{1,2000000}={0,2}")  # in base64
MOST_CHARACTERS = 5000  # of one cell, as it is shown


@dataclass(frozen=True)
class Failure:
    """A cell that did not run to its end."""

    cell: int  # counting every cell of the notebook, from 1
    line: int  # 0 if the cell was stopped from outside
    message: str
    source: str


@dataclass(frozen=True)
class Answer:
    """What a student gave for one exercise. All of its text is the student's: escape it."""

    variable: str  # the name that was looked for
    text: str = ""  # the value in one line; empty if there is none
    group: str = ""  # the same for equal answers
    cells: list[tuple[int, str]] = field(default_factory=list)  # each one's number and code
    failure: Failure | None = None  # the error that cost this exercise its points
    follows: list[str] = field(default_factory=list)  # the wrong answers that it rightly builds on
    score: float | None = None  # an open model's, on the held-out rows
    figure: str = ""  # a plot, as a PNG in base64


@dataclass(frozen=True)
class Marks:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    failure: Failure | None = None  # the first
    notes: list[str] = field(default_factory=list)  # for the instructor
    answers: dict[str, Answer] = field(default_factory=dict)
    student_id: str | None = None  # given to lk.personal: empty if missing, None if not asked for
    version: int | None = None  # of the personal data
    provisional: bool = False  # a run was cut short, perhaps by a busy machine: mark it again

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Marks":
        """The reverse of ``dataclasses.asdict``, after a trip through JSON."""

        def failure(owner: dict[str, Any]) -> Failure | None:
            return owner["failure"] and Failure(**owner["failure"])

        verdicts = {name: Verdict(**verdict) for name, verdict in saved["verdicts"].items()}
        answers = {
            name: Answer(**a | {"failure": failure(a), "cells": list(map(tuple, a["cells"]))})
            for name, a in saved.get("answers", {}).items()
        }
        return replace(cls(**saved), verdicts=verdicts, failure=failure(saved), answers=answers)


def mark(cells: dict[int, str], scheme: Scheme, launcher: Launcher, seconds: float) -> Marks:
    """Mark the code of one notebook, given by cell number."""
    exercises = [exercise for exercise in scheme.lab.exercises if not exercise.written]
    seconds = max(seconds, scheme.least_seconds)
    job = Job(list(cells.values()), scheme.data, [e.name for e in exercises], scheme.skippable)
    job = replace(job, readings=scheme.readings, reading_seconds=seconds / 2)
    run = launcher.run(replace(job, details=True), seconds)
    failures, traces = _failures(run, cells, scheme), _traces(run, list(cells))
    student_id, version = _identity(run, scheme)
    keys = scheme.keys if version == scheme.version else scheme.solve(launcher, version).keys

    verdicts, slots = {}, {}
    for exercise in exercises:
        name = exercise.name
        tried = {s: compare(run.answers[s], keys[name]) for s in _slots(run, exercise)}
        best = max((verdict.credit for verdict in tried.values()), default=0)
        slots[name] = [slot for slot, verdict in tried.items() if verdict.credit == best]
        verdict = tried[slots[name][0]] if tried else replace(BLANK, message="Not answered.")
        verdicts[name] = replace(verdict, message=verdict.message[:999])  # it may quote the answer

    confirmation = Confirmation(scheme, launcher, job, run, seconds, version, keys, slots)
    verdicts = confirmation.replayed(verdicts)
    verdicts, follows = confirmation.followed(verdicts, {n: t.uses for n, t in traces.items()})

    # Not the cell that holds the id, since a marker may wish to see no names.
    given_cells = {cell.source.strip() for cell in scheme.lab.cells if cell.public}
    own_work = {
        number: source
        for number, source in cells.items()
        if source not in given_cells and not _only_identifies(source, student_id)
    }
    answers = {}
    for name, key in keys.items():
        trace, slot = traces.get(name, Trace()), next(iter(slots[name]), None)
        given = run.answers[slot] if slot else None
        own, cause = _costly(name, trace, failures, is_answered=bool(slot))
        if own and not slot:
            verdicts[name] = _error_verdict(own, cause)
        figure = _figure(run, slot) if slot else ""
        is_by_hand = verdicts[name].status == "unmarked"  # then only equal pictures are alike
        answers[name] = Answer(
            variable=name,
            text=summary(given, key.choices)[:300],
            group=_group([given, figure] if is_by_hand else given, verdicts[name], key),
            cells=_own_cells(name, trace, own_work),
            failure=cause if verdicts[name].credit < 1 else None,
            follows=follows.get(name, []),
            score=_held_out_score(given, key) if name in scheme.tasks else None,
            figure=figure,
        )
    return Marks(
        verdicts,
        failures[0] if failures else None,
        _notes(run, job, failures, verdicts, answers, confirmation.is_cut_short),
        answers,
        student_id,
        None if student_id is None else version,
        confirmation.is_cut_short,
    )


@dataclass(frozen=True)
class Trace:
    """What an answer is computed from, as its run reports."""

    lines: dict[int, int] = field(default_factory=dict)  # a cell's number: the last line needed
    uses: list[str] = field(default_factory=list)  # other answers


def _traces(run: Run, numbers: list[int]) -> dict[str, Trace]:
    traces = {}
    for event in run.said("trace"):
        with suppress(*MALFORMED):
            name, lines, uses = event
            needed = {numbers[cell]: int(line) for cell, line in lines}
            traces[name] = Trace(needed, list(map(str, uses)))
    return traces


def _identity(run: Run, scheme: Scheme) -> tuple[str | None, int]:
    """The id that the student gave to ``lk.personal``, and the version of the data it picks."""
    if scheme.student_id is None:
        return None, scheme.version
    ids = [event[0] for event in run.said("personal") if event and isinstance(event[0], str)]
    given = ids[-1] if ids else scheme.student_id
    return "" if given == scheme.student_id else given[:100], version_of(given)


def _slots(run: Run, exercise: Exercise) -> list[Slot]:
    """Where to look for the answer, the likeliest place first.

    That is the last ``lk.check`` of it, and then any later value of its variable, in case the
    student went on to correct it. Where guessing would pay, only one value is taken.
    """
    order = sorted(run.answers, key=lambda slot: slot[1])  # a cell tried again keeps its place
    given = [slot for slot in order if slot[0] == exercise.name and run.answers[slot] is not None]
    checks = [position for position, slot in enumerate(given) if slot[2]]
    slots = given[checks[-1] :] if checks else given
    if not slots or not (exercise.hidden or exercise.choices or exercise.holdout):
        return slots
    if checks:
        return slots[:1]
    # With no check, take its last value before the student moved on to another exercise.
    stretch = takewhile(lambda slot: slot[0] == exercise.name, order[order.index(slots[0]) :])
    return [slot for slot in stretch if slot in slots][-1:]


def _failures(run: Run, cells: dict[int, str], scheme: Scheme) -> list[Failure]:
    """The errors, in order, other than those that the lab stages on purpose."""
    staged = {cell.source.strip() for cell in scheme.lab.cells if "raises-exception" in cell.tags}
    return [
        Failure(number, *run.errors[position], source[:MOST_CHARACTERS])
        for position, (number, source) in enumerate(cells.items())
        if position in run.errors and source not in staged
    ]


def _costly(
    name: str, trace: Trace, failures: list[Failure], is_answered: bool
) -> tuple[Failure | None, Failure | None]:
    """The error in an answer's own cell, and the error that is the cause of the lost points."""
    needed = [failure for failure in failures if failure.line <= trace.lines.get(failure.cell, -1)]
    named = [f for f in failures if _is_for(name, f.source) and not is_answered]
    cause = own = next(iter([f for f in named if f in needed] or named), None)
    # A name is undefined because the cell that sets it failed, and so on back.
    while cause and (missing := re.match(r"NameError: name '(\w+)'", cause.message)):
        earlier = [f for f in failures if f.cell < cause.cell and _is_for(missing[1], f.source)]
        if not earlier:
            return own, cause
        cause = earlier[-1]
    harmful = [f for f in needed if not re.match("ModuleNotFound|Import|Usage", f.message)]
    return own, min([*harmful, *filter(None, [cause])], key=lambda f: f.cell, default=None)


def _error_verdict(own: Failure, cause: Failure | None) -> Verdict:
    message = f"Its cell did not finish. {own.message}"
    if cause and cause is not own:
        message += f"\nAn earlier error is the cause, in cell {cause.cell}: {cause.message}"
    return Verdict("error", 0.0, message)


def _is_for(name: str, source: str) -> bool:
    """Whether a cell sets or checks the variable. It goes by text, as the cell may not parse."""
    assigns = rf"^[\w ,]{{0,200}}\b{name}\b[\w ,]{{0,200}}=(?!=)"
    return bool(re.search(rf"""(?m){assigns}|(def |as |import |check\(["']){name}\b""", source))


def _only_identifies(source: str, student_id: str | None) -> bool:
    return bool(student_id and student_id in normal_id(source) and "check(" not in source)


def _own_cells(name: str, trace: Trace, cells: dict[int, str]) -> list[tuple[int, str]]:
    """Those of the cells that are for this answer, and not for another exercise."""
    own = []
    for number, source in cells.items():
        checked = re.findall(r"""check\(\s*["'](\w+)""", source)
        is_needed = number in trace.lines or _is_for(name, source)
        if name in checked or (is_needed and not checked):
            own.append((number, source[:MOST_CHARACTERS]))
    return own[-10:]


def _group(given: Plain, verdict: Verdict, key: Key) -> str:
    """Answers are grouped if they earn the same for the same reason, and agree to six digits."""
    if verdict.status == "blank" or verdict.mistake or verdict.message == "Correct.":
        given = None
    elif key.choices:
        given = summary(given, key.choices)
    with suppress(*MALFORMED):
        given = json.loads(json.dumps(given), parse_float=lambda x: f"{float(x):.6g}")
    alike = (verdict.status, verdict.credit, verdict.message, given)
    return hashlib.sha256(ascii(alike).encode()).hexdigest()[:12]


def _held_out_score(given: Plain, key: Key) -> float | None:
    with suppress(*MALFORMED):
        return OpenModelCheck(key).score(given)
    return None


def _figure(run: Run, slot: Slot) -> str:
    for event in reversed(run.said("figure")):
        if event[:2] == list(slot[:2]) and PNG.fullmatch(str(event[-1])):
            return event[-1]
    return ""


def _notes(
    run: Run,
    job: Job,
    failures: list[Failure],
    verdicts: dict[str, Verdict],
    answers: dict[str, Answer],
    is_cut_short: bool,
) -> list[str]:
    costly = [answers[name].failure for name in verdicts if verdicts[name].status == "error"]
    notes = [f"Cell {f.cell}: {f.message}" for f in failures if f in costly or not f.line]
    if not run.finished:
        notes.append(f"More than {MOST_STOPS} cells had to be stopped, so the rest did not run.")
    if is_cut_short:
        notes.append("A run was cut short, perhaps by a busy machine. Grade again to be sure.")
    if any("lk.exercise(" in source for source in job.cells):
        notes.append("It calls lk.exercise, as the published solutions do.")
    typed = [name for name, verdict in verdicts.items() if verdict.status == "typed"]
    return notes + [f"`{name}` is right, but did not hold on changed data." for name in typed]

"""Marking one submission: run it, compare its answers, and replay those that were right."""

import re
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from labkit.course.comparing import BLANK, Verdict, compare
from labkit.course.exercises import Exercise
from labkit.grading.launcher import MOST_STOPS, Launcher, Run
from labkit.grading.replay import Scheme
from labkit.grading.runner import Job

Slot = tuple[str, int, bool]  # an exercise, a cell, and whether lk.check was given the value

TYPED = (
    "Right for the lab's data, but it stayed the same when your notebook was run on changed "
    "data. A number that is typed in earns nothing here, even one copied from a printed table: "
    "compute it from the data that the lab loads, or from the fitted model."
)
FRAGILE = (
    "Right for the lab's data, but not when your notebook was run on changed data. Look for a "
    "typed-in number, such as a coefficient, a mean or a row's position, and compute it instead."
)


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
        return cls(**saved | {"verdicts": verdicts, "failure": failure(saved), "answers": answers})


def mark(cells: dict[int, str], scheme: Scheme, launcher: Launcher, seconds: float) -> Marks:
    """Mark the code of one notebook, given by cell number."""
    exercises = [exercise for exercise in scheme.lab.exercises if not exercise.written]
    job = Job(list(cells.values()), scheme.data, [e.name for e in exercises], scheme.skippable)
    seconds = max(seconds, scheme.least_seconds)
    run = launcher.run(job, seconds)
    failures = _failures(run, cells, scheme)

    verdicts, slots = {}, {}
    for exercise in exercises:
        name = exercise.name
        tried = {s: compare(run.answers[s], scheme.keys[name]) for s in _slots(run, exercise)}
        if not tried:
            verdicts[name] = _unanswered(name, failures)
            continue
        best = max(verdict.credit for verdict in tried.values())
        slots[name] = [slot for slot, verdict in tried.items() if verdict.credit == best]
        verdict = tried[slots[name][0]]
        verdicts[name] = replace(verdict, message=verdict.message[:999])  # it may quote the answer

    costly = failures[:1] if any(v.status == "error" for v in verdicts.values()) else []
    notes = [f"Cell {f.cell}: {f.message}" for f in failures if f in costly or not f.line]
    if not run.finished:
        notes.append(f"More than {MOST_STOPS} cells had to be stopped, so the rest did not run.")
    if any("lk.exercise(" in source for source in job.cells):
        notes.append("It calls lk.exercise, as the published solutions do.")

    job = replace(job, stops=run.stops)
    for name, verdict in _replay(job, run, verdicts, slots, scheme, launcher, seconds).items():
        verdicts[name] = verdict
        notes.append(f"`{name}` is right, but did not hold on changed data.")
    answers = {
        e.name: Answer(e.name, cells=[(n, code) for n, code in cells.items() if e.name in code])
        for e in exercises
    }
    return Marks(verdicts, failures[0] if failures else None, notes, answers)


def _replay(
    job: Job,
    run: Run,
    verdicts: dict[str, Verdict],
    slots: dict[str, list[Slot]],
    scheme: Scheme,
    launcher: Launcher,
    seconds: float,
) -> dict[str, Verdict]:
    """New verdicts for the answers that earned credit, but hold on none of the variants."""
    owed = {n: v.credit for n, v in verdicts.items() if v.credit and scheme.is_replayed(n)}
    held = dict.fromkeys(owed, 0.0)
    moved = set()
    for variant in scheme.variants:
        pending = [name for name in owed if held[name] < owed[name] and name in variant.keys]
        if not pending:
            continue
        replay = launcher.run(replace(job, data=variant.data), seconds)
        for name in pending:
            for slot in slots[name][:3]:  # the same places as before, so that guesses do not add up
                answer = replay.answers.get(slot)
                credit = compare(answer, variant.keys[name], any_rounding=True).credit
                held[name] = max(held[name], credit)
                if answer != run.answers[slot]:
                    moved.add(name)
    lowered = {}
    for name in owed:
        if held[name] < owed[name]:
            message = FRAGILE if name in moved else TYPED
            rest = f"\n{verdicts[name].message}" if owed[name] < 1 else ""
            lead = "In part: " if rest or held[name] else ""
            lowered[name] = Verdict("typed", held[name], lead + message + rest)
    return lowered


def _slots(run: Run, exercise: Exercise) -> list[Slot]:
    """Where to look for the answer, the likeliest place first.

    That is the last ``lk.check`` of it, and then any later value of its variable, in case the
    student went on to correct it. Where guessing would pay, only one value is taken.
    """
    order = sorted(run.answers, key=lambda slot: slot[1])  # a cell tried again keeps its place
    given = [slot for slot in order if slot[0] == exercise.name and run.answers[slot] is not None]
    checks = [position for position, slot in enumerate(given) if slot[2]]
    slots = given[checks[-1] :] if checks else given
    if not slots or not (exercise.hidden or exercise.choices):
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
        Failure(number, *run.errors[position], source[:5000])
        for position, (number, source) in enumerate(cells.items())
        if position in run.errors and source not in staged
    ]


def _unanswered(name: str, failures: list[Failure]) -> Verdict:
    for failure in failures:
        if re.search(rf"\b{name}\b", failure.source):
            first = "" if failure is failures[0] else "\nAn earlier error may be the cause."
            return Verdict("error", 0.0, f"Its cell did not finish. {failure.message}{first}")
    return replace(BLANK, message="Not answered.")

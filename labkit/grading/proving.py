"""Proving that a lab can be graded, and finding what ``lk.check`` needs to agree with grading."""

import random
import re
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from labkit.course.checks.open_models import practice_task
from labkit.course.exercises import require_usable
from labkit.course.keys import Key
from labkit.course.master import Lab, located
from labkit.course.personalising import VERSIONS
from labkit.course.variants import checksum, is_table
from labkit.errors import LabkitError
from labkit.grading import replay
from labkit.grading.launcher import Launcher
from labkit.grading.schemes import SOLUTION_SECONDS, Scheme, Variant, run_keys

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
OWN_SEED = re.compile(r"(seed|random_state|rng|RandomState)\W.*\b(student|my)_?(id|number)\b")


def verify_replay(lab: Lab, launcher: Launcher | None = None) -> dict[str, dict[str, Any]]:
    """Raise an error unless the lab can be graded fairly. Gives the fields to add to its keys."""
    if all(exercise.written for exercise in lab.exercises):
        return {}
    _refuse_hand_made_versions(lab)
    # Only the author's own code runs, so it needs no confinement.
    with nullcontext(launcher) if launcher else Launcher(confined=False) as running:
        # Grading tries four times as many, so what is found here is all but sure to be found.
        wanted = [1] * (len(replay.WANTED) // 4)
        scheme = replay.make_scheme(lab, running, seed=1, wanted=wanted)
        _require_own_generators(scheme, running)
        versions = [] if scheme.student_id is None else _versions(scheme, running)
    for exercise in lab.exercises:
        if exercise.name in scheme.unchanged:
            raise LabkitError(
                f"{lab.path}:{exercise.line}: `{exercise.name}` cannot be replayed: on variants "
                "of the data its solution fails, warns anew or gives much the same answer. If it "
                "does not come from lk.load or the lab's CSV or .xlsx files, or is read off, "
                "add replay=False."
            )
    return {name: _additions(name, scheme, versions) for name in scheme.keys}


def _additions(name: str, scheme: Scheme, versions: list[dict[str, Key]]) -> dict[str, Any]:
    if name in scheme.tasks:
        return {"expected": practice_task(scheme.tasks[name])}
    own = [_answers(keys[name]) for keys in versions]
    return {
        "versions": own if any(fields != own[0] for fields in own) else [],
        "replays": [_replay(name, scheme, v) for v in scheme.variants if name in v.keys],
    }


def _answers(key: Key) -> dict[str, Any]:
    return {"expected": key.expected, "also": key.also, "mistakes": key.mistakes}


def _replay(name: str, scheme: Scheme, variant: Variant) -> dict[str, Any]:
    key, data = variant.keys[name], variant.data
    tables = data.frames | {file: data.files[file] for file in data.files if is_table(file)}
    paid = [mistake for mistake in key.listed if mistake[-1]]
    return vars(variant.variation) | {
        "sums": {table: checksum(table, content) for table, content in tables.items()},
        "version": scheme.version,
        "key": _answers(key) | {"mistakes": paid, "tolerance": key.tolerance},
    }


def _versions(scheme: Scheme, launcher: Launcher) -> list[dict[str, Key]]:
    """The keys for each version of personal data, on each of which the solution must work."""
    lab, versions = scheme.lab, []
    for version in range(VERSIONS):
        solved = scheme.solve(launcher, version)
        replay.require_no_error(lab, solved.errors, f"on version {version} of the personal data")
        replay.require_useful_models(lab, solved.keys)
        for exercise in (exercise for exercise in lab.exercises if not exercise.written):
            with located(lab.path, exercise.line):
                try:
                    require_usable(exercise.name, solved.keys[exercise.name])
                except LabkitError as error:
                    raise LabkitError(f"On version {version} of the data, {error}") from None
        versions.append(solved.keys)
    return versions


def _refuse_hand_made_versions(lab: Lab) -> None:
    for cell in replay.solution_cells(lab):
        if found := OWN_SEED.search(cell.source):
            line = cell.line + cell.source.count("\n", 0, found.start())
            raise LabkitError(
                f"{lab.path}:{line}: A seed from the student's id gives answers that no key "
                "covers. For personal data, use lk.personal(data, student_id)."
            )


def _require_own_generators(scheme: Scheme, launcher: Launcher) -> None:
    """Refuse answers that depend on whether an earlier exercise drew its random numbers."""
    lab, job = scheme.lab, scheme.job_without_models
    if not re.search(r"(?i)random|\brng\b", "\n".join(job.cells)):
        return
    # Run the solution with each exercise's draws undone once it is over, as if it were skipped.
    cells, is_inside = [], False
    for cell, source in zip(replay.solution_cells(lab), job.cells):
        if not cell.public and not is_inside:
            cells.append(f"from {__name__} import rewinder\nrewind_ = rewinder(globals().values)")
        cells.append(source)
        is_inside = (is_inside or not cell.public) and not cell.exercise
        if cell.exercise:
            cells.append("rewind_()")
    run = launcher.run(replace(job, cells=cells, skippable={}), SOLUTION_SECONDS)
    keys = {name: key for name, key in scheme.keys.items() if name not in scheme.tasks}
    changed = replay.differing(keys, run_keys(run, {}))
    for exercise in (exercise for exercise in lab.exercises if exercise.name in changed):
        raise LabkitError(
            f"{lab.path}:{exercise.line}: `{exercise.name}` depends on the random numbers that an "
            "earlier exercise drew, so a student who skips that one would lose this one too. Have "
            "each exercise make its own generator with its own seed."
        )


def rewinder(values: Any) -> Any:
    """A function that puts every random generator back as it is now. It runs with the solution."""
    generators = [value for value in values() if isinstance(value, GENERATORS)]
    owners: list[Any] = [getattr(generator, "bit_generator", generator) for generator in generators]
    saved = [(owner, deepcopy(owner.__getstate__())) for owner in owners]
    numpy_state, python_state = np.random.get_state(), random.getstate()

    def rewind() -> None:
        for owner, state in saved:
            owner.__setstate__(state)
        np.random.set_state(numpy_state)
        random.setstate(python_state)

    return rewind

"""``Scheme``: what a lab's solution answers, which is all that marking compares with."""

from dataclasses import dataclass, field, replace
from typing import Any

from labkit.course.answers import Reading
from labkit.course.checks.open_models import OpenModelCheck
from labkit.course.comparing import compare
from labkit.course.containers import Plain
from labkit.course.keys import Key
from labkit.course.master import Lab
from labkit.course.personalising import version_of
from labkit.course.variants import Data, Variation
from labkit.errors import LabkitError
from labkit.grading.launcher import Launcher, Run
from labkit.grading.runner import Job
from labkit.grading.skipping import Skippable

SOLUTION_SECONDS = 600  # for one cell


@dataclass(frozen=True)
class Variant:
    variation: Variation
    data: Data
    keys: dict[str, Key]  # of the exercises whose answers it changes


@dataclass(frozen=True)
class Solved:
    keys: dict[str, Key]
    pickles: dict[str, str]  # only ever opened inside a submission's run
    errors: dict[int, tuple[int, str]]


@dataclass(frozen=True)
class Scheme:
    lab: Lab
    job: Job  # runs the solution
    keys: dict[str, Key]
    tasks: dict[str, Plain] = field(default_factory=dict)  # each open model's held-out rows
    uses: dict[str, list[str]] = field(default_factory=dict)  # the answers behind each solution
    student_id: str | None = None  # the master's, if it has personal data
    variants: list[Variant] = field(default_factory=list)
    least_seconds: float = 0  # for a cell, so that no time limit is too short for the solution
    _solved: dict[Any, Solved] = field(default_factory=dict, init=False, repr=False)

    @property
    def data(self) -> Data:
        return self.job.data

    @property
    def job_without_models(self) -> Job:
        """Open models take no part in replays or follow-through, so they need not predict."""
        readings = {n: reading for n, reading in self.job.readings.items() if n not in self.tasks}
        return replace(self.job, readings=readings)

    @property
    def skippable(self) -> Skippable:
        return self.job.skippable or {}

    @property
    def version(self) -> int:
        """The version of personal data that the master uses, and so does every replay."""
        return version_of(self.student_id or "")

    @property
    def readings(self) -> dict[str, Reading]:
        return {name: Reading.of(key) for name, key in self.keys.items()}

    def is_replayed(self, name: str) -> bool:
        return any(name in variant.keys for variant in self.variants)

    @property
    def unchanged(self) -> list[str]:
        """The exercises that ask for a replay, though no variant changed their answers."""
        return [e.name for e in self.lab.exercises if e.replay and not self.is_replayed(e.name)]

    def solve(
        self,
        launcher: Launcher,
        version: int,
        variant: Variant | None = None,
        mistakes: dict[str, str] | None = None,
    ) -> Solved:
        """Run the solution, once for the whole class, perhaps making some listed mistakes."""
        which = repr((version, variant and variant.variation, mistakes or None))
        if which not in self._solved:
            job = self.job_without_models if variant or mistakes else self.job
            job = replace(job, data=(variant or self).data, version=version)
            job = replace(job, mistakes=mistakes or {}, pickles=not mistakes)
            run = launcher.run(job, SOLUTION_SECONDS)
            if run.cut_short:
                raise LabkitError("The solution was stopped on this busy machine. Try again.")
            keys = run_keys(run, self.tasks)
            self._solved[which] = Solved(keys, dict(map(tuple, run.said("pickle"))), run.errors)
        return self._solved[which]


def run_keys(run: Run, tasks: dict[str, Plain]) -> dict[str, Key]:
    """The keys from a run of the solution. An open model's has the solution's score, or why not."""
    keys = {name: Key(**key) for name, key in run.said("key")}
    for (name, _, _), predicted in run.answers.items():
        task = tasks[name]
        verdict = compare(predicted, Key({p: task[p] for p in task if p != "truth"}))
        if verdict.status == "unmarked":
            keys[name] = Key(task | {"solution": OpenModelCheck(Key(task)).score(predicted)})
        else:
            keys[name] = Key(task | {"why": verdict.message})
    return keys

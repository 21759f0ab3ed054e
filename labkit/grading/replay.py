"""The marking scheme: what the solution answers on the lab's data, and on secret variants."""

import json
import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

import numpy as np

from labkit.course.answers import Plain
from labkit.course.comparing import Key, compare
from labkit.course.master import Cell, Lab
from labkit.data.catalog import catalog, raw_frame
from labkit.errors import LabkitError
from labkit.grading.confinement import DISK_MEGABYTES
from labkit.grading.launcher import Launcher, Run
from labkit.grading.runner import Job
from labkit.grading.supplying import Data
from labkit.grading.variants import KINDS, vary

SOLUTION_SECONDS = 600  # for one cell
# A round tries one variant of each kind. Each round is run unless every exercise has this many.
WANTED = [3, 3] + [2] * 4 + [1] * 14
PATIENCE = 10  # rounds to spend on a dict that is only partly moved: a part may be a constant
SLACKS = (0.02, 0.005, 0.001)  # tolerances on a variant, for a student who rounds along the way


@dataclass(frozen=True)
class Variant:
    data: Data
    keys: dict[str, Key]  # of the exercises whose answers it changes


@dataclass(frozen=True)
class Scheme:
    lab: Lab
    data: Data
    keys: dict[str, Key]
    skippable: dict[str, list[str]]
    variants: list[Variant] = field(default_factory=list)
    least_seconds: float = 0  # for a cell, so that no time limit is too short for the solution

    def is_replayed(self, name: str) -> bool:
        return any(name in variant.keys for variant in self.variants)

    @property
    def unchanged(self) -> list[str]:
        """The exercises that ask for a replay, though no variant changed their answers."""
        return [e.name for e in self.lab.exercises if e.replay and not self.is_replayed(e.name)]


def verify_replay(lab: Lab, launcher: Launcher | None = None) -> None:
    """Raise an error unless each solution repeats, and each replayed one changes with the data."""
    if all(exercise.written for exercise in lab.exercises):
        return
    # Only the author's own code runs, so it needs no confinement.
    with nullcontext(launcher) if launcher else Launcher(confined=False) as running:
        # Grading tries four times as many, so what is found here is all but sure to be found.
        scheme = make_scheme(lab, running, seed=1, wanted=[1] * (len(WANTED) // 4))
    for exercise in lab.exercises:
        if exercise.name in scheme.unchanged:
            raise LabkitError(
                f"{lab.path}:{exercise.line}: `{exercise.name}` cannot be replayed: on variants "
                "of the data its solution fails, warns anew or gives much the same answer. If it "
                "does not come from lk.load or the lab's CSV or .xlsx files, or is read off, "
                "add replay=False."
            )


def make_scheme(lab: Lab, launcher: Launcher, seed: int, wanted: Sequence[int] = WANTED) -> Scheme:
    """Run the solution in full once, and then on variants until each answer has been moved."""
    cells = [cell for cell in lab.cells if cell.kind == "code" and "notes" not in cell.tags]
    job = Job([cell.source.strip() for cell in cells], lab_data(lab), exercises=lab.exercises)
    launcher.preload(_imports(job.cells))
    run = launcher.run(job, SOLUTION_SECONDS)
    for position, (line, message) in run.errors.items():
        if "raises-exception" not in cells[position].tags:
            where = f"{lab.path}:{cells[position].line + max(line - 1, 0)}"
            raise LabkitError(
                f"{where}: The solution fails when run as a submission is. {message} "
                "(Any file that it needs must be listed under `files` in the header.)"
            )
    launcher.preload(run.said("modules")[0][0])
    scheme = Scheme(lab, job.data, _keys(run), _skippable(cells, run))
    # Skip nothing unless the solution, run as a submission will be, still gets full marks.
    for skippable in (scheme.skippable, {}):
        job = replace(job, skippable=skippable)
        rerun = launcher.run(job, SOLUTION_SECONDS)
        again = _keys(rerun)
        unstable = [
            name
            for name, key in scheme.keys.items()
            if key.expected is not None
            and (name not in again or compare(again[name].expected, key).credit < 1)
        ]
        if not unstable:
            variants = _variants(scheme, launcher, job, run, seed, wanted)
            return Scheme(lab, job.data, scheme.keys, skippable, variants, int(5 * rerun.longest))
    line = next(exercise.line for exercise in lab.exercises if exercise.name == unstable[0])
    raise LabkitError(
        f"{lab.path}:{line}: `{unstable[0]}` differs from run to run. Give it a seed."
    )


def _skippable(cells: list[Cell], run: Run) -> dict[str, list[str]]:
    """What each of the students' cells defines, for those that never did anything else."""
    defined = [(cells[position], names) for position, names in run.said("defines")]
    needed = {cell.source.strip() for cell, names in defined if names is None or not cell.public}
    return {c.source.strip(): names for c, names in defined if c.source.strip() not in needed}


def _variants(
    scheme: Scheme, launcher: Launcher, job: Job, first: Run, seed: int, wanted: Sequence[int]
) -> list[Variant]:
    """For each replayed exercise, a variant of each kind or at least of one; widest first."""
    replayed = [exercise.name for exercise in scheme.lab.exercises if exercise.replay]
    # By kind and exercise, the least that a typed-in answer has earned on a variant so far.
    least = {kind: dict.fromkeys(replayed, 1.0) for kind in KINDS}
    tried: list[tuple[Variant, dict[str, float]]] = []
    variants: list[Variant] = []
    for attempt, enough in enumerate(wanted):
        has_enough = all(sum(name in v.keys for v in variants) >= enough for name in replayed)
        leaks = any(all(least[kind][name] for kind in KINDS) for name in replayed)
        if has_enough and (not leaks or attempt >= PATIENCE):
            break
        for number, kind in enumerate(KINDS):
            if not any(least[kind].values()):
                continue
            data = vary(scheme.data, kind, np.random.default_rng([seed, attempt, number]))
            run = launcher.run(replace(job, data=data), SOLUTION_SECONDS)
            # A new warning, such as of separation, means that right methods may disagree.
            if set(run.errors) - set(first.errors) or _warnings(run) - _warnings(first):
                continue
            keys, earned = {}, {}
            for name, key in _keys(run).items():
                key, credit = _loosened(scheme.keys[name], key)
                if name in replayed and credit < least[kind][name]:
                    keys[name], earned[name] = key, credit
            if keys:
                least[kind] |= earned
                tried.append((Variant(data, keys), earned))
        variants = _strictest(tried)
    return sorted(variants, key=lambda variant: -len(variant.keys))


def _strictest(tried: list[tuple[Variant, dict[str, float]]]) -> list[Variant]:
    """Use a variant for an exercise only if a typed-in answer earns no less on any other.

    Holding on one variant is enough, and some parts of an answer move less readily than others.
    """
    variants = []
    for variant, earned in tried:
        keys = {
            name: key
            for name, key in variant.keys.items()
            if all(earned[name] <= other.get(name, 1) for _, other in tried)
        }
        if keys:
            variants.append(Variant(variant.data, keys))
    return variants


def _loosened(original: Key, key: Key) -> tuple[Key, float]:
    """A variant's key, as lenient as is safe, and the credit left to a typed-in answer."""
    typed = [_rounded(original.expected, digits) for digits in (2, 3, 4, 17)]
    earned = [compare(answer, original).credit for answer in typed]

    def typed_credit(tolerance: float) -> float:
        loose = replace(key, tolerance=tolerance)
        held = [compare(answer, loose, any_rounding=True).credit for answer in typed]
        return max(map(min, earned, held))

    if _has_nan(key) and not _has_nan(original):
        return key, 1
    credit = typed_credit(2 * key.tolerance)
    safe = [slack for slack in SLACKS if typed_credit(4 * slack) <= credit]
    return replace(key, tolerance=max([key.tolerance, *safe])), credit


def _has_nan(key: Key) -> bool:
    return key.expected is None or '"nan"' in json.dumps(key.expected)


def _rounded(answer: Plain, digits: int) -> Plain:
    return json.loads(json.dumps(answer), parse_float=lambda x: float(f"{float(x):.{digits}g}"))


def _keys(run: Run) -> dict[str, Key]:
    return {name: Key(**key) for name, key in run.said("key")}


def _warnings(run: Run) -> set[tuple[int, str]]:
    return {(cell, category) for cell, category in run.said("warning")}


def _imports(sources: list[str]) -> list[str]:
    return re.findall(r"(?m)^(?:import|from) +([\w.]+)", "\n".join(sources))


def lab_data(lab: Lab) -> Data:
    """The data sets that the lab names, and its own files."""
    code = "\n".join(cell.source for cell in lab.cells if cell.kind == "code")
    quoted = set(re.findall(r"""["'](\w+)(?=["'])""", code))
    # Of a downloaded set, only a load is a sure sign: "obesity" may be a column's name.
    names = [n for n, e in catalog().items() if n in (lab.downloads if "url" in e else quoted)]
    if sum((lab.path.parent / name).stat().st_size for name in lab.files) > DISK_MEGABYTES * 2**19:
        raise LabkitError(f"{lab.path}: A graded lab's files can total {DISK_MEGABYTES // 2} MB.")
    return Data({name: raw_frame(name) for name in names}, lab.contents())

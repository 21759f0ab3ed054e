"""Making the marking scheme: running the solution on the lab's data, and on secret variants."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from labkit.course import containers
from labkit.course.answers import Reading
from labkit.course.checks.open_models import held_out_task
from labkit.course.comparing import compare
from labkit.course.containers import Plain
from labkit.course.declaring import HIGHER_IS_BETTER
from labkit.course.keys import Key
from labkit.course.master import Cell, Lab, located
from labkit.course.variants import KINDS, Data, Variation
from labkit.data.catalog import catalog, raw_frame
from labkit.display import number
from labkit.errors import LabkitError
from labkit.grading.confinement import DISK_MEGABYTES
from labkit.grading.launcher import Launcher, Run
from labkit.grading.runner import Job
from labkit.grading.schemes import SOLUTION_SECONDS, Scheme, Variant, run_keys
from labkit.grading.skipping import Skippable

__all__ = ["WANTED", "Scheme", "lab_data", "make_scheme"]

Map = Callable[..., Iterable[Run]]

# A round tries one variant of each kind. Each round is run unless every exercise has this many.
WANTED = [3, 3] + [2] * 4 + [1] * 14
PATIENCE = 10  # rounds to spend on a dict that is only partly moved: a part may be a constant
SLACKS = (0.02, 0.005, 0.001)  # tolerances on a variant, for a student who rounds along the way


def make_scheme(
    lab: Lab, launcher: Launcher, seed: int, wanted: Sequence[int] = WANTED, each: Map = map
) -> Scheme:
    """Run the solution in full once, and then on variants until each answer has been moved.

    ``each`` may be a pool's ``map``, to run the variants of a round side by side.
    """
    cells = solution_cells(lab)
    job = Job([cell.source.strip() for cell in cells], lab_data(lab), exercises=lab.exercises)
    launcher.preload(_imports(job.cells))
    run = launcher.run(job, SOLUTION_SECONDS)
    require_no_error(lab, run.errors, "when run as a submission is")
    launcher.preload(run.said("modules")[0][0])
    keys, tasks = run_keys(run, {}), {}
    for exercise in (exercise for exercise in lab.exercises if exercise.holdout):
        with located(lab.path, exercise.line):
            path = lab.path.parent / exercise.holdout
            tasks[exercise.name] = held_out_task(keys[exercise.name].expected, path)
    if tasks:  # now that the rows are known, the solution can predict them
        readings = {name: Reading.of(Key(task)) for name, task in tasks.items()}
        job = replace(job, readings=readings, reading_seconds=SOLUTION_SECONDS)
        keys = run_keys(launcher.run(replace(job, skippable={}), SOLUTION_SECONDS), tasks)
        require_useful_models(lab, keys)
    uses = {name: used for name, _, used in run.said("trace")}
    student_id = next((given for (given,) in reversed(run.said("personal"))), None)
    # Skip nothing unless the solution, run as a submission will be, still gets full marks.
    compared = {e.name: Reading(e.compare) for e in lab.exercises if e.compare}
    for skippable in (_skippable(cells, run), {}):
        job = replace(job, skippable=skippable, readings=job.readings | compared)
        rerun = launcher.run(job, SOLUTION_SECONDS)
        unstable = differing(keys, run_keys(rerun, tasks))
        if not unstable:
            scheme = Scheme(lab, job, keys, tasks, uses, student_id)
            variants = _variants(scheme, launcher, run, seed, wanted, each)
            return replace(scheme, variants=variants, least_seconds=int(5 * rerun.longest))
    line = next(exercise.line for exercise in lab.exercises if exercise.name == unstable[0])
    raise LabkitError(
        f"{lab.path}:{line}: `{unstable[0]}` differs from run to run. Give it a seed."
    )


def solution_cells(lab: Lab) -> list[Cell]:
    return [cell for cell in lab.cells if cell.kind == "code" and "notes" not in cell.tags]


def require_no_error(lab: Lab, errors: dict[int, tuple[int, str]], when: str) -> None:
    cells = solution_cells(lab)
    for position, (line, message) in errors.items():
        if "raises-exception" not in cells[position].tags:
            where = f"{lab.path}:{cells[position].line + max(line - 1, 0)}"
            raise LabkitError(
                f"{where}: The solution fails {when}. {message} "
                "(Any file that it needs must be listed under `files` in the header.)"
            )


def require_useful_models(lab: Lab, keys: dict[str, Key]) -> None:
    """Refuse an open model whose solution cannot predict, or is no better than a constant."""
    for exercise in (exercise for exercise in lab.exercises if exercise.holdout):
        task = keys[exercise.name].expected
        with located(lab.path, exercise.line):
            if "why" in task:
                raise LabkitError(f"`{exercise.name}` cannot predict the holdout. {task['why']}")
            gain = task["solution"] - task["baseline"]
            if (gain if exercise.score in HIGHER_IS_BETTER else -gain) <= 0:
                raise LabkitError(
                    f"On the holdout, `{exercise.name}` has {exercise.score} "
                    f"{number(task['solution'])}, which is no better than a constant guess."
                )


def differing(keys: dict[str, Key], again: dict[str, Key]) -> list[str]:
    """The exercises to which a second run of the solution gave other answers."""
    return [
        name
        for name, key in keys.items()
        if name not in again
        or (again[name].expected != key.expected and compare(again[name].expected, key).credit < 1)
    ]


def _skippable(cells: list[Cell], run: Run) -> Skippable:
    """What each of the students' cells defines, for those that never did anything else."""
    defined = [(cells[position], names) for position, names in run.said("defines")]
    needed = {cell.source.strip() for cell, names in defined if names is None or not cell.public}
    return {c.source.strip(): names for c, names in defined if c.source.strip() not in needed}


def _variants(
    scheme: Scheme, launcher: Launcher, first: Run, seed: int, wanted: Sequence[int], each: Map
) -> list[Variant]:
    """For each replayed exercise, a variant of each kind or at least of one; widest first."""
    replayed = [exercise.name for exercise in scheme.lab.exercises if exercise.replay]
    # By kind and exercise, the least that a typed-in answer has earned on a variant so far.
    least = {kind: dict.fromkeys(replayed, 1.0) for kind in KINDS}
    job = scheme.job_without_models
    tried: list[tuple[Variant, dict[str, float]]] = []
    variants: list[Variant] = []
    for attempt, enough in enumerate(wanted):
        has_enough = all(sum(name in v.keys for v in variants) >= enough for name in replayed)
        leaks = any(all(least[kind][name] for kind in KINDS) for name in replayed)
        if has_enough and (not leaks or attempt >= PATIENCE):
            break
        variations = [
            Variation(kind, [seed, attempt, position])
            for position, kind in enumerate(KINDS)
            if any(least[kind].values())
        ]
        jobs = [replace(job, data=variation.data(scheme.data)) for variation in variations]
        runs = each(lambda varied: launcher.run(varied, SOLUTION_SECONDS), jobs)
        for variation, varied, run in zip(variations, jobs, runs):
            kind, data = variation.kind, varied.data
            # A new warning, such as of separation, means that right methods may disagree.
            if set(run.errors) - set(first.errors) or _warnings(run) - _warnings(first):
                continue
            keys, earned = {}, {}
            found = run_keys(run, {})
            for name in (name for name in replayed if name in found):
                key, credit = _loosened(scheme.keys[name], found[name])
                if credit < least[kind][name]:
                    keys[name], earned[name] = key, credit
            if keys:
                least[kind] |= earned
                tried.append((Variant(variation, data, keys), earned))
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
            variants.append(replace(variant, keys=keys))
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
    expected = key.expected["coef"] if containers.kind(key.expected) == "model" else key.expected
    return expected is None or '"nan"' in json.dumps(expected)


def _rounded(answer: Plain, digits: int) -> Plain:
    return json.loads(json.dumps(answer), parse_float=lambda x: float(f"{float(x):.{digits}g}"))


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

"""Telling a computed answer from a typed-in one, in the notebook as grading will.

Grading runs a notebook again on secret variants of the data. ``lk.check`` rehearses that: it runs
again only the statements behind one answer, on a few other variants whose keys it carries.
"""

import ast
import os
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from unittest.mock import patch

import labkit
from labkit.course import personalising
from labkit.course.answers import Reading
from labkit.course.comparing import Verdict, compare
from labkit.course.containers import Plain, kind
from labkit.course.history import History
from labkit.course.isolating import isolated
from labkit.course.keys import Key
from labkit.course.limits import TooSlowError, time_limit
from labkit.course.redirecting import file_name, frame_file, redirected
from labkit.course.tracing import names_read
from labkit.course.variants import Variation, checksum, is_table
from labkit.data import catalog
from labkit.paths import DATA

SECONDS = 20
TYPED = (
    "The value is right, but it is typed in: it stays the same when your code is run on changed "
    "data. To earn the points, compute it from the data or the fitted model, and copy no number "
    "from a printed table."
)
FRAGILE = (
    "The value is right, but not when your code is run on changed data. To earn the points, find "
    "what is typed in, such as a coefficient, a count or a row's position, and compute it instead. "
    "Round only at the end."
)
UNTESTED = (
    "Your code could not be run again here, so make sure of one thing yourself: a number that is "
    "typed in or copied from a printed table earns nothing."
)


class CannotTellError(BaseException):
    """The rehearsal is not what grading would see. A student's ``except`` must not catch this."""


def held_credit(first: Plain, again: Plain, key: Key) -> float:
    """What an answer earns on a variant, given what it was on the lab's own data."""
    if again == first and kind(key.expected) != "parts":  # of which some may be constants
        return 0.0
    return compare(again, key, any_rounding=True).credit


def typed_verdict(verdict: Verdict, held: float, has_moved: bool) -> Verdict:
    """What becomes of a verdict whose credit does not hold on changed data."""
    rest = f"\n{verdict.message}" if verdict.credit < 1 else ""
    lead = "In part: " if rest or held else ""
    message = lead + (FRAGILE if has_moved else TYPED) + rest
    return Verdict("typed", held, message, verdict.mistake)


def rehearsed(verdict: Verdict, given: Plain, key: Key, history: History) -> Verdict:
    """The verdict on an answer that earned credit, once it has been tried on changed data."""
    used = names_read(ast.parse(key.compare.strip())) - {history.name}
    statements = history.needed(used, with_calls=kind(key.expected) == "plot" or bool(key.compare))
    run = partial(_run, statements, history, Reading.of(key))
    # A variant forgives rounding along the way. That could hide a copied number on these variants
    # and not on grading's, so code that has such a number gets no forgiveness here.
    strict = {"tolerance": key.tolerance} if any(map(_has_long_number, statements)) else {}
    held, has_moved = 0.0, False
    with suppress(CannotTellError, TooSlowError, RecursionError), time_limit(SECONDS):
        for replay in key.replays:
            again = run(replay)
            varied = replace(key, **replay["key"] | strict)
            held, has_moved = (
                max(held, held_credit(given, again, varied)),
                has_moved or again != given,
            )
            if held >= verdict.credit:
                return verdict
        # The record of what ran may be incomplete, so see that it gives the answer at all.
        if compare(run(None), key).credit >= verdict.credit:
            return typed_verdict(verdict, held, has_moved)
    return replace(verdict, message=f"{verdict.message}\n{UNTESTED}")


def _has_long_number(statement: ast.stmt) -> bool:
    numbers = [getattr(node, "value", None) for node in ast.walk(statement)]
    return any(isinstance(number, float) and float(f"{number:.2g}") != number for number in numbers)


def _run(
    statements: list[ast.stmt], history: History, reading: Reading, replay: dict[str, Any] | None
) -> Plain:
    """The answer that the statements give on a variant, or with None on the data as they are."""
    variables: dict[str, Any] = {"__name__": "__main__", "input": lambda *_: "", "display": print}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        if replay:
            supply = _Supply(replay, folder)
            code = "\n".join(map(ast.unparse, statements))
            stack.enter_context(redirected(supply.frames, supply.find, variables, code))
            version = partial(personalising.version, number=replay["version"])
            stack.enter_context(
                patch.object(labkit, "personal", lambda data, *_, **__: version(data))
            )
        stack.callback(setattr, personalising, "latest_id", personalising.latest_id)
        isolation = stack.enter_context(isolated(folder))
        for statement in statements:
            # Colab would ask again for an upload, or for leave to open a drive.
            if "colab" not in str(getattr(statement, "module", "")):
                with suppress(Exception, SystemExit):
                    exec(compile(ast.Module([statement], []), "<rehearsal>", "exec"), variables)
        try:
            value = eval(compile(ast.Expression(history.answer), "<rehearsal>", "eval"), variables)
            answer = reading.read(history.name, value, variables)
        except Exception:
            answer = None
        if replay and any(map(_holds_data, set(isolation.read) - supply.originals)):
            raise CannotTellError  # it was read in a way that could not be changed
        return answer


def _holds_data(path: str) -> bool:
    is_library = "-packages" in path or Path(path).parent == DATA
    return not is_library and (is_table(path) or path.endswith((".pkl", ".parquet", ".json")))


class _Supply:
    """One variant, made from the student's own copy of the data."""

    def __init__(self, replay: dict[str, Any], folder: Path) -> None:
        self.variation, self.checksums = Variation(replay["kind"], replay["seed"]), replay["sums"]
        self.folder = folder
        self.originals: set[str] = set()
        self.frames = {
            name: self._checked(name, self.variation.frame(name, catalog.raw_frame(name)))
            for name in self.checksums
            if not is_table(name) and catalog.is_available(name)
        }

    def find(self, path: str) -> Path | None:
        same = [name for name in self.checksums if PurePosixPath(name).name == file_name(path)]
        if Path(path).parent == self.folder:
            return None
        if len(same) != 1 or not os.path.isfile(path):
            return frame_file(self.frames, file_name(path), self.folder)
        self.originals.add(os.path.abspath(path))
        varied = self._checked(same[0], self.variation.file(same[0], Path(path).read_bytes()))
        (self.folder / file_name(path)).write_bytes(varied)
        return self.folder / file_name(path)

    def _checked(self, name: str, table: Any) -> Any:
        if checksum(name, table) != self.checksums[name]:  # the file was edited, say
            raise CannotTellError
        return table

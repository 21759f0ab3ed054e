"""The further runs behind a mark: replays on changed data, and follow-through.

Follow-through asks whether an answer would be right but for an earlier wrong one, in two ways:

    repair    run the student's code with the solution's value in place of the earlier answer
    mistake   run the solution with the listed mistake that the student made

Only the credit is taken from these runs. No value or message of theirs reaches the student.
"""

from collections.abc import Callable
from dataclasses import replace

from labkit.course.comparing import NOT_RIGHT, Verdict, compare
from labkit.course.keys import Key
from labkit.course.rehearsing import held_credit, typed_verdict
from labkit.grading.launcher import Launcher, Run
from labkit.grading.runner import Job
from labkit.grading.schemes import Scheme, Variant

Slot = tuple[str, int, bool]  # an exercise, a cell, and whether lk.check was given the value

MOST_SLOTS = 3


class Confirmation:
    """Reruns one submission. ``slots`` are the places where its first run gave each answer."""

    def __init__(
        self,
        scheme: Scheme,
        launcher: Launcher,
        job: Job,
        first: Run,
        seconds: float,
        version: int,
        keys: dict[str, Key],
        slots: dict[str, list[Slot]],
    ) -> None:
        self.scheme, self.launcher, self.first = scheme, launcher, first
        self.version, self.keys = version, keys
        self.seconds = 2 * seconds  # so that what only just finished is sure to finish again
        self.exercises = {e.name: e for e in scheme.lab.exercises if not (e.by_hand or e.holdout)}
        # The same places in every run, so that guesses do not add up.
        self.slots = {name: slots[name][:MOST_SLOTS] for name in self.exercises if slots[name]}
        last = max((slot[1] for found in self.slots.values() for slot in found), default=0)
        cells = job.cells if first.said("misplaced") else job.cells[: last + 1]
        readings = {name: job.readings[name] for name in self.slots}
        self.job = replace(
            job, cells=cells, answers=list(self.slots), readings=readings, stops=first.stops
        )
        self.runs: dict[str, Run] = {}

    @property
    def is_cut_short(self) -> bool:
        return any(run.cut_short for run in [self.first, *self.runs.values()])

    def replayed(self, verdicts: dict[str, Verdict]) -> dict[str, Verdict]:
        """The verdicts, with less credit for an answer that holds on none of the variants."""
        return {
            name: self._replayed(name, verdict) if self.scheme.is_replayed(name) else verdict
            for name, verdict in verdicts.items()
        }

    def followed(
        self, verdicts: dict[str, Verdict], uses: dict[str, list[str]]
    ) -> tuple[dict[str, Verdict], dict[str, list[str]]]:
        """The verdicts after follow-through, and the wrong answers that each one builds on."""
        faulty = [name for name in self.slots if verdicts[name].status in NOT_RIGHT]
        after, follows = dict(verdicts), {}
        for position, name in enumerate(faulty):
            repaired = [other for other in faulty[:position] if other in uses.get(name, [])]
            mistaken = [
                other
                for other in faulty[:position]
                if other in self.scheme.uses.get(name, []) and verdicts[other].mistake
            ]
            credit, causes = self._repaired_credit(name, repaired), repaired
            if credit < 1 and mistaken:
                hints = {other: verdicts[other].mistake for other in mistaken}
                credit, causes = max(
                    (credit, causes), (self._mistaken_credit(name, hints), mistaken)
                )
            if credit > verdicts[name].credit:
                after[name], follows[name] = self._follow_verdict(credit, causes), causes
        return after, follows

    def _replayed(self, name: str, verdict: Verdict) -> Verdict:
        held, has_moved, stopped = 0.0, False, None
        for variant in self._variants(name):
            if held >= verdict.credit:
                break
            run = self._run(variant, [])
            held = max(held, self._held(name, run, variant.keys[name]))
            has_moved |= any(run.answers.get(s) != self.first.answers[s] for s in self.slots[name])
            stopped = stopped or self._new_stop(name, run)
        if held >= verdict.credit or (stopped and self.is_cut_short):
            return verdict
        if stopped:
            return Verdict("error", held, f"It did not finish on changed data. {stopped}")
        return typed_verdict(verdict, held, has_moved)

    def _new_stop(self, name: str, run: Run) -> str | None:
        """Why a replay was stopped before it reached this answer, if it was."""
        last = max(slot[1] for slot in self.slots[name])
        stops = [
            message
            for cell, (line, message) in run.errors.items()
            if not line and cell <= last and cell not in self.first.stops
        ]
        return next(iter(stops), None)

    def _repaired_credit(self, name: str, repaired: list[str]) -> float:
        if not repaired:
            return 0.0
        run = self._run(None, repaired)
        credit = max(compare(run.answers.get(s), self.keys[name]).credit for s in self.slots[name])

        def held(variant: Variant) -> float:
            key, again = variant.keys[name], self._run(variant, repaired).answers
            return max(held_credit(run.answers.get(s), again.get(s), key) for s in self.slots[name])

        return self._confirmed(name, credit, held)

    def _mistaken_credit(self, name: str, hints: dict[str, str]) -> float:
        mistakes = {
            other: next(
                text for text, said, _ in self.exercises[other].listed_mistakes if said == hint
            )
            for other, hint in hints.items()
        }
        key = self.scheme.solve(self.launcher, self.version, None, mistakes).keys.get(name)
        if key is None:
            return 0.0
        credit = max(compare(self.first.answers[s], key).credit for s in self.slots[name])

        def held(variant: Variant) -> float:
            keys = self.scheme.solve(self.launcher, self.scheme.version, variant, mistakes).keys
            if name not in keys:
                return 0.0
            loose = replace(keys[name], tolerance=variant.keys[name].tolerance)
            return self._held(name, self._run(variant, []), loose)

        return self._confirmed(name, credit, held)

    def _confirmed(self, name: str, credit: float, held: Callable[[Variant], float]) -> float:
        """As much of the credit as holds on some variant, if the answer is replayed."""
        best = 0.0 if self.scheme.is_replayed(name) else credit
        for variant in self._variants(name):
            if best < credit:
                best = max(best, held(variant))
        return min(credit, best)

    def _follow_verdict(self, credit: float, causes: list[str]) -> Verdict:
        named = [f"`{name}`" for name in causes if not self.exercises[name].hidden]
        message = (
            f"{'This' if credit == 1 else 'In part, this'} follows rightly from your own "
            f"{' and '.join(named) or 'earlier answer'}. A mistake there costs points only once."
        )
        return Verdict("right" if credit == 1 else "partial", credit, message)

    def _variants(self, name: str) -> list[Variant]:
        return [variant for variant in self.scheme.variants if name in variant.keys]

    def _held(self, name: str, run: Run, key: Key) -> float:
        first = self.first.answers
        return max(held_credit(first[s], run.answers.get(s), key) for s in self.slots[name])

    def _run(self, variant: Variant | None, repaired: list[str]) -> Run:
        which = repr((variant and variant.variation, repaired))
        if which not in self.runs:
            version = self.scheme.version if variant else self.version
            job = replace(self.job, data=(variant or self.scheme).data, version=version)
            if repaired:
                right = self.scheme.solve(self.launcher, version, variant).pickles
                repairs = {n: (self.slots[n][0][1], right[n]) for n in repaired if n in right}
                job = replace(job, repairs=repairs)
            self.runs[which] = self.launcher.run(job, self.seconds)
        return self.runs[which]

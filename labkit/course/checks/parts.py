"""A dict of answers, each of which earns an equal share of the points."""

from collections.abc import Callable
from dataclasses import replace

from labkit.course.checks.base import BLANK, RIGHT, Check, Verdict, wrong
from labkit.course.containers import Plain, kind
from labkit.course.keys import Key
from labkit.course.matching import Match, reshape, term


class PartsCheck(Check):
    def __init__(self, key: Key, check_for: Callable[[Key], Check]) -> None:
        super().__init__(key)
        self.check_for = check_for

    def summary(self, answer: Plain) -> str:
        return "; ".join(
            f"{name} = {self.check_for(Key(part)).summary(part) if part is not None else '...'}"
            for name, part in answer["parts"].items()
        )

    def fault(self) -> str:
        faults = (self._check(name).fault() for name in self.key.expected["parts"])
        return next(filter(None, faults), "")

    def match(self, given: Plain, target: Plain) -> Match:
        return Match.EXACT if given == target else Match.NONE

    def judge(self, given: Plain, any_rounding: bool = False) -> Verdict:
        parts = self._parts(given)
        if not parts:
            names = ", ".join(self.key.expected["parts"])
            return wrong(f"The answer is a dict with the keys {names}.")
        verdicts = {
            name: BLANK
            if parts.get(name) is None
            else self._check(name).judge(parts[name], any_rounding)
            for name in self.key.expected["parts"]
        }
        credit = sum(verdict.credit for verdict in verdicts.values()) / len(verdicts)
        if credit == 1:
            return RIGHT
        faulty = {name: verdict for name, verdict in verdicts.items() if verdict.credit < 1}
        for mistake, hint, _ in self.key.listed:  # two may share a part: prefer the whole match
            if mistake == given:
                named = replace(wrong(hint), mistake=hint)
                faulty |= {name: named for name in faulty if parts.get(name) is not None}
        hints = [verdict.mistake for verdict in faulty.values()]
        if len(set(hints)) == 1:  # one mistake explains all that is wrong
            credit = max([credit, *(s for _, hint, s in self.key.listed if hint == hints[0])])
        sharing: dict[str, list[str]] = {}
        for name, verdict in faulty.items():
            sharing.setdefault(verdict.message, []).append(f"`{name}`")
        message = "\n".join(f"{', '.join(names)}: {note}" for note, names in sharing.items())
        status = "partial" if credit else "wrong"
        return Verdict(status, credit, message, next(filter(None, hints), ""))

    def _check(self, name: str) -> Check:
        """The check of one part. A mistake may leave the part out, or have it right."""
        key = replace(self.key, expected=self.key.expected["parts"][name], mistakes=[], also=[])
        also = [
            part for other in self.key.also if (part := self._parts(other).get(name)) is not None
        ]
        exact = self.check_for(key)
        listed = [(self._parts(mistake).get(name), hint) for mistake, hint, _ in self.key.listed]
        mistakes = [
            (part, hint)
            for part, hint in listed
            if part is not None and exact.match(part, key.expected) < Match.EXACT
        ]
        return self.check_for(replace(key, mistakes=mistakes, also=also))

    def _parts(self, answer: Plain) -> dict[str, Plain]:
        """The named parts of a dict or a Series; a plain list gives them in order."""
        answer, wanted = reshape(answer, "series"), list(self.key.expected["parts"])
        if kind(answer) != "series":
            return {}
        labels = answer["labels"] or (wanted if len(answer["values"]) == len(wanted) else [])
        found = dict(zip(map(term, labels), answer["values"]))
        return {name: found[term(name)] for name in wanted if term(name) in found}

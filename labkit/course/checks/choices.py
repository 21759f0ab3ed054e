"""Multiple choice: a letter, a list of letters, or an option's own text."""

from string import ascii_lowercase

from labkit.course.checks.base import Check
from labkit.course.checks.values import brief
from labkit.course.containers import Plain, kind
from labkit.course.matching import Match, reshape, term


class ChoiceCheck(Check):
    @property
    def options(self) -> dict[str, str]:
        return dict(zip(ascii_lowercase, self.key.choices))

    def summary(self, answer: Plain) -> str:
        shown = "; ".join(f"({letter}) {self.options[letter]}" for letter in self._chosen(answer))
        return shown or brief(answer)

    def fault(self) -> str:
        if self._chosen(self.key.expected):
            return ""
        return "must be the letter of one of the choices, or a list of them."

    def match(self, given: Plain, target: Plain) -> Match:
        chosen = self._chosen(given)
        return Match.EXACT if chosen and chosen == self._chosen(target) else Match.NONE

    def diagnose(self, given: Plain) -> str:
        if not self._chosen(given):
            return f"Answer with a letter in quotes, from a to {max(self.options)}."
        if given in self.key.choices and given.lower() in self.options:
            return (
                f"That was read as ({self._letter(given)}) {given}, which is not the right choice. "
                "To choose by letter, write the letter in lower case."
            )
        return "That is not the right choice."

    def _chosen(self, answer: Plain) -> list[str]:
        """The letters that an answer names, or none if it names anything else."""
        if not isinstance(answer, dict) and (letter := self._letter(answer)):
            return [letter]
        series = reshape(answer, "series")
        letters = list(map(self._letter, series["values"])) if kind(series) == "series" else []
        if not all(letters):
            return []
        return letters if self.key.ordered else sorted(letters)

    def _letter(self, value: Plain) -> str:
        """Options may be letters themselves, so the exact spellings come before the loose ones."""
        text, options = str(value).strip(), self.options
        spellings = [
            [letter for letter in options if letter == text],
            [letter for letter in options if options[letter] == text],
            [letter for letter in options if letter == term(value).strip("().")],
            [letter for letter in options if term(options[letter]) == term(value)],
        ]
        return next((letters[0] for letters in spellings if letters), "")

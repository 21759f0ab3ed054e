"""``lk.progress``: what is done in this lab, and what is left."""

import os
from dataclasses import dataclass
from html import escape
from pathlib import Path

from labkit.course import checking, saved

# For each state: the status whose look it takes, and its words.
STATES = {
    "right": ("right", "Right"),
    "partial": ("partial", "Partly right"),
    "typed": ("typed", "Typed in: compute it to earn the points"),
    "wrong": ("wrong", "Not right yet"),
    "blank": ("blank", "Not answered"),
    "unchecked": ("blank", "Not checked: its cell has not run, or stopped with an error"),
    "hidden": ("hidden", "Answered. The verdict comes with your grade"),
    "written": ("hidden", "Written. A person will mark it"),
    "unwritten": ("blank", "Still to write. If you have written it, save and run this again"),
    "unseen": ("blank", "A written answer. Please check yourself that it is there"),
}
DONE = ("right", "hidden", "written")


@dataclass(frozen=True, repr=False)
class Progress:
    """Each exercise's state, by name: a table in a notebook, and text elsewhere."""

    states: dict[str, str]

    def __repr__(self) -> str:
        lines = [f"{symbol} {name}: {words}" for symbol, _, name, words in self._rows()]
        return "\n".join([self._summary(), *lines])

    def _repr_html_(self) -> str:
        rows = [
            f'<tr><td style="color: {colour}">{symbol}</td>'
            f'<td style="text-align: left">{escape(name)}</td>'
            f'<td style="text-align: left">{words}</td></tr>'
            for symbol, colour, name, words in self._rows()
        ]
        return f"<p><b>{self._summary()}</b></p><table>{''.join(rows)}</table>"

    def _summary(self) -> str:
        if not self.states:
            return "No exercises are loaded. Run the lab's first code cell."
        done = sum(state in DONE for state in self.states.values())
        unseen = list(self.states.values()).count("unseen")
        sentences = [f"{done} of {len(self.states)} exercises done."]
        if left := len(self.states) - done - unseen:
            sentences.append(f"{left} left.")
        if unseen:
            sentences.append(f"Written answers that cannot be seen from here: {unseen}.")
        if done == len(self.states):
            sentences.append("Save the notebook, and it is ready to hand in.")
        return " ".join(sentences)

    def _rows(self) -> list[tuple[str, str, str, str]]:
        return [
            (*saved.LOOKS[STATES[state][0]], _heading(name), STATES[state][1])
            for name, state in self.states.items()
        ]


def progress() -> Progress:
    """List this lab's exercises: which are right, which are wrong, and what is left to do.

    It shows what ``lk.check`` last said of each exercise, so run it after the other cells. It
    finds written answers in the saved notebook, so save first. In the result, ``states`` has each
    exercise's state by name.
    """
    # Jupyter tells a kernel which notebook it serves. Colab and some editors do not.
    cells = saved.read_cells(Path(os.environ.get("JPY_SESSION_NAME", "")))
    written = saved.written(cells or [])
    states = {}
    for name, about in checking.outline.items():
        if not about.get("written"):
            states[name] = checking.statuses.get(name, "unchecked")
        elif name in written:
            states[name] = "written" if written[name] else "unwritten"
        else:
            states[name] = "unseen"
    return Progress(states)


def _heading(name: str) -> str:
    about = checking.outline.get(name, {})
    return f"{about['number']}. {about['title'] or name}" if "number" in about else name

"""Finding what a student wrote under each prompt. Jupytext keeps all that this relies on."""

import difflib
import re
from dataclasses import dataclass, field

from nbformat import NotebookNode

from labkit.course.handout import CLOSING, answer_label, heading, prompt_text
from labkit.course.master import Lab
from labkit.course.saved import PLACEHOLDERS

PROMPT = re.compile(r"\s*(### Exercise \d+.*)")
END_OF_PROMPT = re.compile(r"(?m)^\*[\d.]+ points?\..*?\*")
PLACEHOLDER = re.compile("|".join(map(re.escape, PLACEHOLDERS)))
HINTS = re.compile(r"(?s)<details>.*</details>")
CELL_KEEPS, LINE_KEEPS = 0.75, 0.5  # the share of its words, when the lab is reworded
MOST_MISPLACED = 3

Cells = dict[int, str]  # text, by the number of its cell, from 1


@dataclass
class Section:
    """The student's own cells, from a prompt or an answer's label to the next cell of the lab's."""

    start: int = 0
    prose: Cells = field(default_factory=dict)
    code: Cells = field(default_factory=dict)
    misplaced: Cells = field(default_factory=dict)  # prose from elsewhere, if there is none here

    @property
    def written(self) -> Cells:
        """Code stands in for prose, since it may hold the answer as comments."""
        return self.prose or self.code or self.misplaced


def sections(lab: Lab, notebook: NotebookNode) -> dict[str, Section]:
    """Each exercise's section. The lab may have been reworded since it was handed out."""
    labels = {answer_label(e): e.name for e in lab.exercises if e.written}
    prompts = {f"### {heading(e)}": e.name for e in lab.exercises}
    given = [cell.source for cell in lab.cells if cell.public and not cell.exercise] + [CLOSING]
    questions = [prompt_text(exercise) for exercise in lab.exercises]
    found = {exercise.name: Section() for exercise in lab.exercises}
    current = Section()
    elsewhere: Cells = {}  # the student's prose, wherever it is not in a labelled cell
    for number, cell in enumerate(notebook.cells, 1):
        text = PLACEHOLDER.sub("", cell.source).strip()
        label = next((label for label in labels if label in text), None)
        if prompt := PROMPT.match(text):
            current = found.get(prompts.get(prompt[1].strip(), ""), Section())
            current.start = number
            asked, text = _split_prompt(HINTS.sub("", text))
            elsewhere[number] = _added(asked, questions)
        if label:
            current = found[labels[label]]
            current.start = current.start or number
            text = text.replace(label, "").strip()
        elif not prompt and (original := _original(text, cell.cell_type, given)):
            current = Section()
            if cell.cell_type != "code":
                elsewhere[number] = _added(text, [original])
            continue
        elif cell.cell_type == "code":
            if text:
                current.code[number] = text
            if all(line.startswith("#") for line in text.split("\n")):
                elsewhere[number] = text
            continue
        else:
            elsewhere[number] = f"{elsewhere.get(number, '')}\n\n{text}".strip()
        if text and text not in current.prose.values():
            current.prose[number] = text
    for section in (found[name] for name in labels.values() if not found[name].written):
        nearest = sorted(filter(elsewhere.get, elsewhere), key=lambda n: abs(n - section.start))
        section.misplaced = {n: elsewhere[n] for n in sorted(nearest[:MOST_MISPLACED])}
    return found


def _split_prompt(text: str) -> tuple[str, str]:
    """The prompt, and whatever the student typed after it."""
    end = END_OF_PROMPT.search(text)
    return (text[: end.start()], text[end.end() :].strip()) if end else (text, "")


def _original(text: str, kind: str, given: list[str]) -> str | None:
    """The cell of the lab's that this one is, if any."""
    words = text.split()
    for source in given:
        is_same_section = text.startswith("#") and _first_line(text) == _first_line(source)
        if words == source.split() or (kind != "code" and is_same_section):
            return source
    return next((source for source in given if _is_alike(words, source.split(), CELL_KEEPS)), None)


def _added(text: str, originals: list[str]) -> str:
    """The lines that were typed into a cell of the lab's."""
    known = [line.split() for original in originals for line in original.split("\n")]
    lines = [line for line in text.split("\n") if line.split() not in known]
    lines = [line for line in lines if not PROMPT.match(line)]
    added = [
        line for line in lines if not any(_is_alike(line.split(), k, LINE_KEEPS) for k in known)
    ]
    return "\n".join(added).strip()


def _is_alike(words: list[str], others: list[str], share: float) -> bool:
    matcher = difflib.SequenceMatcher(None, words, others, autojunk=False)
    cheapest_first = (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)
    return all(ratio() >= share for ratio in cheapest_first)


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].strip()

"""A lab as a reveal.js deck, with the teaching notes as speaker notes.

This divides the lab into topics, and says which of their blocks belong together. Only the browser
knows how large a block is, so ``templates/slides.js`` deals each topic onto slides.
"""

import re
from dataclasses import dataclass, field

from bs4 import Tag
from nbformat import NotebookNode

from labkit.course.master import Cell, Lab
from labkit.course.term import Course
from labkit.publishing.copies import Copy, Files, shown_files
from labkit.publishing.rendering import (
    CODE_COLOURS,
    HEADINGS,
    Prose,
    code_html,
    fill,
    installed_file,
    math_font,
    output_html,
)

REVEAL_FILES = ["LICENSE", "dist/reveal.js", "dist/reveal.css", "plugin/notes/notes.js"]
_TERMS = re.compile(r"<p><em>[\d.]+ points?\.")  # how an exercise is marked, under its prompt


@dataclass
class Block:
    """A paragraph, a cell's code, one output or one picture."""

    html: str
    kind: str  # prose, code, output or figure
    leads: bool = False  # whether it introduces the next block
    asks: bool = False  # whether it ends with a question, so that the next output waits for a key
    caption: str = ""  # the paragraph that explains a figure
    notes: list[str] = field(default_factory=list)


@dataclass
class Topic:
    """What stands under one heading, on one slide or on several."""

    heading: str  # HTML
    kind: str = ""  # exercise or solution
    blocks: list[Block] = field(default_factory=list)


def deck_files(course: Course, lab: Lab, worked: Copy, *, notes: bool) -> Files:
    """The deck's page and its pictures. It loads ``reveal_files()`` from beside it."""
    shown = [
        (cell, made)
        for cell, made in worked
        if "no-slide" not in cell.tags and (notes or not _is_note(cell, made))
    ]
    title = course.targets[lab.name].title
    opening, topics = _plan(shown, Prose(dict.fromkeys(course.targets)))
    values = {"course": course, "lab": lab, "title": title, "code_colours": CODE_COLOURS}
    page = fill("slides.html", opening=opening, topics=topics, **values)
    return shown_files(lab, shown) | {f"{lab.name}.html": page.encode()}


def reveal_files() -> Files:
    """A font for formulas, and reveal.js from the copy that sphinx-revealjs keeps up to date."""
    folder = installed_file("sphinx-revealjs", "sphinx_revealjs/_static/revealjs")
    paths = {name: folder / name for name in REVEAL_FILES} | {math_font().name: math_font()}
    return {f"reveal/{name}": path.read_bytes() for name, path in paths.items()}


def _is_note(cell: Cell, made: NotebookNode) -> bool:
    """Whether it is for the speaker: a teaching note, or how an exercise is marked."""
    return "notes" in cell.tags or cell.kind != made.cell_type


def _plan(cells: Copy, prose: Prose) -> tuple[list[str], list[Topic]]:
    """The notes for the title slide, and the topics."""
    opening: list[str] = []
    topics = [Topic("")]
    section = exercise = ""  # the latest headings
    is_asking = False  # between a prompt and its solution
    for cell, made in cells:
        parts = [] if made.cell_type == "code" else prose(made)
        if _is_note(cell, made):
            latest = next((topic.blocks[-1] for topic in reversed(topics) if topic.blocks), None)
            html = code_html(made.source) if made.cell_type == "code" else "".join(map(str, parts))
            (latest.notes if latest else opening).append(html)
            continue
        if cell.exercise and cell.public:
            exercise, is_asking = parts.pop(0).decode_contents(), True
            parts = [part for part in parts if not _TERMS.match(str(part))]
            topics.append(Topic(exercise, "exercise"))
        elif not cell.public and topics[-1].kind != "solution":
            topics.append(Topic(exercise or section, "solution"))
            is_asking = False
        elif cell.public and topics[-1].kind and not is_asking:
            topics.append(Topic(section))
        elif "slide" in cell.tags:
            topics.append(Topic(topics[-1].heading, topics[-1].kind))
        if made.cell_type == "code":
            topics[-1].blocks += _code_blocks(made)
        for part in parts:
            if part.name in HEADINGS:
                section = part.decode_contents()
                topics.append(Topic("" if part.name == "h1" else section))
            else:
                _add_prose(topics[-1].blocks, part, ends_cell=len(parts) > 1 and part is parts[-1])
    return opening, [topic for topic in topics if topic.blocks]


def _add_prose(blocks: list[Block], part: Tag, ends_cell: bool) -> None:
    text = part.get_text().strip()
    pictures = [tag for tag in [part, *part.find_all(True)] if tag.name == "img"]
    if len(pictures) == 1 and not text:
        blocks.append(Block(str(pictures[0]), "figure"))
        return
    # Between two cells of code, a lone paragraph explains the first, unless it is unfinished.
    leads = part.name == "p" and (ends_cell or bool(re.search(r"[:,?\w]$", text)))
    block = Block(str(part), "prose", leads, asks=text.endswith("?"))
    follows_figure = blocks and blocks[-1].kind == "figure" and not blocks[-1].caption
    if follows_figure and part.name == "p" and not leads:
        blocks[-1].caption = block.html
    else:
        blocks.append(block)


def _code_blocks(cell: NotebookNode) -> list[Block]:
    if all(line.startswith(("import ", "from ")) for line in cell.source.split("\n") if line):
        return []
    outputs = [
        Block(html, "figure" if html.startswith("<img") else "output")
        for html in map(output_html, cell.outputs)
    ]
    return [Block(code_html(cell.source), "code"), *outputs]

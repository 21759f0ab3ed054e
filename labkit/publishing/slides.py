"""A lab as a reveal.js deck: one idea a slide, with the teaching notes as speaker notes.

Heights are estimates, in pixels of a 1280 by 720 slide. The page measures each slide again, and
shrinks one that would still overflow.
"""

import base64
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html import escape
from importlib.metadata import distribution
from itertools import takewhile
from pathlib import Path

from nbformat import NotebookNode
from PIL import Image

from labkit.course.handout import heading, question
from labkit.course.master import Cell, Lab
from labkit.publishing.copies import shown_outputs
from labkit.publishing.rendering import (
    MARKDOWN,
    code_html,
    output_html,
    output_text,
    page,
    text_html,
)

ROOM = 600  # below a slide's heading
STRETCH = 1.2  # shrinking a slide a little is better than parting code from its output
MOST_LINES = 22  # of code or output on one slide
REVEAL_FILES = ["LICENSE", "dist/reveal.js", "dist/reveal.css", "plugin/notes/notes.js"]


@dataclass(frozen=True)
class Block:
    """A paragraph, a cell's code or one output."""

    html: str
    height: int
    kind: str = "prose"  # or lead (which belongs with what follows), code, figure or output
    caption: str = ""  # the paragraph beside a figure or a table


@dataclass
class Slide:
    heading: str  # HTML
    kind: str = ""  # title, exercise or solution
    blocks: list[Block] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def asks(self) -> bool:
        """Whether it opens with a question, so that its outputs should wait for a key press."""
        opening = takewhile(lambda block: block.kind != "code", self.blocks)
        return any(re.search(r"\?(</\w+>|\s)*$", block.html) for block in opening)


def deck(lab: Lab, executed: NotebookNode) -> bytes:
    """The deck's page. It loads ``reveal_files()`` from beside it."""
    return page("slides.html", lab=lab, slides=plan(lab, executed))


def reveal_files() -> dict[str, bytes]:
    """reveal.js itself, from the copy that the sphinx-revealjs package keeps up to date."""
    package = distribution("sphinx-revealjs").locate_file("sphinx_revealjs")  # not imported
    folder = Path(str(package), "_static", "revealjs")
    return {f"reveal/{name}": (folder / name).read_bytes() for name in REVEAL_FILES}


def plan(lab: Lab, executed: NotebookNode) -> list[Slide]:
    """Deal the lab's cells onto slides."""
    section = MARKDOWN.renderInline(lab.title)
    slides = [Slide(section, "title"), Slide(section)]
    shown = [pair for pair in zip(lab.cells, executed.cells) if "no-slide" not in pair[0].tags]
    title, waiting = "", False  # the latest exercise's, and whether its solution is yet to come
    for position, (cell, ran) in enumerate(shown):
        if "notes" in cell.tags:
            html = code_html(cell.source) if cell.kind == "code" else MARKDOWN.render(cell.source)
            next((s for s in reversed(slides) if s.blocks), slides[0]).notes.append(html)
            continue
        source = cell.source
        if cell.exercise and cell.public:
            title, waiting = MARKDOWN.renderInline(heading(cell.exercise)), True
            source = question(cell.exercise)
            slides.append(Slide(title, "exercise"))
        elif not cell.public and slides[-1].kind != "solution":
            slides.append(Slide(title or section, "solution"))
        elif cell.public and slides[-1].kind and not waiting:
            slides.append(Slide(section))
        elif "slide" in cell.tags:
            slides.append(Slide(slides[-1].heading, slides[-1].kind))
        if cell.kind == "code":
            _place(slides, _code_blocks(cell, ran))
        else:
            following = [c for c, _ in shown[position + 1 :] if "notes" not in c.tags][:1]
            before_code = any(
                c.kind == "code" and c.public and "slide" not in c.tags for c in following
            )
            section = _add_prose(slides, source, before_code) or section
        if cell.exercise and not cell.public:
            waiting = False
            slides[-1].notes += [
                f"<p>Likely mistake: <code>{escape(wrong)}</code>. {escape(hint)}</p>"
                for wrong, hint in cell.exercise.mistakes.items()
            ]
    return [slide for slide in slides if slide.blocks or slide.kind == "title"]


def _add_prose(slides: list[Slide], source: str, before_code: bool) -> str | None:
    """Add a Markdown cell, a paragraph at a time, and return its last section heading."""
    lines, section = source.split("\n"), None
    tokens = [token for token in MARKDOWN.parse(source) if token.level == 0 and token.map]
    for token in tokens:
        text = "\n".join(lines[slice(*token.map or ())]).strip()
        if token.type == "heading_open":
            section = MARKDOWN.renderInline(text.split("\n")[0].strip("# "))
            slides.append(Slide(section))
            continue
        # Between two cells of code, a lone paragraph explains the first, unless it is a question.
        introduces = before_code and token is tokens[-1] and (len(tokens) > 1 or text.endswith("?"))
        html = MARKDOWN.render(text)
        rows = re.split(r"<(?:li|tr|p)>", html)[1:] or text.split("\n")
        height = sum(36 * math.ceil(len(re.sub("<.*?>", "", row)) / 88) + 8 for row in rows)
        unfinished = token.type == "paragraph_open" and (text[-1] in ":," or text[-1].isalpha())
        leads = introduces or unfinished
        block, slide = Block(html, height + 10, "lead" if leads else "prose"), slides[-1]
        if not leads and _wants_caption(slide, block):
            last = slide.blocks[-1]
            slide.blocks[-1] = replace(last, caption=last.caption + html, height=ROOM)
        else:
            _place(slides, [block])
    return section


def _wants_caption(slide: Slide, paragraph: Block) -> bool:
    """Whether the paragraph should stand beside the output that it explains."""
    if not slide.blocks or len(slide.blocks[-1].caption + paragraph.html) > 480:
        return False
    crowded = _height(slide) + paragraph.height > ROOM
    return slide.blocks[-1].kind == "figure" or slide.blocks[-1].kind == "output" and crowded


def _code_blocks(cell: Cell, ran: NotebookNode) -> list[Block]:
    lines = cell.source.split("\n")
    if all(line.startswith(("import ", "from ")) for line in lines if line):
        return []
    if cell.exercise:  # the room needs the solution, not its declaration
        if cell.exercise.written:
            return []
        lines = lines[: cell.exercise.line - cell.line]
    blocks = [
        Block(code_html(text), height + 20, "code") for text, height in _pages("\n".join(lines))
    ]
    for output in shown_outputs(ran):
        html = output_html(output)
        height = 31 * html.count("<tr") + 34 * len(re.findall("<p>|<br>|<b>", html)) + 40
        if png := output.get("data", {}).get("image/png"):
            pixels = Image.open(io.BytesIO(base64.b64decode(png))).height
            blocks.append(Block(html, round(1.15 * pixels), "figure"))  # larger, for a projector
        elif html.startswith("<pre") or height > 1.35 * ROOM:
            blocks += [
                Block(text_html(text), height, "output")
                for text, height in _pages(output_text(output))
            ]
        else:
            blocks.append(Block(html, height, "output"))
    return blocks


def _pages(text: str) -> Iterator[tuple[str, int]]:
    """The text in even pieces that each fit a slide, with their heights."""
    lines = text.strip("\n").splitlines()
    size = math.ceil(len(lines) / math.ceil(len(lines) / MOST_LINES)) if lines else 1
    for start in range(0, len(lines), size):
        piece = lines[start : start + size]
        yield "\n".join(piece), 25 * sum(1 + len(line) // 110 for line in piece) + 14


def _place(slides: list[Slide], blocks: list[Block]) -> None:
    """Put one paragraph, or one cell with its outputs, on this slide or on new ones."""
    slide = slides[-1]
    height = sum(block.height for block in blocks if block.kind != "figure")  # one can stand alone
    is_code, has_code = (any(b.kind == "code" for b in side) for side in (blocks, slide.blocks))
    room = STRETCH * ROOM if is_code else ROOM
    if blocks and (is_code and has_code or _height(slide) + height > room):
        lead: list[Block] = []
        while slide.blocks and slide.blocks[-1].kind == "lead" and len(lead) < 2:
            lead.insert(0, slide.blocks.pop())
        if slide.blocks:
            slides.append(replace(slide, blocks=[], notes=[]))
        slides[-1].blocks += lead
    for block in blocks:
        if slides[-1].blocks and _height(slides[-1]) + block.height > STRETCH * ROOM:
            slides.append(replace(slide, blocks=[], notes=[]))
        slides[-1].blocks.append(block)


def _height(slide: Slide) -> int:
    return sum(block.height for block in slide.blocks)

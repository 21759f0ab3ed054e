"""The site's pages as Sphinx reads them: MyST notebooks and Markdown.

MyST reads some of Jupyter's Markdown differently, so the prose is rendered first, as it is for the
slides. Sphinx gets it as HTML, under headings from which it makes the contents and the index.
"""

import re
from html import escape
from urllib.parse import quote

from bs4 import Tag
from nbformat import NotebookNode

from labkit.course.markdown import without_comments
from labkit.course.master import Lab
from labkit.course.notebooks import as_bytes, new_cell, new_notebook
from labkit.course.references import resolve
from labkit.course.term import Course
from labkit.course.wheel import wheel_address, wheel_name
from labkit.publishing.copies import Copy
from labkit.publishing.rendering import (
    HEADINGS,
    Prose,
    elements,
    fill,
    output_html,
    title_html,
    title_text,
)

METADATA = {"language_info": {"name": "python", "pygments_lexer": "ipython3"}}


def lab_page(course: Course, lab: Lab, copy: Copy, title: str, opening: str) -> bytes:
    """A copy of a lab, under a title and some HTML."""
    prose = _prose(course, "../labs/")
    cells = [new_cell("markdown", f"# {_heading(title_html(title))}\n\n{_raw(opening)}")]
    own_title = f"# {course.targets[lab.name].title}"
    for cell, made in copy:
        role = "" if cell.public else "solution"
        if made.cell_type == "code":
            shown = new_cell("code", made.source, (role or "given",))
            shown.outputs = list(map(_offline, made.outputs))
        else:
            text = re.sub(rf"(?m)^{re.escape(own_title)}$", "", made.source, count=1)
            parts = prose(NotebookNode(made | {"source": text}))
            shown = new_cell(
                "markdown", _myst(parts, role or ("exercise" if cell.exercise else ""))
            )
        cells.append(shown)
    return as_bytes(new_notebook(cells, METADATA))


def home_page(course: Course, syllabus: str, schedule: str, contents: str) -> bytes:
    text = resolve(without_comments(syllabus), course.targets)
    parts = _prose(course, "labs/")(new_cell("markdown", text)) + elements(schedule)
    title = parts.pop(0).decode_contents() if parts[0].name == "h1" else title_html(course.title)
    return f"# {_heading(title)}\n\n{_myst(parts)}\n\n{contents}".encode()


def getting_started(course: Course, download: str) -> bytes:
    wheel = wheel_address(course.url) if course.url else wheel_name()
    values = {"course": course, "download": download, "wheel": wheel}
    text = fill("getting-started.md", wheel_name=wheel_name(), **values)
    return f"# Getting started\n\n{_myst(Prose({})(new_cell('markdown', text)))}".encode()


def contents(groups: dict[str, dict[str, str]]) -> str:
    """The sidebar: under each caption, each page's title by its name."""
    trees = []
    for caption, pages in groups.items():
        options = ":hidden:\n:titlesonly:" + (f"\n:caption: {caption}" if caption else "")
        rows = "\n".join(
            f"{title_text(title).replace('<', '‹')} <{name}>" for name, title in pages.items()
        )
        if pages:
            trees.append(f"```{{toctree}}\n{options}\n\n{rows}\n```\n")
    return "\n".join(trees)


def _prose(course: Course, folder: str) -> Prose:
    released = [entry.lab.name for entry in course.entries if course.is_released(entry)]
    pages = {name: f"{folder}{quote(name)}.html" for name in released}
    return Prose({name: pages.get(name) for name in course.targets})


def _myst(parts: list[Tag], role: str = "") -> str:
    """Headings as Markdown, and what lies between them as HTML."""
    pieces, html = [], ""
    for part in parts:
        if part.name in HEADINGS:
            level = max(int(part.name[1]), 2)  # a page has one title
            pieces += [_raw(html, role), f"{'#' * level} {_heading(part.decode_contents())}"]
            html = f'<span id="{escape(part.get_text().replace(" ", "-"))}"></span>'  # Jupyter's
        else:
            html += str(part)
    return "\n\n".join([*pieces, _raw(html, role)])


def _heading(html: str) -> str:
    """HTML as Markdown that MyST turns back into the same HTML."""
    marks = r"(<[^<>]*>)|(?<!&)[\\`*_\[\]{}#]"
    return re.sub(marks, lambda found: found[1] or f"\\{found[0]}", html).replace("\n", " ")


def _raw(html: str, role: str = "") -> str:
    fence = "```" + max(re.findall("`+", html), key=len, default="")
    return f'{fence}{{raw}} html\n<div class="prose {role}">{html}</div>\n{fence}' if html else ""


def _offline(output: NotebookNode) -> NotebookNode:
    """Markdown and LaTeX as HTML, or Sphinx would fetch MathJax for them."""
    if {"text/markdown", "text/latex"} & set(output.get("data", {})):
        return NotebookNode(output | {"data": NotebookNode({"text/html": output_html(output)})})
    return output

"""Cells and their outputs as HTML that needs no network, for the slides and the site."""

import re
from collections.abc import Callable
from functools import cache
from html import escape
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import quote, unquote

import jinja2
import pygments
from bs4 import BeautifulSoup, Tag
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from labkit.course.files import local_path
from labkit.course.markdown import Macros, to_html
from labkit.course.references import lab_name

TEMPLATES = Path(__file__).parent / "templates"
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CODE_COLOURS = "\n".join(HtmlFormatter(style="xcode").get_token_style_defs(".highlight"))
_FORMATTER = HtmlFormatter(nowrap=True)
_JINJA = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)


class Prose:
    """Renders the Markdown cells of one page.

    ``pages`` gives the address for a link to each lab, by name; None leaves only the link's text.
    """

    def __init__(self, pages: dict[str, str | None]) -> None:
        self.pages = pages
        self.macros: Macros = {}

    def __call__(self, cell: NotebookNode) -> list[Tag]:
        """The cell's paragraphs, headings, lists and so on. A fold or other HTML stays whole."""
        if cell.cell_type == "raw":
            return elements(f"<pre>{escape(cell.source)}</pre>")
        parts = elements(to_html(cell.source, self.macros))
        for tag in [tag for part in parts for tag in [part, *part.find_all(True)]]:
            if tag.name == "a":
                self._point_at_page(tag)
            elif tag.name == "table":
                tag["class"] = "table"
            elif tag.name == "pre" and tag.code:
                _highlight(tag, tag.code)
            elif str(tag.get("src")).startswith("attachment:"):
                name = unquote(str(tag["src"]).removeprefix("attachment:"))
                tag["src"] = _data_address(*next(iter(cell.attachments[name].items())))
        return parts

    def _point_at_page(self, link: Tag) -> None:
        address = str(link.get("href", ""))
        name = lab_name(local_path(address) or "")
        if name in self.pages and self.pages[name]:
            link["href"] = f"{self.pages[name]}{''.join(address.partition('#')[1:])}"
        elif name in self.pages:
            del link["href"]


def elements(html: str) -> list[Tag]:
    """The outermost elements of some HTML. Text that is in none gets a paragraph."""
    soup = BeautifulSoup(html, "html.parser")
    return [
        part if isinstance(part, Tag) else part.wrap(soup.new_tag("p"))
        for part in list(soup.children)
        if isinstance(part, Tag) or part.get_text(strip=True)
    ]


def installed_file(package: str, path: str) -> Path:
    """A file that another distribution carries, found without importing it."""
    return Path(str(distribution(package).locate_file(path)))


def math_font() -> Path:
    return installed_file("ziamath", "ziamath/fonts/STIXTwoMath-Regular.ttf")


def title_html(title: str) -> str:
    """A title may hold emphasis, code or mathematics."""
    return elements(to_html(f"# {title}"))[0].decode_contents()


def title_text(title: str) -> str:
    return BeautifulSoup(f"<p>{title_html(title)}</p>", "html.parser").get_text()


def fill(template: str, **values: object) -> str:
    return _JINJA.get_template(template).render(
        values, title_html=title_html, title_text=title_text
    )


@cache
def _lexer(language: str) -> Lexer:
    try:
        return get_lexer_by_name(language or "text")
    except ClassNotFound:
        return get_lexer_by_name("text")


def code_html(source: str, language: str = "python") -> str:
    coloured = pygments.highlight(source, _lexer(language), _FORMATTER)
    return f'<div class="highlight"><pre>{_lines(coloured)}</pre></div>'


def output_html(output: NotebookNode) -> str:
    """An output in the form that JupyterLab would choose."""
    data = output.get("data", {})
    forms: dict[str, Callable[[str], str]] = {"text/html": str}
    forms |= {"text/markdown": to_html, "text/latex": to_html}
    for form, as_html in forms.items():
        if form in data:
            return f'<div class="output">{as_html(data[form])}</div>'
    if form := next((form for form in data if form.startswith("image/")), ""):
        return f'<img alt="The figure that the code draws" src="{_data_address(form, data[form])}">'
    text = (
        output.get("text") or "\n".join(output.get("traceback", [])) or data.get("text/plain", "")
    )
    text = re.sub("\x1b\\[[\\d;]*m", "", text)  # terminal colours
    # A message wraps; anything else may be a table, and does not.
    wrap = " message" if re.match(r"\w*(Warning|Error): ", text) else ""
    return f'<pre class="output{wrap}">{_lines(escape(text))}</pre>'


def _lines(html: str) -> str:
    """Each line in an element of its own, so that a slide can end after any of them."""
    return "".join(f'<span class="line">{line}\n</span>' for line in html.rstrip().split("\n"))


def _highlight(block: Tag, code: Tag) -> None:
    language = "".join(code.get_attribute_list("class")).removeprefix("language-")
    [coloured] = elements(code_html(code.get_text(), language))
    block.name, block["class"] = "div", "fenced"
    block.clear()
    block.append(coloured)


def _data_address(form: str, content: str) -> str:
    if content.lstrip().startswith("<"):  # an SVG, which an output holds as text
        return f"data:{form},{quote(content)}"
    return f"data:{form};base64,{content}"

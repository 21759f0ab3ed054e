"""Cells and their outputs as HTML that needs no network, for the slides and the site."""

import re
from html import escape
from typing import Any

import jinja2
import pygments
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("labkit.publishing"), autoescape=True)
_TEMPLATES.globals["code_colours"] = HtmlFormatter(style="xcode").get_token_style_defs(".code")


def _mathematics(latex: str, options: dict[str, Any]) -> str:
    try:
        # latex2mathml knows `align*`, but not its twin for use inside $$.
        latex = latex.replace("{aligned}", "{align*}")
        mathml = convert(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # its errors share no base class
        return f"<code>{escape(latex)}</code>"
    return re.sub(r"<mi>(?=[a-z]{2,}<)", '<mi style="padding: 0 0.17em">', mathml)  # n log n


MARKDOWN = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(dollarmath_plugin, renderer=_mathematics, double_inline=True, allow_digits=False)
)


def page(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode()


def code_html(source: str) -> str:
    return f'<pre class="code">{pygments.highlight(source, _LEXER, _FORMATTER).rstrip()}</pre>'


def text_html(text: str) -> str:
    """Printed text. A message wraps; anything else may be a table, and does not."""
    wrap = " message" if re.match(r"\w*(Warning|Error): ", text) else ""
    return f'<pre class="output{wrap}">{escape(text.rstrip())}</pre>'


def output_text(output: NotebookNode) -> str:
    """The output as plain text, without terminal colours."""
    text = output.get("text") or "\n".join(output.get("traceback", []))
    return re.sub("\x1b\\[[\\d;]*m", "", text or output.get("data", {}).get("text/plain", ""))


def output_html(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        source = f"data:image/png;base64,{data['image/png']}"
        return f'<img alt="The figure that the code draws" src="{source}">'
    for form in ("text/html", "image/svg+xml"):
        if form in data:
            return f'<div class="output">{data[form]}</div>'
    for form in ("text/markdown", "text/latex"):
        if form in data:
            return MARKDOWN.render(data[form])
    return text_html(output_text(output))


def cell_html(cell: NotebookNode) -> str:
    if cell.cell_type != "code":
        return MARKDOWN.render(cell.source)
    return code_html(cell.source) + "".join(map(output_html, cell.outputs))

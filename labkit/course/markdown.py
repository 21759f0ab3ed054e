"""Jupyter's Markdown as HTML that needs no script and no network. Mathematics becomes MathML."""

import re
from html import escape
from typing import Any
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import Converter
from markdown_it import MarkdownIt
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

Macros = dict[str, Any]

_MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
_MARKDOWN.use(tasklists_plugin).use(gfm_autolink_plugin)
_MARKDOWN.validateLink = lambda url: not re.match(r"(?i)\s*(java|vb)script:", url)  # type: ignore[method-assign]

_INSIDE = r"(?:\\.|(?!\n[ \t]*\n)[^\\`])+?"  # as in Jupyter, a blank line ends a formula
_FORMULA = re.compile(
    rf"""(?P<code>^[ ]*(?P<fence>```+|~~~+)[^`\n]*\n.*?^[ ]*(?P=fence)
        |(?P<ticks>`+)[^`]+(?P=ticks))
    |(?P<dollar>\\{{1,2}}\$)
    |\$\$(?P<display>{_INSIDE})\$\$
    |\$(?P<inline>{_INSIDE})\$
    |\\\\\[(?P<brackets>{_INSIDE})\\\\\]
    |\\\\\((?P<parentheses>{_INSIDE})\\\\\)
    |(?P<environment>\\begin\{{(?P<name>[a-z]+\*?)\}}{_INSIDE}\\end\{{(?P=name)\}})""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# Other spellings of what latex2mathml gets wrong. Jupyter numbers no equation.
_SYNONYMS = {
    r"\\(begin|end)\{(align|aligned|eqnarray\*?)\}": r"\\\1{align*}",
    r"\\(begin|end)\{(gather|gathered|multline)\*?\}": r"\\\1{matrix}",
    r"\\(begin|end)\{equation\*?\}": "",
    r"\\mathrm\{([A-Za-z])\}": r"\\text{\1}",
}
_PLACE = re.compile("\ue000(\\d+)\ue001")  # characters for private use, which no text needs
_LITERAL = re.compile(r"(<code\b.*?</code>|<pre\b.*?</pre>|<[^<>]*>)", re.DOTALL)


def to_html(text: str, macros: Macros | None = None) -> str:
    """Render a Markdown cell. HTML in it is kept, so clean the result if a student wrote it.

    Like JupyterLab, this lifts the formulas out first, so that their ``*``, ``_`` and ``|`` are
    not read as Markdown, and so that they work inside HTML too. Cells that are given the same
    ``macros``, at first an empty dict, share what ``\\newcommand`` defines.

    >>> to_html("*Two* `$`")
    '<p><em>Two</em> <code>$</code></p>\\n'
    """
    formulas: list[re.Match[str]] = []
    defined = {} if macros is None else macros

    def lift(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        formulas.append(found)
        return f"\ue000{len(formulas) - 1}\ue001"

    def restore(part: str) -> str:
        if _LITERAL.fullmatch(part):
            return _PLACE.sub(lambda place: escape(formulas[int(place[1])][0]), part)
        return _PLACE.sub(lambda place: _mathml(formulas[int(place[1])], defined), part)

    html = _MARKDOWN.render(_FORMULA.sub(lift, text.replace("\ue000", "")))
    return "".join(map(restore, _LITERAL.split(html)))


def without_comments(text: str) -> str:
    """The Markdown less its HTML comments, which an author may take to be private."""
    return re.sub(r"(?s)((`+)[^`]+\2)|<!--.*?-->", lambda found: found[1] or "", text)


def _mathml(formula: re.Match[str], macros: Macros) -> str:
    if formula["dollar"]:
        return "$"
    inline = formula["inline"] or formula["parentheses"]
    latex = inline or formula["display"] or formula["brackets"] or formula["environment"]
    for pattern, synonym in _SYNONYMS.items():
        latex = re.sub(pattern, synonym, latex)
    converter = Converter(display="inline" if inline else "block")
    converter.macros = macros
    try:
        tree = converter.convert_to_element(latex)
    except Exception:  # its errors share no base class
        return f"<code>{escape(formula[0])}</code>"
    for element in tree.iter():
        if style := _style(element):
            element.set("style", style)
    # The tree holds symbols as character references. Any other text must stay escaped.
    return tostring(tree, encoding="unicode", method="html").replace("&amp;#x", "&#x")


def _style(element: Element) -> str:
    """What Chrome needs to be told in CSS, as it knows only the core of MathML."""
    if side := element.get("columnalign") if element.tag == "mtd" else None:
        touching = "; padding-right: 0" if side == "right" else ""
        return f"text-align: {side}; text-align: -webkit-{side}{touching}"
    if "bold" in element.get("mathvariant", ""):
        return "font-weight: bold"
    is_function = element.tag == "mi" and re.fullmatch("[a-z]{2,}", element.text or "")
    return "padding: 0 0.17em" if is_function else ""  # n log n

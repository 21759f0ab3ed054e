"""Students' Markdown, code and outputs as HTML in which nothing can run or be fetched."""

import re
from base64 import b64encode
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

import nh3
import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from labkit.course.markdown import to_html

Pictures = Mapping[str, str]  # each one's data address, by the name that a text gives it

PICTURE_FORMS = ("image/png", "image/jpeg", "image/gif", "image/webp")
MATHML = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "msub"),
    *("msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd", "mstyle"),
    *("mpadded", "mphantom", "menclose"),
}
MATHML_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent"),
    *("linethickness", "columnalign", "width", "minsize", "maxsize"),
}
CODE_COLOURS = Markup("\n".join(HtmlFormatter(style="xcode").get_token_style_defs(".code")))
_LEXER = PythonLexer(stripnl=False)


def prose(text: str, pictures: Pictures | None = None) -> Markup:
    return cleaned(to_html(text), pictures)


def cleaned(html: str, pictures: Pictures | None = None) -> Markup:
    """Only plain tags, links to the web, and pictures that the page itself holds."""

    def allowed(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            held = value if value.startswith("data:image/") else None
            return (pictures or {}).get(unquote(value), held)
        if attribute in ("href", "cite") and not re.match("https?://", value):
            return None
        return value

    return Markup(
        nh3.clean(
            html,
            tags=nh3.ALLOWED_TAGS - {"header", "footer", "nav", "aside", "article"} | MATHML,
            attributes=dict(nh3.ALLOWED_ATTRIBUTES) | dict.fromkeys(MATHML, MATHML_ATTRIBUTES),
            attribute_filter=allowed,
            url_schemes={"http", "https", "data", "attachment"},
        )
    )


@lru_cache(maxsize=2000)  # much of a class's code is the same
def code(source: str, failing_line: int = 0) -> Markup:
    lines = pygments.highlight(source, _LEXER, HtmlFormatter(nowrap=True)).rstrip("\n").split("\n")
    if 0 < failing_line <= len(lines):
        lines[failing_line - 1] = f"<mark>{lines[failing_line - 1]}</mark>"
    return Markup('<pre class="code">' + "\n".join(lines) + "</pre>")


def picture(forms: Mapping[str, str]) -> str:
    """The data address of an output's picture, if it has one. As an image, an SVG cannot run."""
    for form in PICTURE_FORMS:
        if form in forms:
            return f"data:{form};base64,{''.join(forms[form].split())}"
    if svg := forms.get("image/svg+xml"):
        is_base64 = not svg.lstrip().startswith("<")  # as an attachment's is
        return f"data:image/svg+xml;base64,{svg if is_base64 else b64encode(svg.encode()).decode()}"
    return ""


def attached(attachments: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    return {f"attachment:{name}": picture(forms) for name, forms in attachments.items()}

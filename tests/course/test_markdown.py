"""What JupyterLab shows in a Markdown cell, labkit shows too."""

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from labkit.course.markdown import to_html, without_comments


def rendered(text, macros=None):
    return BeautifulSoup(to_html(text, macros), "html.parser")


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"Within 2$\sigma$ of $a_1*b_2*c$.", [("inline", "σ"), ("inline", "a1*b2*c")]),
        ("So $$x$$ holds.", [("block", "x")]),
        ("Text\n\\begin{align}\na &= b \\\\\n- c &= d\n\\end{align}", [("block", "a=b−c=d")]),
        (r"\begin{equation}x\end{equation}", [("block", "x")]),
        (r"\\(x\\) and \\[y\\]", [("inline", "x"), ("block", "y")]),
        ("<div>$x$</div>", [("inline", "x")]),
        ("| a |\n|---|\n| $a|b$ |", [("inline", "a|b")]),
        (r"$\text{<b>}$", [("inline", "<b>")]),
        ("`$x$` and\n```\n$y$\n```\n\n    $z$", []),
        ("\\$5 or \\$6, and $7\n\nor $8", []),
    ],
)
def test_formulas(text, formulas):
    found = rendered(text).find_all("math")
    assert [(math["display"], math.text.replace("∗", "*")) for math in found] == formulas


def test_a_macro_serves_later_cells_of_its_own_page():
    macros = {}
    to_html(r"$\newcommand{\slope}{\beta}$", macros)
    assert rendered(r"$\slope$", macros).math.text == "β"
    assert "β" not in rendered(r"$\slope$").text


def test_links():
    page = rendered("[a][n], https://example.edu/b and fit.py\n\n[n]: notes.pdf")
    assert [link["href"] for link in page.find_all("a")] == ["notes.pdf", "https://example.edu/b"]


def test_a_comment_goes_unless_it_is_shown_as_code():
    assert without_comments("a<!-- b\nc -->d `<!-- e -->`") == "ad `<!-- e -->`"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"$\\`{}_^&<>|x \n", "$$", r"\frac", r"\begin{align}"])))
def test_any_text_renders_and_leaves_no_marker(pieces):
    assert not {"\ue000", "\ue001"} & set(to_html("".join(pieces)))

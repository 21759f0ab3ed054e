"""Finding written answers, and showing them safely."""

from dataclasses import replace
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat import from_dict

from labkit.course.handout import CLOSING, answer_label, prompt_text
from labkit.course.master import Cell
from labkit.course.saved import PLACEHOLDERS
from labkit.grading import markup
from labkit.grading.prose import sections

AFTER = "That is the end of the lab, and next week we add a second predictor to this model."
MINE = "Longer flippers go with heavier birds."


@pytest.fixture
def find(lab):
    """The prompt is reworded, and so is the text after it, since the cells were handed out."""
    exercise = replace(lab.exercises[-1], prompt="Interpret the slope.", hints=["Think of units."])
    closing = Cell("markdown", AFTER.replace("second", "further"), (), 99)
    revised = replace(lab, cells=(*lab.cells, closing), exercises=(*lab.exercises[:-1], exercise))
    handed_out = replace(exercise, prompt="Explain the slope.")
    parts = {"P": prompt_text(handed_out), "L": answer_label(exercise), "H": PLACEHOLDERS[0]}

    def find(*cells):
        sources = [cell.format(A=AFTER, M=MINE, **parts) for cell in cells]
        made = [
            {"cell_type": "code" if s[:2] == "# " else "markdown", "source": s} for s in sources
        ]
        section = sections(revised, from_dict({"cells": made}))["words"]
        return " ".join(section.written.values()), bool(section.misplaced)

    return find


@pytest.mark.parametrize(
    "cells",
    [
        ("{P}", "{L}\n\n{M}", "{A}"),
        ("{P}", "{L}\n\n{H}", "{M}", "{A}"),
        ("{P}", "{M}", "{A}"),
        ("{P}\n\n{M}", "{L}\n\n{H}", "{A}"),
        ("{P}\n\n{L}\n\n{M}", "{A}"),
        ("{P}", "{L}\n\n{M}", "{L}\n\n{M}"),
    ],
)
def test_only_the_students_words_are_the_answer(find, cells):
    assert find(*cells) == (MINE, False)


@pytest.mark.parametrize(
    "cells",
    [
        ("{P}", "{L}\n\n{H}", "{A}", "{M}"),
        ("{M}", "{P}", "{L}\n\n{H}", "{A}"),
        ("{P}", "{L}", "{A}\n\n{M}"),
    ],
)
def test_an_answer_out_of_place_is_offered_to_the_marker(find, cells):
    assert find(*cells) == (MINE, True)


def test_a_blank_answer_is_blank(find):
    assert find("{P}", "{L}\n\n{H}", "{A}") == ("", False)
    assert find("{P}", "{L}\n\n{H}", CLOSING) == ("", False)


def test_comments_in_a_code_cell_are_an_answer(find):
    assert find("{P}", "{L}", "# {M}", "{A}") == (f"# {MINE}", False)


PIECES = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    '<img src="https://example.invalid/seen.png">',
    "<svg onload=alert(1)>",
    "[a](javascript:alert(1))",
    '<a href="data:text/html,x">a</a>',
    '<a href="/desk/files/grades.csv">a</a>',
    '<form action="/desk"><button data-key="f" id="next" class="item" style="color: red">',
    r"$\href{javascript:alert(1)}{x} \text{<b onclick=a>}$",
    *("<math>", "<mtext>", "<style>", "<!--", "-->", "</p>", "<table>", '"', "`", "$", "\n\n"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=6))
def test_nothing_of_a_students_can_run_fetch_or_pose_as_the_desk(pieces):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.extend([tag, *dict(attributes)])
    parser.feed(markup.prose("".join(pieces)))
    forbidden = {"script", "svg", "style", "form", "button", "src", "href", "id", "class"}
    assert not [name for name in found if name in forbidden or name.startswith(("on", "data-"))]


def test_mathematics_tables_and_pasted_pictures_are_shown():
    pictures = markup.attached({"my image.png": {"image/png": "AAAA\nBBBB"}})
    page = markup.prose("$\\frac{a}{b}$ ![](attachment:my%20image.png)\n\n|a|\n|-|\n|1|", pictures)
    assert "<mfrac>" in page and "<td>1</td>" in page and '"data:image/png;base64,AAAABBBB"' in page

"""Which files go to students, and which links fail a build."""

import pytest

from labkit.course.master import read_lab
from labkit.publishing.links import broken_links
from tests.course.conftest import HEADER

PROSE, SOLUTION = "# %% [markdown]\n# ", '\n\n# %% tags=["solution"]\n'
FORMAT_2 = HEADER.replace("format: 1", "format: 2")


def beside(path, *names):
    for name in names:
        (path.parent / name).parent.mkdir(exist_ok=True)
        (path.parent / name).write_text("1", encoding="utf-8")
    return path


@pytest.mark.parametrize("header", [HEADER, FORMAT_2], ids=["format 1", "format 2"])
@pytest.mark.parametrize(
    ("body", "shipped"),
    [
        (PROSE + "Never open `a.csv`. <!-- [key](a.csv) -->", []),
        ('# %%\nprint("a.csv")  # "a.csv"\ntable.to_csv("a.csv")', []),
        (SOLUTION + 'open("a.csv")', []),
        ('# %% [markdown] tags=["notes"]\n# [key](a.csv)', []),
        ('# %%\nprint(open("a.csv").read())', ["a.csv"]),
        ('# %%\nread(path="./a.csv").to_dict()', ["a.csv"]),
        ("# %%\n# !head a.csv", ["a.csv"]),
        ("# %%\nfrom helpers import odds", ["helpers.py"]),
        (PROSE + "[data][d]\n#\n# [d]: a.csv", ["a.csv"]),
        (PROSE + "![](my%20plot.webp)", ["my plot.webp"]),
        (PROSE + "![](<my plot.webp>)", ["my plot.webp"]),
        (PROSE + '<img width=9 src="my plot.webp">', ["my plot.webp"]),
    ],
)
def test_a_file_ships_if_students_read_it_or_see_a_link(master, header, body, shipped):
    path = beside(master(body, header), "a.csv", "my plot.webp", "helpers.py")
    assert list(read_lab(path).files) == shipped


def test_only_in_format_1_may_prose_name_the_file_that_an_answer_reads(master):
    body = PROSE + "Read `a.csv`." + SOLUTION + 'open("a.csv")'
    assert read_lab(beside(master(body), "a.csv")).files == ("a.csv",)
    assert read_lab(master(body, FORMAT_2)).files == ()


def test_no_pattern_ships_a_private_file(master):
    path = master("# %%\n1", HEADER.replace("format: 1", 'format: 1\n#     files: ["**/*"]'))
    beside(path, "a.csv", "secret.csv", "course.toml", ".ipynb_checkpoints/a.csv", "out/deck.html")
    (path.parent / "out" / ".labkit").mkdir()
    path.with_name("other.py").write_text('# %%\nlk.exercise("m", holdout="secret.csv")', "utf-8")
    path.with_name("copy.ipynb").write_text('{"metadata": {"labkit": {}}}', "utf-8")
    assert read_lab(path).files == ("a.csv",)


@pytest.mark.parametrize(
    ("link", "fault"),
    [
        ("![](gone.png)", "no file gone.png"),
        ("[Lab 2](gone.ipynb)", "no file gone.ipynb"),
        ("![](my plot.png)", "(my%20plot.png)"),
        ("![](attachment:gone.png)", "Paste it again"),
        ("![](../above.png)", "cannot be published"),
        ("[a](https://example.edu/a.png) [b](#Top) [c](known.ipynb) `![](a b.png)`", None),
    ],
)
def test_a_broken_link_is_named_with_its_line(master, link, fault):
    path = master(f'# %% [markdown] tags=["notes"]\n# Text\n#\n# {link}')
    faults = list(broken_links(read_lab(beside(path, "my plot.png", "../above.png")), ["known"]))
    assert [fault in text and "lab.py:10: " in text for text in faults] == ([True] if fault else [])

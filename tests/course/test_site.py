"""A term, published week by week. Each private text has a word of its own, to search for."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from datetime import date

import nbformat
import pytest
from bs4 import BeautifulSoup
from IPython.core.inputtransformer2 import TransformerManager

from labkit.course.term import read_course
from labkit.course.wheel import wheel_name
from labkit.errors import LabkitError
from labkit.grading.launcher import Launcher
from labkit.grading.runner import Job
from labkit.grading.supplying import Data
from labkit.publishing import building, editions, site
from labkit.publishing.copies import student_files
from labkit.publishing.rendering import TEMPLATES
from tests.course.conftest import HEADER, append, contents, edit, restamp
from tests.support import HERE

PLAN = """title = "Woods"
author = "Forestry"
url = "https://example.edu/woods/"
[[labs]]
source = "trees.py"
due = 2027-02-08
solutions = 2027-02-15
[[labs]]
source = "okapi.py"
release = 2027-02-08
"""
MORE = r"""
# %% [markdown]
# Next is [Lab 8](okapi.ipynb). <!-- commentword --> ![](shown%20here.gif)
#
# \begin{align} a &= b \\ c &= d \end{align}
#
# <details><summary>Hint</summary>
#
# #### Picture it
#
# Folded.
#
# </details>
#
# Unfolded. ![](attachment:pasted.png)

# %% [markdown] tags=["solution"]
# solutionword ![](solution.gif)

# %% [markdown] tags=["notes"]
# noteword ![](note.gif)
"""
PRIVATE = ["commentword", "noteword", "solutionword", "okapi", "stripeword", "labkit_key"]


def write_term(verified_course, folder):
    shutil.copytree(verified_course, folder, copy_function=shutil.copyfile)
    texts = {"course.toml": PLAN, "index.md": "We start with [trees](trees.ipynb)."}
    texts["okapi.py"] = HEADER + "# %% [markdown]\n# # Lab 8: Okapi\n#\n# stripeword"
    texts |= {f"{name}.gif": name for name in ("shown here", "solution", "note")}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    append(folder / "trees.py", MORE)
    restamp(folder / "okapi.py")
    notebook = restamp(folder / "trees.py")
    notebook.cells[-3].attachments = {"pasted.png": {"image/png": "UEFTVEVE"}}
    nbformat.write(notebook, folder / "trees.ipynb")
    return folder


def publish(folder, out, day, **options):
    said = []
    building.build(folder, out, today=date(2027, 2, day), say=said.append, **options)
    return "\n".join(said)


def found(words, files):
    """Which of the words are in any name or file, zips included."""
    for name in [name for name in files if name.endswith(".zip")]:
        archive = zipfile.ZipFile(io.BytesIO(files[name]))
        files = files | {f"{name}/{inner}": archive.read(inner) for inner in archive.namelist()}
    texts = [name.encode() + text for name, text in files.items() if not name.endswith(".whl")]
    everything = b"".join(texts).lower()
    return [word for word in words if word.encode() in everything]


@pytest.fixture
def term(verified_course, tmp_path):
    return write_term(verified_course, tmp_path / "term")


@pytest.fixture(scope="module")
def weeks(verified_course, tmp_path_factory):
    """The build's files and report in weeks 1 and 3, and when week 1 is built again."""
    root = tmp_path_factory.mktemp("weeks")
    folder, out, kept = write_term(verified_course, root / "term"), root / "out", []
    for day, solutions in [(7, True), (15, False), (7, False)]:
        said = publish(folder, out, day, solutions=solutions)
        kept.append((contents(out), said))
        shutil.rmtree(out / ".labkit")  # as in a fresh checkout of the site
        for private in ("student", "walkthrough", "slides"):
            shutil.rmtree(out / private)
    return kept


def public(files):
    return {name: files[name] for name in files if name.startswith(("site/", "student/"))}


def html(files, name):
    return BeautifulSoup(files[name], "html.parser")


def test_nothing_is_published_before_its_date_and_all_can_be_withdrawn(weeks):
    (first, said), (third, _), (again, _) = weeks
    assert found(PRIVATE, public(first)) == []
    assert found(PRIVATE, public(third)) == ["solutionword", "okapi", "stripeword"]
    assert public(again).keys() == public(first).keys() and found(PRIVATE, public(again)) == []
    assert "with trees: shown here.gif, trees.csv" in said and "until 2027-02-08: okapi" in said
    assert found(["noteword"], {"deck": first["slides/trees.html"]})


def test_each_picture_is_in_the_outputs_that_show_its_cell_and_no_other(weeks):
    files, _ = weeks[1]

    def folders(picture):
        return {name.rpartition("/")[0] for name in files if name.endswith(f"/{picture}.gif")}

    assert folders("note") == {"walkthrough", "slides"}
    assert folders("solution") == folders("note") | {"site/solutions", "site/slides"}
    assert folders("shown here") == folders("solution") | {"student", "site/labs"}
    for name in ("student/trees.ipynb", "site/labs/trees.html", "slides/trees.html"):
        assert b"UEFTVEVE" in files[name]


@pytest.mark.parametrize("name", ["site/labs/trees.html", "slides/trees.html"])
def test_pages_show_what_jupyterlab_shows_with_no_network(weeks, name):
    page = html(weeks[0][0], name)
    assert page.select_one("math mtable").text == "a=bc=d"
    assert page.select_one("details:has(h4)").text.split() == ["Hint", "Picture", "it", "Folded."]
    assert not page.select("[src^=http], link[href^=http]:not([rel=canonical])")


def test_references_and_dates_follow_the_term(weeks):
    (first, _), (third, _), _ = weeks
    assert b"Next is Lab 1." in first["student/trees.ipynb"]
    assert b"Next is [Lab 1](okapi.ipynb)." in third["student/trees.ipynb"]
    assert html(third, "site/labs/trees.html").find("a", href="../labs/okapi.html").text == "Lab 1"
    home = html(first, "site/index.html")
    assert home.find("a", string="trees")["href"] == "labs/trees.html"
    assert home.select_one(".to-come").text.split() == ["Lab", "1", "Opens", "Mon", "8", "Feb"]
    assert "Forestry" in html(first, "slides/trees.html").select_one(".title").text


def test_solutions_show_the_marking_and_not_its_declaration(weeks):
    files, _ = weeks[1]
    worked = {name: files[name] for name in files if name.startswith(("site/s", "walkthrough/"))}
    assert found(["lk.exercise"], worked) == []
    assert 'trees["height"].sum(): Divide by <n>.' in html(files, "site/solutions/trees.html").text


def test_a_rebuild_renders_one_lab_and_keeps_nothing_that_became_private(
    term, tmp_path, monkeypatch
):
    publish(term, tmp_path, 8)
    assert len(list(tmp_path.glob("site/_images/*"))) == 1
    edit(term / "trees.py", "# %%\ntrees.plot", '# %% tags=["notes"]\ntrees.plot')
    restamp(term / "trees.py")
    edit(
        term / "okapi.py",
        "[markdown]\n# # Lab 8: Okapi\n#",
        '[markdown]\n# # Lab 8: Okapi\n\n# %% [markdown] tags=["notes"]',
    )
    rendered, deck_files = [], editions.deck_files
    monkeypatch.setattr(
        editions, "deck_files", lambda *a, **k: rendered.append(a[1].name) or deck_files(*a, **k)
    )
    restamp(term / "okapi.py")
    publish(term, tmp_path, 8)
    assert found(["stripeword", "_images/"], contents(tmp_path / "site")) == []
    rendered.clear()
    (term / "note.gif").write_text("redrawn", encoding="utf-8")
    publish(term, tmp_path, 8)
    assert rendered == ["trees"] and (tmp_path / "slides" / "note.gif").read_bytes() == b"redrawn"


def test_solutions_that_are_on_no_record_stop_the_build(term, tmp_path):
    (tmp_path / "site" / "solutions").mkdir(parents=True)
    (tmp_path / "site" / "solutions" / "old.html").write_text("old", encoding="utf-8")
    with pytest.raises(LabkitError, match=r"old\.html"):
        publish(term, tmp_path, 1)


def test_a_faulty_lab_stops_the_build_only_once_it_is_released(term, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "site_files", lambda *_: {})
    append(term / "okapi.py", " ![](gone.png)")
    assert "Skipped okapi" in publish(term, tmp_path, 7)
    with pytest.raises(LabkitError, match=r"okapi\.py:10: Broken link"):
        publish(term, tmp_path, 8)


def test_a_held_out_file_is_not_published_under_another_name(term, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "site_files", lambda *_: {})
    shutil.copyfile(term / "trees.csv", term / "secret.csv")
    exercise = 'm = 1\nlk.exercise("m", holdout="secret.csv", score="rmse")'
    prompt = '\n\n# %% [markdown] tags=["exercise"]\n# Predict.'
    append(term / "okapi.py", f'{prompt}\n\n# %% tags=["solution"]\n{exercise}')
    restamp(term / "okapi.py")
    with pytest.raises(LabkitError, match=r"held out, but would be published as labs/trees\.csv"):
        publish(term, tmp_path, 1)


def test_the_sites_wheel_runs_and_holds_no_lab(weeks, tmp_path):
    archive = zipfile.ZipFile(io.BytesIO(weeks[0][0][f"site/{wheel_name()}"]))
    assert not [name for name in archive.namelist() if "/notebooks/" in name]
    archive.extractall(tmp_path)
    code = "import labkit as lk; print(lk.__file__, len(lk.load('mtcars')))"
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, encoding="utf-8")
    assert said.startswith(str(tmp_path.resolve())) and said.endswith(" 32\n")


def test_the_reference_has_the_docstrings(term, tmp_path, monkeypatch):
    monkeypatch.setattr(site, "API", TEMPLATES / "api.rst")
    publish(term, tmp_path, 1)
    page = html(contents(tmp_path / "site"), "api.html")
    assert "formula" in page.find(id="labkit.glm").text and page.find(id="labkit.plots.roc")


def student_cells(folder):
    course = read_course(folder)
    lab = course.labs[0]
    files = student_files(course, lab, nbformat.read(lab.paired, 4))
    return nbformat.reads(files["trees.ipynb"].decode(), 4).cells


def test_the_first_cell_gets_labkit_only_where_it_is_missing(term, course, monkeypatch):
    installs = []

    class Shell:
        def run_line_magic(self, *words):
            installs.append(words)

    def set_up(folder):
        first = next(cell.source for cell in student_cells(folder) if cell.cell_type == "code")
        code = TransformerManager().transform_cell(first.partition("\n\n")[0])
        exec(code, {"get_ipython": Shell})

    set_up(term)
    assert installs == []
    monkeypatch.setitem(sys.modules, "labkit", None)
    set_up(term)
    assert installs == [("pip", f"install --quiet https://example.edu/woods/{wheel_name()}")]
    with pytest.raises(ImportError, match="labkit-course"):
        set_up(course)


def test_grading_never_installs(term):
    first = next(cell.source for cell in student_cells(term) if cell.cell_type == "code")
    # The real %pip would raise here, as it runs pip through the shell.
    without = "import sys\nsys.modules['labkit'] = None\nget_ipython().system = None"
    with Launcher(confined=False) as launcher:
        cells = [without, first.partition("\n\n")[0]]
        run = launcher.run(Job(cells, Data({}, {}), skippable={}), 60)
    assert "%pip" in cells[1] and run.at == (1, 0) and run.errors == {}


def test_a_format_1_master_gives_the_cells_that_it_always_gave(course):
    frozen = json.loads((HERE / "course" / "format1" / "student.ipynb").read_bytes())["cells"]
    for then, now in zip(frozen, student_cells(course)[: len(frozen)], strict=True):
        lines = "".join(then["source"]).splitlines()
        authors = [line for line in lines if not line.startswith(("*", "load_checks"))]
        assert then["cell_type"] == now.cell_type
        assert [line for line in authors if line not in now.source] == []

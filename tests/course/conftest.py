import shutil

import nbformat
import pytest
from click.testing import CliRunner

from labkit.cli import main
from labkit.course import checking
from labkit.course.master import read_lab
from labkit.course.notebooks import as_bytes, master_notebook
from labkit.publishing import site
from labkit.publishing.pairing import stamp
from tests.support import HERE

HEADER = "# ---\n# jupyter:\n#   labkit:\n#     format: 1\n# ---\n\n"


@pytest.fixture(autouse=True)
def no_keys_loaded(monkeypatch):
    monkeypatch.setattr(checking, "_keys", {})


@pytest.fixture(scope="session", autouse=True)
def short_reference(tmp_path_factory):
    """The real page takes most of a small build's time, so only one test makes it."""
    page = tmp_path_factory.mktemp("reference") / "api.rst"
    page.write_text("Reference\n=========\n", encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "API", page)
        yield


def restamp(path):
    """Stand in for verify where no code has changed, by keeping the old outputs."""
    lab = read_lab(path)
    old = nbformat.read(lab.paired, 4).cells if lab.paired.exists() else []
    notebook, ran = master_notebook(lab), {cell.source: cell for cell in old}
    for cell in notebook.cells:
        kept = ran.get(cell.source, {})
        cell.update({key: kept[key] for key in kept if key not in ("id", "metadata")})
    stamp(lab, notebook)
    lab.paired.write_bytes(as_bytes(notebook))
    return notebook


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture(scope="session")
def labkit():
    """Run the command. Anything but a clean exit or a message is raised."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def master(tmp_path):
    """Write a master whose body starts on line 7."""

    def write(body, header=HEADER):
        path = tmp_path / "course" / "lab.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(header + body, encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def verified_course(tmp_path_factory, labkit):
    """The frozen format 1 master and its data, verified once. Copy it to change it."""
    course = tmp_path_factory.mktemp("verified")
    for name in ("trees.py", "trees.csv"):
        shutil.copy(HERE / "course" / "format1" / name.replace(".py", ".txt"), course / name)
    (course / "marks.csv").write_text("private")
    result = labkit("verify", course / "trees.py")
    assert result.exit_code == 0, result.output
    return course


@pytest.fixture
def course(verified_course, tmp_path):
    return shutil.copytree(verified_course, tmp_path / "course", copy_function=shutil.copyfile)

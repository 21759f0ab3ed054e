import shutil

import pytest
from click.testing import CliRunner

from labkit.cli import main
from labkit.course import checking
from tests.support import HERE

HEADER = "# ---\n# jupyter:\n#   labkit:\n#     format: 1\n# ---\n\n"


@pytest.fixture(autouse=True)
def no_keys_loaded(monkeypatch):
    monkeypatch.setattr(checking, "_keys", {})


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
    return shutil.copytree(verified_course, tmp_path / "course")

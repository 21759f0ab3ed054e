"""The bundled labs. Each is executed once, by nbval; the other tests read its stored notebook."""

import base64
import io
import os
import subprocess
import sys

import nbformat
import pytest
from PIL import Image

from labkit.course.files import masters
from labkit.course.master import read_lab
from labkit.course.term import read_course
from labkit.paths import NOTEBOOKS
from labkit.publishing.pairing import current
from labkit.publishing.running import KERNEL_ENVIRONMENT
from labkit.publishing.verifying import blemishes
from tests.support import HERE, outside_file


@pytest.fixture(params=masters(), ids=lambda path: path.stem, scope="module")
def lab(request):
    return read_lab(request.param)


@pytest.fixture(scope="module")
def stored(lab):
    return nbformat.read(lab.paired, as_version=4)


def test_outputs_are_reproduced(lab, tmp_path):
    for name in lab.downloads:
        outside_file(name)
    # In a copy, so that a lab that writes a file leaves the checkout clean.
    for name, content in (lab.contents() | {lab.paired.name: lab.paired.read_bytes()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    environment = os.environ | KERNEL_ENVIRONMENT | {"IPYTHONDIR": str(tmp_path / "ipython")}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    if lab.downloads:
        environment["LABKIT_DATA"] = str(outside_file(lab.downloads[0]).parent.resolve())
    options = ["--nbval", "--nbval-current-env", f"--nbval-sanitize-with={HERE / 'nbval.cfg'}"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "nbval.plugin", *options, lab.paired.name],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=280,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_stored_notebook_is_the_master_verified(lab, stored):
    """nbval would pass a notebook that was never run, or that has fallen behind its master."""
    assert current(lab, lab.paired), f"run: labkit verify {lab.path}"
    counts = [c.execution_count for c in stored.cells if c.cell_type == "code" and c.source.strip()]
    assert counts == list(range(1, len(counts) + 1))


def test_no_stray_warning_or_address(lab, stored):
    assert list(blemishes(lab, stored)) == []


def test_no_cell_is_excused_from_nbval(lab):
    for cell in lab.cells:
        assert "nbval" not in f"{cell.tags} {cell.source}".lower()


def test_figures_are_stored_and_not_blank(lab, stored):
    """nbval ignores images."""
    drawn = 0
    for cell, ran in zip(lab.cells, stored.cells):
        data = [output.get("data", {}) for output in ran.get("outputs", [])]
        images = [base64.b64decode(item["image/png"]) for item in data if "image/png" in item]
        announced = [item for item in data if item.get("text/plain", "").startswith("<Figure")]
        assert len(images) == len(announced) == len(set(images)), f"{lab.path}:{cell.line}"
        for png in images:
            image = Image.open(io.BytesIO(png)).convert("L")
            width, height = image.size
            inside = image.crop((width // 5, height // 8, width * 7 // 8, height * 4 // 5))
            assert inside.getextrema()[0] < 200, f"empty axes at {lab.path}:{cell.line}"
            assert min(width, height) >= 150 and len(png) < 200_000, f"{lab.path}:{cell.line}"
        drawn += len(images)
    assert drawn


def test_lab_meets_the_course_standard(lab):
    checked = [exercise for exercise in lab.exercises if not exercise.written]
    assert len(lab.exercises) >= 5 and len(lab.exercises) > len(checked)
    if lab.name != "project":  # it sets no steps, so there is no one answer to check
        assert len(checked) >= 4
        assert sum(bool(exercise.mistakes) for exercise in checked) > len(checked) / 2
    assert lab.settings["minutes"] and lab.settings["summary"]
    assert any("notes" in cell.tags for cell in lab.cells)


def test_every_notebook_has_a_master_and_prerequisites_come_first():
    labs = read_course(NOTEBOOKS).labs
    assert sorted(NOTEBOOKS.glob("*.ipynb")) == [lab.paired for lab in labs]
    for position, lab in enumerate(labs):
        assert set(lab.settings["prerequisites"]) <= {earlier.name for earlier in labs[:position]}

import os
import sys

import pytest

from labkit.course.master import read_lab
from labkit.grading.launcher import CannotConfineError, Launcher
from labkit.grading.marking import mark
from labkit.grading.replay import make_scheme
from tests.grading.classroom import Classroom
from tests.grading.course import write_course


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return read_lab(write_course(tmp_path_factory.mktemp("course")))


@pytest.fixture(scope="session")
def launcher(lab):
    """Confined, where the system allows it. In CI, Linux must."""
    try:
        started = Launcher(confined=True, secrets=[lab.path.parent], megabytes=512)
    except CannotConfineError:
        if sys.platform == "linux" and os.environ.get("CI") == "true":
            raise
        started = Launcher(confined=False, megabytes=512)
    with started:
        yield started


@pytest.fixture(scope="session")
def scheme(lab, launcher):
    return make_scheme(lab, launcher, seed=7)


@pytest.fixture(scope="session")
def marked(scheme, launcher):
    def marked(code, seconds=60):
        return mark(dict(enumerate(code, 1)), scheme, launcher, seconds)

    return marked


@pytest.fixture
def room(tmp_path, launcher, monkeypatch):
    return Classroom(tmp_path, launcher, monkeypatch)

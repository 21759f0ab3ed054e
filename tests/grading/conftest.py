import pytest

from labkit.course.master import read_lab
from labkit.grading.launcher import CannotConfineError, Launcher
from labkit.grading.marking import mark
from labkit.grading.replay import make_scheme
from labkit.grading.runner import Job
from labkit.grading.supplying import Data
from tests.grading.course import write_course


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return read_lab(write_course(tmp_path_factory.mktemp("course")))


@pytest.fixture(scope="session")
def launcher(lab):
    """Confined, where the system allows it."""
    try:
        with Launcher(confined=True, secrets=[lab.path.parent], megabytes=512) as confined:
            confined.run(Job([], Data({}, {})), 30)
            yield confined
    except CannotConfineError:
        with Launcher(confined=False, megabytes=512) as unconfined:
            yield unconfined


@pytest.fixture(scope="session")
def scheme(lab, launcher):
    return make_scheme(lab, launcher, seed=7)


@pytest.fixture(scope="session")
def marked(scheme, launcher):
    def marked(code, seconds=60):
        return mark(dict(enumerate(code, 1)), scheme, launcher, seconds)

    return marked

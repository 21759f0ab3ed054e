"""Replays and follow-through pay what is deserved, and give nothing away."""

import json
from dataclasses import asdict, replace
from types import SimpleNamespace

import pytest

from labkit.grading.launcher import Run
from labkit.grading.marking import mark
from labkit.grading.replay import make_scheme
from tests.grading.test_proving import master

GIVEN = 'import labkit as lk\ncars = lk.load("mtcars")'
SLOPE = 'slope = lk.lm("mpg ~ wt", cars).coef["wt"]'  # R: -5.344472
LOSS = "loss = 3 * slope"


@pytest.fixture(scope="module")
def slopes(tmp_path_factory, launcher):
    solutions = [f'{SLOPE}\nlk.exercise("slope")', f'{LOSS}\nlk.exercise("loss")']
    return make_scheme(master(tmp_path_factory.mktemp("slopes"), "", *solutions), launcher, seed=2)


def marked(scheme, launcher, *code):
    return mark(dict(enumerate([GIVEN, *code], 1)), scheme, launcher, 30)


@pytest.mark.parametrize(
    ("code", "statuses"),
    [
        (["slope = -5.344", LOSS], ["typed", "right"]),
        ([f"slope = cars.mpg.corr(cars.wt)\n{LOSS}"], ["wrong", "right"]),
        (["slope = 1", "loss = 30 * slope"], ["wrong", "wrong"]),
        (["slope = 1", "loss = 3 if slope == 1 else -16.0334"], ["wrong", "wrong"]),
        (["slope = ...", LOSS], ["blank", "error"]),
    ],
)
def test_one_mistake_costs_once(slopes, launcher, code, statuses):
    verdicts = marked(slopes, launcher, *code).verdicts
    assert [verdict.status for verdict in verdicts.values()] == statuses


def test_follow_through_shows_the_student_nothing_of_the_solution(slopes, launcher):
    marks = marked(slopes, launcher, "slope = 1", f"{LOSS}\nassert slope == 1, (slope, loss)")
    shown = json.dumps(asdict(marks))
    assert marks.verdicts["loss"].credit == 1 and "5.34" not in shown and "16.0" not in shown


@pytest.mark.parametrize(("by_load", "status"), [(True, "right"), (False, "error")])
def test_a_replay_that_was_stopped_is_not_called_typed(slopes, launcher, by_load, status):
    def run(job, seconds):
        stopped = replace(Run(), errors={1: (0, "Stopped.")}, cut_short=by_load)
        return launcher.run(job, seconds) if job.data is slopes.data else stopped

    marks = marked(slopes, SimpleNamespace(run=run), SLOPE)
    assert (marks.verdicts["slope"].status, marks.provisional) == (status, by_load)

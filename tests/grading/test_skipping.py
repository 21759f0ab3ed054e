import ast

import pandas as pd
import pytest

from labkit.grading.skipping import Settling, Snapshot, cells_to_run

SKIPPABLE = {"base = 1": {"base": 1}, "x = base + 1": {"x": 1}, "show(x)": {}}


def needs_x(code):
    kept = cells_to_run([*SKIPPABLE, code], ast.parse, SKIPPABLE)
    assert 3 in kept and (0 in kept) == (1 in kept)
    return 1 in kept


@pytest.mark.parametrize(
    "code",
    [
        "x = x + 1",
        "x += 1",
        "x[0] = 1",
        "del x",
        "if rare: x = 0\nprint(x)",
        "for x in x: pass",
        "for i in []: x = 0\nprint(x)",
        "[x for x in x]",
        "def f(a=x): pass",
        "def f(): return x",
        "x = 1\nf = lambda: x",
        "data.query('a > @x')",
        "ols('y ~ I(a - x)')",
        "eval('x')",
        "get_ipython().run_cell_magic('time', '', 'a = 1\\nx')",
        "globals()[name]",
        "a = " + "+".join(["x"] * 600),
    ],
    ids=range(17),
)
def test_a_cell_is_run_if_its_variable_may_be_used(code):
    assert needs_x(code)


@pytest.mark.parametrize(
    "code", ["x = 1\nprint(x)", "for x in a: print(x)", "[x for x in a]", "lambda x: x", "a['x']"]
)
def test_a_name_that_is_the_students_own_needs_no_cell(code):
    assert not needs_x(code)


@pytest.mark.parametrize(
    ("code", "defined"),
    [
        ("data['a'] = data['a'].abs()", None),
        ("data.fillna(0, inplace=True)", None),
        ("own = data.copy()\nown['a'] = 0", ["own"]),
    ],
)
def test_a_cell_that_happened_to_change_nothing_is_still_run(code, defined, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {"data": pd.DataFrame({"a": [1, 2]})}
    before = Snapshot(variables)
    exec(code, variables)
    assert Snapshot(variables).defined_since(before, ast.parse(code)) == defined


def test_a_given_cell_is_run_only_as_far_as_its_variable_needs():
    code = "a = []\nb = 2\nfill(a)\nlen(a)\nb + other"
    tree, variables = ast.parse(code), {"fill": lambda items: items.append(1), "other": 0}
    settling = Settling(variables, tree)
    for position, statement in enumerate(tree.body):
        exec(ast.unparse(statement), variables)
        settling.note(position)
    skippable = {"other = 0": {"other": 1}, code: settling.of(["a", "b"])}
    kept = cells_to_run([*skippable, "print(a)"], ast.parse, skippable)
    assert {cell: len(body) for cell, body in kept.items()} == {1: 3, 2: 1}

"""What a student sees in a notebook when labkit refuses or warns."""

import subprocess
import sys

SESSION = """
import sys
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
shell.run_cell("import labkit as lk; cars = lk.load('mtcars')")
shell.run_cell("def model(formula):\\n    return lk.glm(formula, cars, 'binomial')")
shell.run_cell("x = 1\\nfit = model('am ~ wtt')")
shell.run_cell("x = 1\\nfit = lk.lm('mpg ~ wt + I(2 * wt)', cars)")
"""


def test_a_notebook_shows_the_students_line_and_the_message_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", SESSION], capture_output=True, text=True)
    *lines, message = done.stdout.splitlines()
    assert lines == [
        "Line 2: fit = model('am ~ wtt')",
        "Line 2: return lk.glm(formula, cars, 'binomial')",
    ]
    assert message.startswith("LabkitError: ") and "Did you mean 'wt'?" in message
    [warning] = done.stderr.splitlines()
    assert warning.startswith("<cell>:2: LabkitWarning: ")

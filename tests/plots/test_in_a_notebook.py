import nbformat
from nbclient import NotebookClient

SETUP = """
%matplotlib inline
import labkit as lk
cars = lk.load("mtcars")
fit = lk.lm("mpg ~ wt", cars)
"""
CELLS = [
    "lk.plots.line(fit)",
    "ax = lk.plots.line(fit)",
    "ax",
    "lk.plots.added_variable(fit)",
    "figure = lk.plots.added_variable(fit)",
    "figure",
    "lk.plots.pairs(cars, ['wt', 'hp'])",
    "lk.plots.diagnostics(fit)",
    "lk.plots.subsets(lk.best_subsets('mpg ~ wt + hp', cars))",
]


def test_each_cell_shows_one_picture_and_nothing_else():
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [SETUP, *CELLS])))
    NotebookClient(notebook).execute()
    for cell in notebook.cells[1:]:
        shown = [output.data for output in cell.outputs if output.output_type != "stream"]
        assert ["image/png" in data for data in shown] == [True], cell.source

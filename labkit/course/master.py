"""Reading a lab's master, without running it. The format is in ``docs/writing-labs.md``."""

import ast
import difflib
import inspect
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jupytext

from labkit.course.checking import require_format
from labkit.course.declaring import Exercise, declare
from labkit.course.exercises import exercise
from labkit.course.files import masters, shipped_files
from labkit.course.tracing import names_changed, names_read, parse
from labkit.course.variants import is_table
from labkit.data.catalog import catalog
from labkit.errors import LabkitError, require_count, unknown

TAGS = ["exercise", "solution", "notes", "slide", "no-slide", "raises-exception", "warns"]
SETTINGS = ["format", "minutes", "prerequisites", "summary", "files"]
CELL_MARKER = re.compile(r"^\s*# ?%%(\s|$)", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    """One cell of a master."""

    kind: str  # code, markdown or raw
    source: str
    tags: tuple[str, ...]
    line: int  # where its source starts in the master
    exercise: Exercise | None = None  # on a prompt, and on the cell that calls lk.exercise

    @property
    def public(self) -> bool:
        """Whether students see it."""
        return "solution" not in self.tags and "notes" not in self.tags

    def tree(self) -> ast.Module:
        """Its code, parsed, with any magics turned into Python."""
        return parse(self.source)


@dataclass(frozen=True)
class Lab:
    """A master, parsed."""

    path: Path
    title: str
    cells: tuple[Cell, ...]
    exercises: tuple[Exercise, ...]
    files: tuple[str, ...]  # what students need, relative to the master's folder
    metadata: dict[str, Any]  # the notebook's; the lab's settings are under "labkit"

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def settings(self) -> dict[str, Any]:
        return self.metadata["labkit"]

    @property
    def paired(self) -> Path:
        """Where its executed notebook is kept."""
        return self.path.with_suffix(".ipynb")

    @property
    def downloads(self) -> list[str]:
        """The data sets that it loads and labkit does not ship."""
        return [name for name in _loaded(self.cells) if "url" in catalog().get(name, {})]

    @property
    def held_out(self) -> tuple[str, ...]:
        """The files that open models are scored on. They must never reach students."""
        return tuple(sorted({Path(e.holdout).as_posix() for e in self.exercises if e.holdout}))

    @property
    def prose(self) -> list[str]:
        """The text of every Markdown cell, private or not."""
        return [cell.source for cell in self.cells if cell.kind == "markdown"]

    def contents(self) -> dict[str, bytes]:
        """Its files' contents, by name."""
        return {name: (self.path.parent / name).read_bytes() for name in self.files}


@contextmanager
def located(path: Path, line: int) -> Iterator[None]:
    """Put the master's file and line before any error raised inside."""
    try:
        yield
    except SyntaxError as error:
        raise LabkitError(f"{path}:{line + (error.lineno or 1) - 1}: {error.msg}") from None
    except LabkitError as error:
        raise LabkitError(f"{path}:{line}: {error}") from None


def read_lab(lab: str | Path) -> Lab:
    """Parse a master, given its path, that of its paired notebook, or a bundled lab's name."""
    path = Path(lab).with_suffix(".py") if str(lab).endswith(".ipynb") else Path(lab)
    if not path.is_file():
        bundled = {master.stem: master for master in masters()}
        if str(lab) not in bundled:
            raise unknown("master file or bundled lab", str(lab), bundled)
        path = bundled[str(lab)]
    with located(path, 1):
        try:
            text = path.read_text(encoding="utf-8-sig")
            notebook = jupytext.reads(text, fmt="py:percent")
        except Exception as error:  # from the decoder, YAML or nbformat
            raise LabkitError(
                "This is not a py:percent notebook in UTF-8. (In the header, text with a colon "
                f"needs quotes.) {error}"
            ) from None
        settings = _settings(notebook.metadata.get("labkit"))
    starts = [n + 1 for n, line in enumerate(text.split("\n"), 1) if CELL_MARKER.match(line)]
    starts = [1] * (len(notebook.cells) - len(starts)) + starts  # text before the first marker
    cells = []
    for cell, line in zip(notebook.cells, starts):
        with located(path, max(line - 1, 1)):
            cells.append(Cell(cell.cell_type, cell.source, _tags(cell), line))
    with located(path, 1):
        files = shipped_files(path, cells, settings)
    cells = _with_exercises(cells, path, has_data=any(map(is_table, files)) or bool(_loaded(cells)))
    prose = "\n".join(cell.source for cell in cells if cell.kind == "markdown" and cell.public)
    title = re.search(r"^# +(.*\S)", prose, re.MULTILINE)
    exercises = tuple(c.exercise for c in cells if c.exercise and "exercise" in c.tags)
    metadata = dict(notebook.metadata) | {"labkit": settings}
    return Lab(path, title[1] if title else path.stem, tuple(cells), exercises, files, metadata)


def _settings(given: Any) -> dict[str, Any]:
    require_format(given.get("format") if isinstance(given, dict) else None, "The master")
    for name in given:
        if name not in SETTINGS:
            raise unknown("setting", name, SETTINGS)
    settings = {"prerequisites": [], "summary": "", "files": []} | dict(given)
    require_count("minutes", settings.get("minutes", 1))
    for name in ("prerequisites", "files"):
        if not isinstance(settings[name], list) or {type(v) for v in settings[name]} - {str}:
            raise LabkitError(f"{name} must be a list of names in square brackets.")
    return settings


def _tags(cell: Any) -> tuple[str, ...]:
    tags = cell.metadata.get("tags", [])
    # jupytext reads `# %% solution` as a title, and `tag=[...]` as some other setting.
    stray = str({name: value for name, value in cell.metadata.items() if name != "tags"})
    if not isinstance(tags, list) or re.search("solution|notes|exercise|incorrectly", stray):
        raise LabkitError('Write a cell\'s tags like this: # %% tags=["solution"]')
    for tag in tags:  # other tools' tags are welcome, but not a near miss of ours
        if tag not in TAGS and difflib.get_close_matches(str(tag).lower(), TAGS, cutoff=0.7):
            raise unknown("tag", tag, TAGS)
    if "exercise" in tags and (cell.cell_type != "markdown" or {"solution", "notes"} & set(tags)):
        raise LabkitError("The exercise tag goes on the prompt: a Markdown cell that students see.")
    return tuple(tags)


def _loaded(cells: Iterable[Cell]) -> list[str]:
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    return sorted(set(re.findall(r"""\bload\(\s*["'](\w+)["']""", code)))


def _with_exercises(cells: list[Cell], path: Path, has_data: bool) -> list[Cell]:
    """Join each prompt to the ``lk.exercise`` call that follows it."""
    cells, names = list(cells), set()
    prompt: int | None = None
    for position, cell in enumerate(cells):
        if "exercise" in cell.tags:
            if prompt is not None:
                break
            prompt = position
        with located(path, cell.line):
            call = _call(cell)
        if call is None:
            continue
        with located(path, cell.line + call.lineno - 1):
            if "solution" not in cell.tags:
                raise LabkitError('A cell that calls lk.exercise needs tags=["solution"].')
            if prompt is None:
                raise LabkitError("Each lk.exercise needs its own prompt above, tagged exercise.")
            declared = _declared(call, cell, has_data)
            declared = _fitted_to_cells(declared, cells[: position + 1], cells[prompt:position])
            if declared.name in names:
                raise LabkitError(f"Two exercises are called {declared.name!r}. Rename one.")
        names.add(declared.name)
        heading = re.match(r"\s*#+ +(?:Exercise\b[ \d.:]*)?(.*)", cells[prompt].source)
        text = cells[prompt].source[heading.end() if heading else 0 :].strip()
        title = heading[1].strip() if heading else ""
        declared = replace(declared, number=len(names), title=title, prompt=text)
        for index in (prompt, position):
            cells[index] = replace(cells[index], exercise=declared)
        prompt = None
    if prompt is not None:
        with located(path, cells[prompt].line):
            raise LabkitError("This exercise has no solution cell that ends with lk.exercise(...).")
    return cells


def _call(cell: Cell) -> ast.Call | None:
    """The cell's call of ``lk.exercise``, if it has one."""
    if cell.kind != "code" or "raises-exception" in cell.tags:
        return None
    tree = cell.tree()
    calls = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("lk.exercise", "labkit.exercise")
    ]
    if calls and (len(calls) > 1 or getattr(tree.body[-1], "value", None) is not calls[0]):
        raise LabkitError("Call lk.exercise once in a cell, as its last statement.")
    return calls[0] if calls else None


def _declared(call: ast.Call, cell: Cell, has_data: bool) -> Exercise:
    try:
        values = [ast.literal_eval(value) for value in call.args]
        options = {str(option.arg): ast.literal_eval(option.value) for option in call.keywords}
    except (ValueError, TypeError):
        raise LabkitError(
            "The arguments of lk.exercise must be literals: put the answer's name and each "
            "mistake's expression in quotes."
        ) from None
    try:
        arguments = inspect.signature(exercise).bind(*values, **options).arguments
    except TypeError as error:
        raise LabkitError(f"lk.exercise: {error}.") from None
    declared = declare(**arguments, line=cell.line + call.lineno - 1)
    if declared.replay is None:
        exempt = declared.by_hand or declared.holdout or declared.choices
        typed = exempt or _is_literal(declared.name, cell)
        return replace(declared, replay=has_data and not typed)
    return declared


def _fitted_to_cells(declared: Exercise, so_far: list[Cell], own: list[Cell]) -> Exercise:
    """The exercise, with what follows from the cells up to its call and from its own."""
    if declared.compare:
        used = names_read(ast.parse(declared.compare.strip())) - {declared.name}
        private = _assigned(so_far, public=False) - _assigned(so_far, public=True)
        if used & private:
            raise LabkitError(
                f"compare uses `{min(used & private)}`, which students do not have. Define it in "
                "an untagged cell above."
            )
    if declared.rubric and declared.name not in _assigned([*own, so_far[-1]], public=False):
        return replace(declared, written=True)
    return declared


def _assigned(cells: list[Cell], public: bool) -> set[str]:
    code = [c for c in cells if c.kind == "code" and "raises-exception" not in c.tags]
    statements = [s for cell in code if cell.public == public for s in cell.tree().body]
    return set().union(*map(names_changed, statements))


def _is_literal(name: str, cell: Cell) -> bool:
    """Whether the solution's last word on the answer is to type it in, or to define a function."""
    last = [s for s in cell.tree().body[:-1] if name in names_changed(s)][-1:]
    if any(isinstance(getattr(s, "value", s), ast.FunctionDef | ast.Lambda) for s in last):
        return True
    with suppress(ValueError, TypeError):
        return any(
            isinstance(s, ast.Assign) and ast.literal_eval(s.value) is not None for s in last
        )
    return False

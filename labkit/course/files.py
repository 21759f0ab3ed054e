"""Which of the files beside a master go to its students, and which never do."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from html import unescape
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote

from labkit.course.markdown import to_html, without_comments
from labkit.errors import LabkitError
from labkit.paths import NOTEBOOKS

COURSE_FILE = "course.toml"
_ADDRESS = re.compile(r"""<\w[^<>]*?\s(?:src|href)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.I)
_NOT_READING = re.compile(r"print$|to_|save|write|exercise$")  # calls that name a file unread


class Source(Protocol):
    """What this module needs of a master's cell."""

    @property
    def kind(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def tags(self) -> tuple[str, ...]: ...
    @property
    def public(self) -> bool: ...
    def tree(self) -> ast.Module: ...


def masters(folder: Path = NOTEBOOKS) -> list[Path]:
    """The masters in a course's folder. A Python file with no cells or header is not one."""
    return [path for path in sorted(folder.glob("[!.]*.py")) if is_master(path)]


def shipped_files(path: Path, cells: Iterable[Source], settings: dict[str, Any]) -> tuple[str, ...]:
    """What the header lists, what students' code reads, and what their cells link to."""
    folder, cells = path.parent, list(cells)
    names = set()
    for pattern in settings["files"]:
        matches = folder.glob(pattern) if pattern and _is_inside(pattern) else []
        listed = {file.relative_to(folder).as_posix() for file in matches if file.is_file()}
        if not listed:
            raise LabkitError(f"No file in or below the master's folder matches {pattern!r}.")
        names |= listed
    prose = [cell.source for cell in cells if cell.public and cell.kind == "markdown"]
    names.update(*map(links, prose))
    names.update(*(_read_by(cell) for cell in cells if cell.public))
    if settings["format"] == 1:  # where a prompt may name the file that the answer must read
        asked = without_comments("\n".join(prose))
        solutions = [cell for cell in cells if "solution" in cell.tags]
        names |= {name for cell in solutions for name in _read_by(cell) if name in asked}
    return tuple(publishable(folder, names))


def publishable(folder: Path, names: Iterable[str]) -> list[str]:
    """Those of the names that are files in or below the folder, and not private."""
    files = {folder / name for name in names if _is_inside(name) and _is_file(folder / name)}
    held_out = _held_out(folder) if files else set()
    return sorted(
        file.relative_to(folder).as_posix()
        for file in files
        if file.resolve() not in held_out and not _is_private(file, folder)
    )


@cache  # several copies of a lab ask about the same cell
def addresses(markdown: str) -> list[str]:
    """Where a Markdown cell's links and pictures point, as a browser would see them."""
    if not re.search(r"(?i)\]\(|\]:|src|href", markdown):
        return []
    html = to_html(without_comments(markdown))
    return [unescape("".join(found)) for found in _ADDRESS.findall(html)]


def local_path(address: str) -> str | None:
    """The file that an address names, unless it is on the web or within the page."""
    is_elsewhere = re.match(r"[a-zA-Z][\w+.-]+:|//|#|$", address)
    return None if is_elsewhere else unquote(re.split("[#?]", address)[0])


def links(markdown: str) -> list[str]:
    """The files that a Markdown cell shows or links to."""
    return list(filter(None, map(local_path, addresses(markdown))))


def linked_files(folder: Path, prose: Iterable[str]) -> dict[str, bytes]:
    """The pictures that these Markdown cells show, and the files that they link to."""
    names = publishable(folder, [name for markdown in prose for name in links(markdown)])
    return {name: (folder / name).read_bytes() for name in names}


def attachment_names(markdown: str) -> list[str]:
    """The pasted pictures that a Markdown cell shows."""
    pasted = [address for address in addresses(markdown) if address.startswith("attachment:")]
    return [unquote(address.removeprefix("attachment:")) for address in pasted]


def _read_by(cell: Source) -> list[str]:
    """The texts in a cell's code that may be files which it reads."""
    with suppress(SyntaxError):  # which is reported elsewhere, or staged
        return list(_texts(cell.tree())) if cell.kind == "code" else []
    return []


def _texts(node: ast.AST) -> Iterator[str]:
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Constant(value=str(text)):
            yield text
        case ast.Import(names=[ast.alias(name=module), *_]) | ast.ImportFrom(module=str(module)):
            yield module.replace(".", "/") + ".py"
        case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="get_ipython")))):
            for text in (text for argument in node.args for text in _texts(argument)):
                code = re.sub(r"(?m)#.*", "", text)  # a magic's line, or a whole cell
                yield from code.split() + re.split("[\"']", code)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            if _NOT_READING.match(name):
                children = [child for child in children if not isinstance(child, ast.Constant)]
    for child in children:
        yield from _texts(child)


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _is_file(path: Path) -> bool:
    with suppress(OSError):  # too long to be a file's name
        return path.is_file()
    return False


def is_master(path: Path) -> bool:
    return _is_file(path) and bool(re.search(rb"(?m)^# ?%%|^# +labkit:", path.read_bytes()))


def _is_private(file: Path, folder: Path) -> bool:
    """Whether it may hold solutions: a master, its notebooks, or what a tool keeps or wrote."""
    inside = file.relative_to(folder)
    if file.name == COURSE_FILE or any(re.match(r"\.|__pycache__", part) for part in inside.parts):
        return True
    if any((folder / parent / ".labkit").is_dir() for parent in inside.parents[:-1]):
        return True
    if file.suffix == ".ipynb":
        return b'"labkit"' in file.read_bytes()
    return file.suffix == ".py" and is_master(file)


def _held_out(folder: Path) -> set[Path]:
    """The files that any master in the folder scores models on."""
    return {
        (folder / name).resolve()
        for master in masters(folder)
        for name in re.findall(
            r"""\bholdout\s*=\s*r?["']([^"'\n]+)""", master.read_text("utf-8", "replace")
        )
    }

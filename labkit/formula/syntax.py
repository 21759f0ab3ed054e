"""One variable of a formula, such as ``log(M.F + 1)``: its R label and its syntax tree."""

import ast
import math
import re
from dataclasses import dataclass
from functools import lru_cache

from labkit.errors import LabkitError

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""(?P<name>`(?:\\.|[^`\\])+`|{_NAME})
      | (?P<text>"[^"]*"|'[^']*')
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<operator>%in%|%%|\*\*|[<>=!]=|\S)""",
    re.VERBOSE | re.DOTALL,
)
_PYTHON_FOR = {"^": "**", "&": "and", "|": "or", "!": "not", "#": "?"}
# R's %% and %in% bind more tightly than * and /, and Python has no such level. So each level of
# R's binary operators is parsed as the Python level below it. ``variables`` reads them back.
_ONE_LEVEL_DOWN = {"+": "<<", "-": ">>", "*": "+", "/": "-", "%%": "%", "%in%": "@"}
_SPACED = {"+", "-", "*", "<", ">", "<=", ">=", "==", "!=", "=", "&", "|", "%in%"}
CONSTANTS = {"pi": math.pi, "Inf": math.inf, "T": True, "F": False}
CONSTANTS |= {"TRUE": True, "FALSE": False, "True": True, "False": False}
MAX_TOKENS = 500


@dataclass(frozen=True)
class Expression:
    """``tree`` is only ever walked, never run, and its names are the user's own."""

    label: str
    tree: ast.expr
    names: tuple[str, ...]  # those that are not functions: columns and constants

    @property
    def jumps(self) -> bool:
        """Whether it is a step function, having a comparison or a rounding in it."""
        unnamed = re.sub("`.*?`", "", self.label)
        return bool(re.search(r"[<>%]|[=!]=|\b(floor|round|cut)\(", unnamed))


def quote(name: str) -> str:
    """A column's name as a formula spells it: in backticks unless it is a plain word."""
    if name != "." and re.fullmatch(_NAME, name):
        return name
    return "`" + re.sub(r"([`\\])", r"\\\1", name) + "`"


def unquote(token: str) -> str:
    return re.sub(r"\\([`\\])", r"\1", token[1:-1]) if token.startswith("`") else token


def replace_dots(text: str, by: str) -> str:
    """Swap each dot that stands alone, and not one in a name, a number or quotes."""
    return _TOKEN.sub(lambda token: by if token.group() == "." else token.group(), text)


@lru_cache(maxsize=50_000)
def read_expression(text: str) -> Expression:
    """Read R's spelling of an expression. Python's (``**``, ``True``) is understood too."""
    tokens = [(match.lastgroup, match.group()) for match in _TOKEN.finditer(text)]
    if len(tokens) > MAX_TOKENS:
        raise LabkitError(f"{text[:40]}... is too long for a formula. Compute it as a column.")
    names: dict[str, str] = {}  # stand-ins, since R allows names that Python does not
    source, label, after_value = [], "", False
    for kind, token in tokens:
        if kind == "name":
            source.append(f"name{len(names)}")
            names[source[-1]] = unquote(token)
            label += quote(unquote(token))
        elif kind == "text":
            source.append(repr(token[1:-1]))
            label += token if '"' in token[1:-1] else f'"{token[1:-1]}"'
        else:
            token = "^" if token == "**" else token
            spelling = _PYTHON_FOR | _ONE_LEVEL_DOWN if after_value else _PYTHON_FOR
            source.append("?" if token == "@" else spelling.get(token, token))
            label += f" {token} " if token in _SPACED and after_value else token.replace(",", ", ")
        after_value = kind != "operator" or token == ")"
    try:
        tree = ast.parse(" ".join(source), mode="eval").body
    except (SyntaxError, ValueError):
        raise LabkitError(f"Cannot read {text!r}. Check its brackets and commas.") from None

    nodes = list(ast.walk(tree))
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = names[node.id]
        elif isinstance(node, ast.keyword) and node.arg:
            node.arg = names[node.arg]
    used = [node.id for node in nodes if isinstance(node, ast.Name) and node not in functions]
    return Expression(label, tree, tuple(dict.fromkeys(used)))

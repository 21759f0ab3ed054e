"""Reading a notebook's code, to find the statements that an answer is computed by."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

RUNS_TEXT = re.compile(r"eval|exec|run_\w*magic|run_cell|system|getoutput")
# Magics that only time their code or hide its output.
WRAPPERS = re.compile(r"\A\s*?%%(time|capture|prun)\b.*|(?<!\S)%time +", re.MULTILINE)
IN_PLACE = {"fit", "seed", "append", "extend", "insert", "update", "add", "remove", "pop", "sort"}
IN_PLACE |= {"reverse", "discard", "setdefault", "set_params"}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(source: str, transform: Callable[[str], str] | None = None) -> ast.Module:
    """A cell's code, with its magics turned into Python by ``transform``, or as IPython would."""
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        if transform is None:
            with suppress(SyntaxError):  # most cells are plain Python
                return ast.parse(source)
            from IPython.core.inputtransformer2 import TransformerManager

            transform = TransformerManager().transform_cell
        source = WRAPPERS.sub(lambda magic: "\n" * magic[0].count("\n"), source)
        dropped = len(source) - len(source.lstrip("\n"))  # IPython strips these lines
        return ast.parse("\n" * dropped + transform(source))


def check_call(statement: ast.stmt, name: str) -> ast.Call | None:
    """The statement's call of ``lk.check`` or ``lk.exercise`` for this exercise, if it has one."""
    for node in ast.walk(statement):
        match node:
            case ast.Call(
                func=ast.Attribute(attr="check" | "exercise") | ast.Name(id="check"),
                args=[ast.Constant(value=first), *_],
            ) if first == name:
                return node
    return None


def trace(statements: Sequence[ast.stmt], wanted: Iterable[str]) -> list[int]:
    """Positions of the statements that give these variables the values they have at the end."""
    functions = {  # a function reads its variables when it is called
        name: _reads(statement)
        for statement in statements
        if isinstance(statement, DEFINITIONS)
        or isinstance(getattr(statement, "value", None), ast.Lambda)
        for name in names_changed(statement)
    }

    def with_callees(names: set[str]) -> set[str]:
        more = names.union(*(functions.get(name, ()) for name in names))
        return names if more == names else with_callees(more)

    needed, kept = with_callees(set(wanted)), []
    for position in reversed(range(len(statements))):
        statement = statements[position]
        if names_changed(statement) & (needed | {"*"}):
            kept.append(position)
            if isinstance(statement, ast.Assign):
                needed = needed.difference(*map(names_stored, statement.targets))
            elif isinstance(statement, DEFINITIONS):
                needed.discard(statement.name)
            needed |= with_callees(set(_reads(statement)))
    return kept[::-1]


def answers_used(statements: Sequence[ast.stmt], traced: list[int], answers: list[str]) -> set[str]:
    """The answers that the traced statements set, or that are another name for what they set."""
    changed = set().union(*(names_changed(statements[position]) for position in traced))
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=alias)], value=ast.Name(id=name)):
                changed |= {alias} if name in changed else set()
    return changed.intersection(answers)


@lru_cache(maxsize=10_000)
def names_changed(statement: ast.stmt) -> frozenset[str]:
    """The variables that a statement sets, or plainly changes in place."""
    if isinstance(statement, DEFINITIONS):
        return frozenset([statement.name])
    names = set() if isinstance(statement, ast.Expr) else names_stored(statement)
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                names |= _owner(node)
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=method) as owner) as call):
                if method in IN_PLACE or any(option.arg == "inplace" for option in call.keywords):
                    names |= _owner(owner)
    return frozenset(names)


def _owner(node: ast.expr) -> set[str]:
    """``df``, for ``df.loc[rows].x``."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


@lru_cache(maxsize=10_000)
def _reads(statement: ast.stmt) -> frozenset[str]:
    return frozenset(names_read(statement))


def names_read(node: ast.AST | list[ast.stmt]) -> set[str]:
    """The names that code takes from outside itself. In doubt, a name is included."""
    match node:
        case list():
            read: set[str] = set()
            for statement in reversed(node):
                if isinstance(statement, ast.Assign):
                    read = read.difference(*map(names_stored, statement.targets))
                read |= names_read(statement)
            return read
        case ast.Module(body=body):  # a function reads its variables later, when it is called
            functions = [n for n in ast.walk(node) if isinstance(n, ast.FunctionDef | ast.Lambda)]
            return names_read(body).union(*map(names_read, functions))
        case ast.Name(id=name, ctx=ast.Load() | ast.Del()):
            return {name}
        case ast.AugAssign(target=ast.Name(id=name), value=value):
            return {name} | names_read(value)
        case ast.Constant(value=str(text)) if "~" in text or "@" in text:  # a formula or a query
            return set(re.findall(r"[^\W_]\w*", text))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if RUNS_TEXT.match(name):
            return set(re.findall(r"[^\W_]\w*", ast.unparse(node).replace("\\n", " ")))
        case ast.For(target=target, iter=items, body=body, orelse=[]):
            return names_read(items) | names_read(target) | names_read(body) - names_stored(target)
        case ast.Lambda() | ast.FunctionDef(decorator_list=[]):
            return names_read(node.args) | names_read(node.body) - {a.arg for a in node.args.args}
    read = set().union(*map(names_read, ast.iter_child_nodes(node)))
    if loops := getattr(node, "generators", None):  # a comprehension
        targets = [names_stored(loop.target) for loop in loops]
        return read.difference(*targets) | names_read(loops[0].iter)
    return read


def names_stored(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return names

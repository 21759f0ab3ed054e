"""From a formula's text to its terms, in R's order.

formulaic parses the text. The terms are expanded here, because formulaic orders them unlike R,
ignores a misspelt name after ``-``, and would spend minutes on a formula that should be refused.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultOperatorResolver
from formulaic.parser.algos import tokenize, tokens_to_ast
from formulaic.parser.types import Token

from labkit.errors import LabkitError, unknown, warn
from labkit.formula.syntax import CONSTANTS, quote, read_expression, replace_dots, unquote

Term = tuple[str, ...]  # the labels of the variables that it multiplies
MAX_TERMS = 50_000
_OPERATORS = DefaultOperatorResolver()


@dataclass(frozen=True)
class Formula:
    """A model's response, terms and offsets, with ``*``, ``^`` and ``.`` written out."""

    response: str
    terms: tuple[Term, ...]
    intercept: bool = True
    offsets: tuple[str, ...] = ()
    text: str = field(default="", compare=False)  # as typed, unless that needs the data to read

    @property
    def labels(self) -> list[str]:
        return [":".join(term) for term in self.terms]

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))

    def with_terms(self, terms: Iterable[Iterable[str]]) -> "Formula":
        """The same response, intercept and offsets, with other terms."""
        by_order = sorted((tuple(term) for term in terms), key=len)
        arranged = _arrange(by_order, (variable for term in by_order for variable in term))
        return Formula(self.response, arranged, self.intercept, self.offsets)

    def __str__(self) -> str:
        right = " + ".join([*self.labels, *self.offsets]) or "1"
        return self.text or f"{self.response} ~ {right}{'' if self.intercept else ' - 1'}"


def parse(text: str, columns: Iterable[Any]) -> Formula:
    """Read a formula against the names of the data's columns."""
    sides = _syntax_tree(text).args
    if not isinstance(sides[0], Token) or sides[0].kind.value not in ("name", "python"):
        raise LabkitError(
            f"The left side of {text!r} must be one column or one call, such as log(y) or "
            "I(a / b). Put a name that has spaces or symbols in backticks: `my column`."
        )
    expander = _Expander(columns)
    response = expander.variable(sides[0])
    expander.taken = read_expression(response).names
    try:
        found = expander.expand(sides[1])
    except RecursionError:
        raise LabkitError("The formula's brackets are nested too deeply. Simplify it.") from None

    offsets = [name for name in expander.seen if name.startswith("offset(")]
    for term in found:
        if response in term:
            raise LabkitError(f"{response} is the response. Remove it from the right side.")
        if len(term) > 1 and not term.isdisjoint(offsets):
            raise LabkitError("An offset cannot be in an interaction. Add it on its own with +.")
    terms = _arrange((term for term in found if term.isdisjoint(offsets)), expander.seen)
    offsets = [name for name in offsets if frozenset([name]) in found]
    typed = "" if expander.used_dot else text.strip()
    return Formula(response, terms, expander.intercept, tuple(offsets), typed)


def update(old: Formula, text: str, columns: Iterable[Any]) -> Formula:
    """Read a formula in which, as in R's ``update``, a dot stands for that side of an old one."""
    if not isinstance(text, str):
        return parse(text, columns)
    left, _, right = text.partition("~") if "~" in text else ("", "", text)
    left = old.response if left.strip() in ("", ".") else left.strip()
    written = replace_dots(right, f"({' + '.join(['1' if old.intercept else '0', *old.labels])})")
    if written == right:
        return parse(f"{left} ~{right}", columns)
    # The offsets stand outside the dot, so that it can be multiplied.
    return replace(parse(f"{left} ~ {' + '.join(['1', *old.offsets, written])}", columns), text="")


def _arrange(terms: Iterable[Iterable[str]], variables: Iterable[str]) -> tuple[Term, ...]:
    """Main effects first; within a term, variables in the order that they first appear."""
    place = {name: position for position, name in enumerate(dict.fromkeys(variables))}
    spelt = dict.fromkeys(tuple(sorted(term, key=place.__getitem__)) for term in terms)
    return tuple(sorted(spelt, key=len))


def _syntax_tree(text: str) -> Any:
    example = "Write it like 'y ~ x + g', with `backticks` round a name that has spaces or symbols."
    if not isinstance(text, str):
        raise LabkitError(f"The formula comes first, as text, not {type(text).__name__}. {example}")
    try:
        tokens = list(tokenize(text))
        for token in tokens:
            if token.token == "." and token.kind is Token.Kind.VALUE:
                token.kind = Token.Kind.NAME
        tree: Any = tokens_to_ast(tokens, _OPERATORS)
    except (FormulaicError, AttributeError) as error:  # the second, for brackets such as (]
        if "|" in text:
            example = "For (1 | g), use statsmodels' MixedLM, or lk.tidy(fit, cluster='g')."
        cause = str(error).splitlines()[0] if isinstance(error, FormulaicError) else ""
        raise LabkitError(f"Cannot read the formula {text!r}. {cause} {example}") from None
    if _symbol(tree) != "~" or len(tree.args) != 2:
        raise LabkitError(f"The formula {text!r} needs a response, ~ and predictors. {example}")
    return tree


def _symbol(node: Any) -> str | None:
    return node.operator.symbol if hasattr(node, "operator") else None


Terms = dict[frozenset[str], None]  # a set that keeps its order


class _Expander:
    """Walks a formula's right side, noting the variables and the intercept as it goes."""

    def __init__(self, columns: Iterable[Any]) -> None:
        self.columns = dict.fromkeys(str(column) for column in columns)
        self.taken: tuple[str, ...] = ()
        self.seen: dict[str, None] = {}
        self.intercept, self.used_dot = True, False

    def variable(self, token: Any) -> str:
        is_name = token.kind is Token.Kind.NAME
        expression = read_expression(quote(unquote(f"`{token.token}`")) if is_name else token.token)
        for name in expression.names:
            if name not in self.columns and (is_name or name not in CONSTANTS):
                raise unknown("column", name, self.columns)
        self.seen[expression.label] = None
        return expression.label

    def expand(self, node: Any, adding: bool = True) -> Terms:
        # A long sum is a deep tree, so follow its left edge with a loop.
        parts = []
        while _symbol(node) in ("+", "-"):
            parts.append((_symbol(node), node.args[-1]))
            node = node.args[0] if len(node.args) == 2 else None
        terms = {} if node is None else self.product(node, adding)
        for sign, part in reversed(parts):
            if sign == "+":
                terms |= self.expand(part, adding)
            else:
                for term in self.expand(part, not adding):
                    if term not in terms and min(term).startswith("offset("):
                        raise LabkitError("To subtract an offset, write + offset(-x).")
                    terms.pop(term, None)
            _limit(len(terms))
        return terms

    def product(self, node: Any, adding: bool) -> Terms:
        symbol = _symbol(node)
        if symbol is None:
            return self.leaf(node, adding)
        if symbol not in ("*", ":", "/", "in", "^", "**"):
            raise LabkitError(f"labkit's formulas have no {symbol} between terms. Use + * : / ^.")
        left = self.expand(node.args[0], adding)
        if symbol in ("^", "**"):
            return _power(left, getattr(node.args[1], "token", ""))
        right = self.expand(node.args[1], adding)
        if not (left and right):
            raise LabkitError(f"Both sides of {symbol} must be variables. For arithmetic, use I().")
        if symbol == "/":
            return left | _cross({frozenset().union(*left): None}, right)
        if symbol == "in":
            return _cross(left, {frozenset().union(*right): None})
        return (left | right if symbol == "*" else {}) | _cross(left, right)

    def leaf(self, token: Any, adding: bool) -> Terms:
        if token.token == ".":
            self.used_dot = True
            labels = [quote(name) for name in self.columns if name not in self.taken]
            self.seen |= dict.fromkeys(labels)
            return {frozenset([label]): None for label in labels}
        if token.kind is not Token.Kind.VALUE:
            return {frozenset([self.variable(token)]): None}
        if token.token not in ("0", "1"):
            raise LabkitError(f"{token.token} is not a term. Write I(2 * x), or use `backticks`.")
        self.intercept = (token.token == "1") == adding
        return {}


def _cross(left: Terms, right: Terms) -> Terms:
    crossed: Terms = {}
    for first in left:
        crossed |= {first | second: None for second in right}
        _limit(len(crossed))
    return crossed


def _power(terms: Terms, exponent: str) -> Terms:
    if not exponent.isdecimal() or not 1 <= float(exponent) <= 100:
        raise LabkitError("Between terms, ^ takes a whole number. For a power, write I(x^0.5).")
    if len(terms) == 1:
        name = ":".join(sorted(next(iter(terms))))
        warn(f"Here {name}^{exponent} is just {name}. For a power, write I({name}^{exponent}).")
    result = terms
    for _ in range(min(int(exponent), len(terms)) - 1):
        result = _cross(terms, result)
    return result


def _limit(count: int) -> None:
    if count > MAX_TERMS:
        raise LabkitError(f"The formula has more than {MAX_TERMS:,} terms. Lower the power in it.")

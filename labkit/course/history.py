"""The code that a student has run, as ``lk.check`` finds it."""

import ast
import linecache
import sys
from dataclasses import dataclass
from functools import lru_cache
from types import FrameType

from labkit.course.tracing import answers_used, check_call, names_read, parse, trace


@dataclass(frozen=True)
class History:
    """Every statement that ran before one call of ``lk.check``."""

    name: str
    statements: list[ast.stmt]
    cell_start: int  # the position of the first statement of the calling cell
    answer: ast.expr  # what the call was given

    @classmethod
    def before(cls, name: str, caller: FrameType) -> "History | None":
        """From IPython's record, or from the running script. None if the call is in neither."""
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if shell and caller.f_globals is shell.user_ns:
            *earlier, current = shell.history_manager.input_hist_raw
        else:
            linecache.checkcache(caller.f_code.co_filename)
            earlier, current = [], "".join(linecache.getlines(caller.f_code.co_filename))
        if caller.f_locals is not caller.f_globals:  # inside a function
            return None
        past, own = [s for source in earlier for s in _statements(source)], _statements(current)
        calls = [(at, call) for at, s in enumerate(own) if (call := check_call(s, name))]
        if not calls:
            return None
        position, call = min(calls, key=lambda found: abs(found[1].lineno - caller.f_lineno))
        given = [*call.args[1:], *(option.value for option in call.keywords)]
        return cls(name, past + own[:position], len(past), given[0])

    def needed(self, also: set[str], with_calls: bool) -> list[ast.stmt]:
        """The statements that compute the answer and the variables in ``also``.

        ``with_calls`` adds the calling cell's bare calls, which is how a plot is drawn.
        """
        wanted, own = names_read(self.answer) | also, range(self.cell_start, len(self.statements))
        positions = set(trace(self.statements, wanted))
        for position in own if with_calls else []:
            reads = names_read(self.statements[position])
            positions |= {position, *trace(self.statements[:position], reads)}
        return [self.statements[position] for position in sorted(positions)]

    def uses(self, answers: list[str]) -> list[str]:
        """Those of the other answers that this one is computed from."""
        traced = trace(self.statements, names_read(self.answer)) if answers else []
        used = answers_used(self.statements, traced, answers)
        return [name for name in answers if name in used]


@lru_cache(maxsize=2000)
def _statements(source: str) -> list[ast.stmt]:
    try:
        return parse(source).body
    except (SyntaxError, ValueError, RecursionError):  # then the cell did not run
        return []

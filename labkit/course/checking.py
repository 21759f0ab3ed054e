"""``lk.check``: feedback in the notebook, from keys that the notebook carries with it."""

import inspect
import re
import zlib
from dataclasses import dataclass, field
from html import escape
from types import FrameType
from typing import Any

from labkit.course import personalising
from labkit.course.answers import Reading
from labkit.course.comparing import BLANK, NOT_RIGHT, compare
from labkit.course.history import History
from labkit.course.isolating import is_isolated
from labkit.course.keys import Key, unpack
from labkit.course.rehearsing import rehearsed
from labkit.course.saved import LOOKS
from labkit.errors import LabkitError, unknown

FORMAT = 2  # of masters, and of the keys in student notebooks

_keys: dict[str, Key | None] = {}  # None where the verdict is hidden
# Every exercise in order, with its number, title, points and whether it is written. A format 1
# notebook lists only those that are checked, and says nothing of them.
outline: dict[str, dict[str, Any]] = {}
statuses: dict[str, str] = {}  # what lk.check last said of each exercise


@dataclass(frozen=True, repr=False)
class Feedback:
    """A message about one exercise: a coloured box in a notebook, and text elsewhere."""

    name: str
    status: str
    message: str
    metadata: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"{self.name}: {self.message}"

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        symbol, colour = LOOKS[self.status]
        html = (
            '<div class="tex2jax_ignore mathjax_ignore" style="padding: 0.5em 0.8em; '
            f'border-left: 4px solid {colour}; background: {colour}1a; white-space: pre-line">'
            f"<b>{symbol} {escape(self.name)}</b>\n{as_html(self.message)}</div>"
        )
        return {"text/html": html}, self.metadata


def as_html(message: str) -> str:
    """A message as text in a page, with what is in backticks shown as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message, quote=False))


def check(name: str, answer: Any) -> Feedback:
    """Say whether ``answer`` is right for the exercise called ``name``, and if not, give a hint.

    It works offline, once the notebook's first code cell has run, and never shows the answer.
    The result's ``status`` is right, partial, wrong, blank, typed if the value is right but not
    computed from the data, or hidden if the verdict comes with the grade. An answer of ``...`` or
    ``None`` is blank, and not an error.

    >>> import labkit as lk
    >>> lk.check("odds", ...)
    odds: Not answered yet.
    """
    if not isinstance(name, str):
        raise LabkitError('Give the exercise\'s name in quotes first: lk.check("slope", slope).')
    if is_isolated():  # a rehearsal of another answer has come across this call
        return Feedback(name, "hidden", "")
    status, message = _feedback(name, answer, inspect.currentframe().f_back)  # type: ignore[union-attr,arg-type]
    statuses[name] = status
    return Feedback(name, status, message)


def _feedback(name: str, answer: Any, caller: FrameType) -> tuple[str, str]:
    key = _keys.get(name)
    reading = Reading.of(key) if key else Reading()
    given = reading.read(name, answer, caller.f_globals)
    if given is None:
        return BLANK.status, BLANK.message
    if not _keys:
        raise LabkitError(
            "The checks are not loaded. Run the lab's first code cell, which ends with "
            "load_checks(...). If that line is gone, copy it from a fresh copy of the lab."
        )
    if name not in _keys:
        raise unknown("exercise", name, _keys)
    if key is None:
        return "hidden", "Answered. The verdict comes with your grade."
    student_id = personalising.latest_id or ""
    key = key.for_version(personalising.version_of(student_id))
    verdict, history = compare(given, key), History.before(name, caller)
    if verdict.credit and key.replays and history:
        verdict = rehearsed(verdict, given, key, history)
    lines = [verdict.message]
    if verdict.status == "partial":
        lines.insert(0, f"{verdict.credit:.0%} of the points so far.")
    if verdict.status in NOT_RIGHT and history:
        earlier = list(_keys)[: list(_keys).index(name)]
        if causes := history.uses([other for other in earlier if statuses.get(other) in NOT_RIGHT]):
            lines.append(f"It builds on `{causes[0]}`, which has no tick yet. Mend that first.")
    if key.versions and not student_id:
        lines.append("Enter your student id where the lab asks for it, and run the cells again.")
    return "hidden" if verdict.status == "unmarked" else verdict.status, "\n".join(lines)


def load_checks(version: int, packed: str) -> None:
    """Take one lab's keys. The build writes this call into each student notebook."""
    require_format(version, "This notebook")
    try:
        entries = unpack(packed)
    except (ValueError, zlib.error):
        raise LabkitError(
            "The load_checks(...) line was changed. Copy it from a fresh copy of the lab."
        ) from None
    if version == 1:
        entries = {name: {"key": key} for name, key in entries.items()}
    _keys.clear()
    outline.clear()
    for name, entry in entries.items():
        key, outline[name] = entry.pop("key"), entry
        if not entry.get("written"):
            _keys[name] = key and Key(**key)


def require_format(version: object, what: str) -> None:
    """Refuse a notebook that a later labkit wrote."""
    if type(version) is not int or version < 1:
        raise LabkitError(f"{what} needs `format: {FORMAT}` under `labkit:` in its header.")
    if version > FORMAT:
        raise LabkitError(
            f"{what} is in lab format {version}, and this labkit reads up to format {FORMAT}. "
            "Upgrade labkit."
        )

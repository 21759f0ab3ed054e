"""``lk.check``: feedback in the notebook, from keys that the notebook carries with it."""

import base64
import json
import re
import zlib
from dataclasses import dataclass, field
from html import escape
from typing import Any

from labkit.course.answers import plain
from labkit.course.comparing import BLANK, compare
from labkit.course.matching import Key
from labkit.errors import LabkitError, unknown

FORMAT = 2  # of masters, and of the keys in student notebooks

_LOOKS = {  # a symbol as well as a colour, for colour-blind readers
    "right": ("✓", "#009E73"),
    "partial": ("◐", "#E69F00"),
    "wrong": ("✗", "#D55E00"),
    "blank": ("○", "#777777"),
    "hidden": ("●", "#0072B2"),
    "key": ("Answer:", "#0072B2"),
}
_keys: dict[str, Key | None] = {}  # None where the verdict is hidden


@dataclass(frozen=True, repr=False)
class Feedback:
    """A message about one exercise: a coloured box in a notebook, and text elsewhere."""

    name: str
    status: str
    message: str
    metadata: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"{self.name}: {self.message}"

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, str]]:
        symbol, colour = _LOOKS[self.status]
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
    The result's ``status`` is right, partial, wrong, blank, or hidden if the verdict comes with
    the grade. An answer of ``...`` or ``None`` is blank, and not an error.

    >>> import labkit as lk
    >>> lk.check("odds", ...)
    odds: Not answered yet.
    """
    if not isinstance(name, str):
        raise LabkitError('Give the exercise\'s name in quotes first: lk.check("slope", slope).')
    given = plain(answer)
    if given is None:
        return Feedback(name, BLANK.status, BLANK.message)
    if not _keys:
        raise LabkitError(
            "The checks are not loaded. Run the lab's first code cell, which ends with "
            "load_checks(...). If that line is gone, copy it from a fresh copy of the lab."
        )
    if name not in _keys:
        raise unknown("exercise", name, _keys)
    key = _keys[name]
    if key is None:
        return Feedback(name, "hidden", "Answered. The verdict comes with your grade.")
    verdict = compare(given, key)
    heading = f"{verdict.credit:.0%} of the points so far.\n" if verdict.status == "partial" else ""
    return Feedback(name, verdict.status, heading + verdict.message)


def load_checks(version: int, packed: str) -> None:
    """Take one lab's keys. The build writes this call into each student notebook."""
    require_format(version, "This notebook")
    try:
        keys = {name: key and Key(**key) for name, key in unpack(packed).items()}
    except (ValueError, zlib.error):
        raise LabkitError(
            "The load_checks(...) line was changed. Copy it from a fresh copy of the lab."
        ) from None
    _keys.clear()
    _keys.update(keys)


def require_format(version: object, what: str) -> None:
    """Refuse a notebook that a later labkit wrote."""
    if type(version) is not int or version < 1:
        raise LabkitError(f"{what} needs `format: {FORMAT}` under `labkit:` in its header.")
    if version > FORMAT:
        raise LabkitError(
            f"{what} is in lab format {version}, and this labkit reads up to format {FORMAT}. "
            "Upgrade labkit."
        )


def pack(data: Any) -> str:
    """JSON that cannot be read at a glance. This is not encryption."""
    return base64.b64encode(zlib.compress(json.dumps(data).encode())).decode()


def unpack(packed: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(packed)))

"""``Key``: all that marks one exercise, as plain data."""

import base64
import json
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

from labkit.course.containers import Plain

TOLERANCE = 1e-4
DIGITS = 3


@dataclass(frozen=True)
class Key:
    """``Key(**asdict(key))`` survives a trip through JSON."""

    expected: Plain
    mistakes: list[tuple[Any, ...]] = field(default_factory=list)  # answer, hint, and any share
    choices: list[str] = field(default_factory=list)
    ordered: bool = False
    tolerance: float = TOLERANCE
    # Format 2 added these. They are left out of the repr, which stamps a verified notebook, so
    # that notebooks verified in format 1 stay current.
    also: list[Plain] = field(default_factory=list, repr=False)
    compare: str = field(default="", repr=False)
    insist: str = field(default="", repr=False)
    digits: int = field(default=DIGITS, repr=False)
    # Only in a student's notebook: the fields that differ on each version of personal data, and
    # a few variants of the data, each with the fields that differ on it.
    versions: list[dict[str, Any]] = field(default_factory=list, repr=False)
    replays: list[dict[str, Any]] = field(default_factory=list, repr=False)

    @property
    def listed(self) -> list[tuple[Plain, str, float]]:
        """Each mistake's answer, hint and share of the points."""
        return [(wrong, hint, share[0] if share else 0.0) for wrong, hint, *share in self.mistakes]

    def for_version(self, version: int) -> "Key":
        return replace(self, **self.versions[version]) if self.versions else self


def pack(data: Any) -> str:
    """JSON that cannot be read at a glance. This is not encryption."""
    return base64.b64encode(zlib.compress(json.dumps(data).encode())).decode()


def unpack(packed: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(packed)))

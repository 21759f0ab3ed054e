"""How a lab's prose names labs: ``# Lab 7: A title``, and ``[Lab 7](07-a-lab.ipynb)``."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

NUMBER = re.compile(r"(?i)lab\s+\d+")
_LINK = (
    r"(?<!!)\[(?P<text>[^\[\]]+)\]"
    r"\(<?(?P<file>[^():<>\n]+\.(?:ipynb|py))(?P<anchor>#[^()\s>]*)?>?\)"
)
_LINK_OR_CODE = re.compile(rf"(`+)[^`]+\1|{_LINK}")


@dataclass(frozen=True)
class Target:
    """A lab that prose may refer to."""

    title: str  # with the term's number, if it has one
    is_in_course: bool = True
    is_released: bool = True

    @property
    def label(self) -> str:
        """Such as "Lab 7" or "Case study A"; the whole title if it has no colon."""
        return self.title.partition(":")[0]

    @property
    def number(self) -> str:
        """Such as "Lab 7", which is all that may be said of a lab before its release."""
        return self.label if NUMBER.fullmatch(self.label) else ""

    @property
    def topic(self) -> str:
        return self.title.partition(":")[2].strip() or self.title

    @property
    def left_out(self) -> str:
        return f"the lab “{self.topic}” (not in this course)"


def lab_name(path: str) -> str | None:
    """The lab that a link's path would name, if there is such a lab."""
    file = PurePosixPath(path)
    return file.stem if file.suffix in (".ipynb", ".py") else None


def linked_notebooks(markdown: str) -> list[str]:
    """The paths of the links that may be references."""
    return [unquote(link["file"]) for link in re.finditer(_LINK, markdown)]


def resolve(markdown: str, targets: Mapping[str, Target]) -> str:
    """Make each reference follow the term: its number, and a link only to a lab that is there."""

    def resolved(link: re.Match[str]) -> str:
        name = lab_name(unquote(link["file"] or ""))
        if name is None or name not in targets:
            return link[0]
        target, text = targets[name], link["text"]
        is_label = NUMBER.fullmatch(text) or text.casefold() == target.label.casefold()
        if is_label and not target.is_in_course:
            phrase = target.left_out
            return "T" + phrase[1:] if _starts_sentence(markdown[: link.start()]) else phrase
        if NUMBER.fullmatch(text) and (target.is_released or target.number):
            text = target.label
        if target.is_in_course and target.is_released:
            return f"[{text}]({quote(name)}.ipynb{link['anchor'] or ''})"
        return text

    return _LINK_OR_CODE.sub(resolved, markdown)


def _starts_sentence(before: str) -> bool:
    return bool(re.search(r"(\A|[.!?][)*_”\"]*\s|\n\s*\n|(\A|\n)\s*[-*>] |\|)[\s(*_]*\Z", before))

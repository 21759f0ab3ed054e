"""Write docs/api.md from the docstrings of the public names: python tools/api_reference.py"""

import inspect
import re
from pathlib import Path
from typing import Any

import labkit as lk

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
SECTIONS = {
    "data": "Data",
    "models": "Models",
    "inference": "Inference",
    "metrics": "Metrics",
    "selection": "Selection",
    "plots": "Plots",
    "course": "Exercises",
    "errors": "Errors",
}
OPENING = """# API reference

`import labkit as lk`. This page is made from the docstrings by `python tools/api_reference.py`, and
its examples run as tests."""


def entry(name: str, thing: Any) -> str:
    """A heading, the call without its annotations, and the docstring as Markdown."""
    parts = [f"### {name}"]
    if inspect.isfunction(thing):
        found = inspect.signature(thing).parameters.values()
        bare = [one.replace(annotation=one.empty) for one in found if one.name != "self"]
        parts.append(f"`{name}{inspect.Signature(bare)}`")
    for block in (inspect.getdoc(thing) or "").split("\n\n"):
        is_example = block.startswith(">>>")
        parts.append(f"```pycon\n{block}\n```" if is_example else re.sub("``", "`", block))
    return "\n\n".join(parts)


def page() -> str:
    public = {f"lk.{name}": getattr(lk, name) for name in lk.__all__ if name != "plots"}
    public |= {f"lk.plots.{name}": getattr(lk.plots, name) for name in lk.plots.__all__}
    methods = ("predict", "summary", "observed", "to_statsmodels")
    public |= {f"fit.{name}": getattr(lk.Fit, name) for name in methods}
    parts = [OPENING]
    for package, title in SECTIONS.items():
        parts.append(f"## {title}")
        parts += [
            entry(name, thing)
            for name, thing in public.items()
            if thing.__module__.split(".")[1] == package
        ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

"""Drawing without touching the figures that a notebook has open."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def own_figures() -> Iterator[None]:
    """Inside, pyplot starts with no figure and shows nothing. What it draws there is dropped."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot:
        figures = sys.modules["matplotlib._pylab_helpers"].Gcf.figs
        outside, show = dict(figures), pyplot.show
        figures.clear()
        vars(pyplot)["show"] = lambda *_, **__: None
    try:
        yield
    finally:
        if helpers := sys.modules.get("matplotlib._pylab_helpers"):  # perhaps imported inside
            helpers.Gcf.figs.clear()
        if pyplot:
            figures.update(outside)
            vars(pyplot)["show"] = show

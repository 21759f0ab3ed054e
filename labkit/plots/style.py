"""The look that the plots share, applied to each Axes so that no global setting changes."""

from functools import partial

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
BLUE, ORANGE = PALETTE[:2]
GREY = "#777777"
MARKERS = "os^Dv"  # so that groups differ by more than colour
LINE_STYLES = ["-", "--", "-.", ":"]


def axes(ax: Axes | None, width: float = 6.4, height: float = 4.0) -> Axes:
    """The caller's Axes, or a new one of this size in inches."""
    if ax is None:
        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    vars(ax)["_ipython_display_"] = partial(_display_axes, ax)
    return ax


def shown_once(figure: Figure) -> Figure:
    """A notebook draws open figures when a cell ends, and would draw its last line's again."""
    vars(figure)["_ipython_display_"] = partial(_display_figure, figure)
    return figure


def _display_axes(ax: Axes) -> None:
    """Show no ``<Axes: ...>``. A figure that is still open is about to be drawn anyway."""
    canvas = ax.figure.canvas
    if canvas.manager is None or not plt.fignum_exists(canvas.manager.num):
        _display_figure(canvas.figure)


def _display_figure(figure: Figure) -> None:
    from IPython.display import display

    vars(figure).pop("_ipython_display_", None)  # or display would come straight back here
    display(figure)
    if "inline" in plt.get_backend():
        plt.close(figure)


def side_legend(ax: Axes, title: str | None = None) -> None:
    ax.legend(title=title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def literal(text: object) -> str:
    """A user's name or level as a label: matplotlib would read dollar signs as mathematics."""
    return str(text).replace("$", r"\$")

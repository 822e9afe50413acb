"""One look for every figure."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style

# One colour is one thing throughout the book, and no two things differ by colour alone. Colours
# are places in the cycle, so that a reader's style file changes them.
LINE: dict[str, dict[str, Any]] = {
    "measured": {"color": "C0", "marker": "o"},
    "measured2": {"color": "C1", "marker": "s"},
    "measured3": {"color": "C2", "marker": "^"},
    "measured4": {"color": "C5", "marker": "D"},
    "measured5": {"color": "C9", "marker": "v"},
    "measured6": {"color": "C6", "marker": "P"},
    "theory": {"color": "0.1", "linestyle": "-"},
    "bound": {"color": "C3", "linestyle": "--"},
    "wrong": {"color": "C4", "linestyle": "-."},
    "guide": {"color": "0.5", "linestyle": ":"},
    "gd": {"color": "C0", "marker": "o"},
    "ngd": {"color": "C1", "marker": "s"},
    "wlr": {"color": "C2", "marker": "^"},
    "rf": {"color": "C9", "linestyle": "--"},
    "lr": {"color": "0.4", "linestyle": "-."},
}
SERIES = [role for role in LINE if role.startswith("measured")]
LEGEND = {
    "gd": "plain gradient (GD)",
    "ngd": "natural gradient (NGD)",
    "wlr": "regression step (WLR)",
    "rf": "no step (RF)",
    "lr": "linear regression (LR)",
}

# seaborn's palette for colour-blind readers.
COLOURS = ["0173b2", "de8f05", "029e73", "d55e00", "cc78bc"]
COLOURS += ["ca9161", "fbafe4", "949494", "ece133", "56b4e9"]

# Every size of text is relative to font.size.
BOOK: dict[str, Any] = {
    "figure.figsize": (7.2, 2.9),
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "axes.titlesize": "medium",
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "svg.hashsalt": "rfcore",
}


def use_style(style_file: str | Path | None) -> None:
    """Set the book's style, and the reader's matplotlib style file on top of it."""
    # A matplotlibrc would change the figures unknown to the cache, so start from the default.
    matplotlib.style.use(["default", BOOK, *([style_file] if style_file else [])])


def subplots(
    rows: int = 1, columns: int = 1, *, width: float = 1.0, height: float = 1.0, **options: Any
) -> Any:
    """Call ``plt.subplots`` for a one-off picture, in multiples of the style's size."""
    import matplotlib.pyplot as plt

    full, usual = mpl.rcParams["figure.figsize"]
    size = width * full, height * usual * rows**0.75
    with mpl.rc_context({"axes.formatter.use_mathtext": True}):  # too slow to be the rule
        return plt.subplots(rows, columns, figsize=size, **options)

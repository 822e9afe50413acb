"""Turn a drawn figure into files, and into the script that gives it sliders."""

import contextlib
import functools
import io
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any
from unittest.mock import patch

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine

# Embedding matplotlib's own maths font, as a prime needs, logs that the font's dates are odd.
logging.getLogger("fontTools.ttLib.tables._h_e_a_d").setLevel(logging.ERROR)

UNDATED: dict[str, dict[str, None]] = {
    ".svg": {"Date": None, "Creator": None},
    ".pdf": {"CreationDate": None},
}


def save(figure: Figure, file: Path) -> None:
    """Write a figure in the format that the file's suffix names, the same bytes every time."""
    with _drawn_once(figure), _no_layout_tables():
        figure.savefig(file, metadata=UNDATED.get(file.suffix))


def svg(figure: Figure) -> str:
    """Return a figure as SVG."""
    text = io.StringIO()
    with _drawn_once(figure):
        figure.savefig(text, format="svg", metadata=UNDATED[".svg"])
    return text.getvalue()


@contextlib.contextmanager
def _drawn_once(figure: Figure) -> Iterator[None]:
    """Spare a settled figure the rehearsal that ``savefig`` gives any with a layout engine."""
    with mpl.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        if isinstance(figure.get_layout_engine(), PlaceHolderLayoutEngine):
            figure.set_layout_engine(None)  # which means the style's engine, and here that is none
        yield


def _no_layout_tables() -> contextlib.AbstractContextManager[object]:
    """Embed fonts without the rules for placing glyphs, whose pruning doubles a PDF's time.

    The glyphs have been placed by then. matplotlib has no setting for this.
    """
    from fontTools import subset

    unused = [*subset.Options().drop_tables, "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    return patch.object(subset, "Options", functools.partial(subset.Options, drop_tables=unused))


def slider_script(figures: Sequence[Figure], sliders: Sequence[Mapping[str, Any]]) -> str:
    """Return JavaScript that puts sliders on the element just before it, on any page.

    ``figures`` are one plot at falling widths. The script shows the first that suits the screen.
    """
    controls = [{key: slider[key] for key in ("label", "labels", "start")} for slider in sliders]
    data = json.dumps({"pictures": list(map(_every_frame, figures)), "sliders": controls})
    function = resources.files(__package__).joinpath("sliders.js").read_text(encoding="utf-8")
    inert = data.replace("<", "\\u003c")  # so that no label can end the script
    return f"({function})(document.currentScript.previousElementSibling, {inert});"


def _every_frame(figure: Figure) -> str:
    """Return compact SVG that holds the lines of every position of the sliders."""
    hidden = [
        artist
        for ax in figure.axes
        for artist in ax.get_children()
        if artist.get_gid() and not artist.get_visible()
    ]
    for artist in hidden:
        artist.set_visible(True)
    text = svg(figure)
    for artist in hidden:
        artist.set_visible(False)
    text = text[text.index("<svg") :].replace('id="frame ', 'data-frame="')
    text = re.sub(r"(?<=[ \"]\d\d\.\d\d)\d+|(?<=[ \"]\d\d\d\.\d\d)\d+", "", text)
    return re.sub(r"\s+", " ", text).replace('"', "'")

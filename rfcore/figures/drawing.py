"""Draw a plot at any width, from its table and its layout alone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from rfcore.figures import fitting, marks
from rfcore.figures.tables import NUMBERS, Plot

# In units of the font's size.
NARROWEST_PANEL, LOWEST_PANEL, MARGINS = 15, 13.5, 4.5
PADDING = 0.05  # of an axis's range, on each side

Layout = Mapping[str, Any]


def draw(plot: Plot, width: float | None = None) -> Figure:
    """Return the figure, ``width`` inches wide. Panels that would be too narrow are stacked.

    It holds a line for every position of the sliders. Each such line has an id that starts with
    "frame", and only those of the opening position are visible.
    """
    panels, sliders = plot.layout["panels"], plot.layout["sliders"]
    figure, axes, room = _grid(plot.layout, width or mpl.rcParams["figure.figsize"][0])
    table = _numbers(plot)
    legend: dict[str, Artist] = {}
    for number, (ax, panel) in enumerate(zip(axes, panels, strict=True), 1):
        peers = [i for i, other in enumerate(panels, 1) if other["group"] == panel["group"]]
        _set_axes(ax, panel, table[table.panel.isin(peers)], room)
        for name, look in panel["lines"].items():
            legend = legend | marks.legend_entries(look) | legend
            rows = table[(table.panel == number) & (table.line == name)]
            for frame, points in _frames(rows, sliders):
                if look["kind"] == "cells":
                    scale = marks.colour_scale(table.value, look, "c" in panel["log"])
                    artists, bar = marks.draw_cells(ax, points, scale), (scale, look["label"])
                else:
                    artists = marks.draw_line(ax, points, look)
                for artist in artists if frame else ():
                    artist.set(gid=f"frame {frame}", visible=points.opening.all(), in_layout=False)
    if "value" in table:
        _add_colour_bar(figure, axes, *bar)
    if legend:
        fitting.add_legend(figure, legend)
    _settle(figure, axes, panels)
    return figure


def _grid(layout: Layout, width: float) -> tuple[Figure, list[Axes], tuple[float, float]]:
    """Return the figure, its axes, and about how wide and high each will be, in inches."""
    count, em = len(layout["panels"]), fitting.font("axes.labelsize").get_size_in_points() / 72
    wanted = min(count, layout.get("columns") or (2 if count == 4 else 3))
    fit = max(1, int(width / (NARROWEST_PANEL * em)))
    columns = max(c for c in range(1, min(wanted, fit) + 1) if c == wanted or count % c == 0)
    rows = math.ceil(count / columns)
    height = min(mpl.rcParams["figure.figsize"][1], 0.8 * width / columns) * (
        1 if rows == 1 else 0.8
    )
    height = max(height, LOWEST_PANEL * em)
    figure = Figure(figsize=(width, rows * height), layout="constrained")
    FigureCanvasAgg(figure)  # so that text can be measured
    axes = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    return figure, axes, (width / columns - MARGINS * em, height - MARGINS * em)


def _numbers(plot: Plot) -> pd.DataFrame:
    """Return the table with numbers for text, and say which rows the figure opens on."""
    table = plot.table.copy()
    for column in set(NUMBERS) & set(table):
        values = table[column].astype(object)
        for number, panel in enumerate(plot.layout["panels"], 1):
            if names := panel.get(f"{column}names"):
                rows = (table.panel == number) & values.notna()
                values[rows] = [
                    names.index(name) if name in names else name for name in values[rows]
                ]
        table[column] = values.astype(float)
    table["opening"] = True
    for slider in plot.layout["sliders"]:
        stops = {_key(stop): i for i, stop in enumerate(slider["stops"])}
        given = table[slider["column"]]
        index = given.map({value: stops[_key(value)] for value in given.dropna().unique()})
        table[slider["column"]] = index.fillna(-1).astype(int)  # -1 where it does not matter
        table["opening"] &= table[slider["column"]].isin([-1, slider["start"]])
    return table


def _key(value: Any) -> Any:
    """Make 3, 3.0 and "3" one position of a slider."""
    try:
        return float(str(value))
    except ValueError:
        return str(value)


def _frames(rows: pd.DataFrame, sliders: Sequence[Layout]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Split a line by the sliders' positions, written like "2,-1". A fixed line has none."""
    columns = [slider["column"] for slider in sliders]
    if not (rows[columns] >= 0).any(axis=None):
        yield from [("", rows)] * bool(len(rows))
        return
    for position, points in rows.groupby(columns):
        yield ",".join(map(str, position)), points


def _set_axes(ax: Axes, panel: Layout, rows: pd.DataFrame, room: tuple[float, float]) -> None:
    """Set the labels, the scales and the limits, which every position of the sliders shares."""
    ax.set_ylabel(fitting.wrap(panel["ylabel"], 1.15 * room[1], "axes.labelsize"))
    line_height = 1.2 * fitting.font("axes.labelsize").get_size_in_points() / 72
    width = room[0] - ax.get_ylabel().count("\n") * line_height
    ax.set_title(fitting.wrap(panel["title"], width, "axes.titlesize"), y=1)
    ax.set_xlabel(fitting.wrap(panel["xlabel"], width, "axes.labelsize"))
    ax.set_box_aspect(1 if panel["square"] else None)
    clipped = rows.line.isin([name for name, look in panel["lines"].items() if look["clip"]])
    for name, axis in ("x", ax.xaxis), ("y", ax.yaxis):
        log, given = name in panel["log"], panel[f"{name}lim"]
        held = rows[rows.opening] if given else rows
        held = held[~clipped[held.index]] if name == "y" else held
        columns = [name] if given or name == "x" else ["y", "low", "high"]
        values = held[[column for column in columns if column in held]].to_numpy().ravel()
        if names := panel[f"{name}names"]:
            given = -0.5, len(names) - 0.5
        ax.set(**{f"{name}scale": "log" if log else "linear"})
        ax.set(**{f"{name}lim": _limits(values[~np.isnan(values)], given, log)})
        if names:
            across = room[0] / len(names) if name == "x" else room[0] / 2
            axis.set_major_locator(ticker.FixedLocator(range(len(names))))
            labels = [fitting.wrap(text, across, "xtick.labelsize") for text in names]
            axis.set_major_formatter(ticker.FixedFormatter(labels))
        elif log:
            fitting.log_ticks(axis)
        elif not 1e-4 < np.abs(axis.get_view_interval()).max() < 1e6:
            axis.set_major_formatter(ticker.ScalarFormatter(useMathText=True))  # for the factor


def _limits(values: np.ndarray, given: Sequence[float] | None, log: bool) -> np.ndarray:
    """Return a padded range for the values, widened to ``given`` or kept to it where they fit."""
    warp = np.log10 if log else np.asarray
    values, ends = warp(values), warp(given or [])
    known = np.r_[values, ends]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 1.0)
    pad = PADDING * (high - low)
    if pad <= 1e-9 * max(abs(low), abs(high)):  # a constant, up to rounding
        pad = 0.3 if log else 0.1 * abs(high) or 1.0
    limits = np.array([low - pad * (low not in ends), high + pad * (high not in ends)])
    return 10 ** limits.clip(-300, 300) if log else limits


def _add_colour_bar(
    figure: Figure, axes: list[Axes], scale: mpl.cm.ScalarMappable, label: str
) -> None:
    em, width = fitting.font().get_size_in_points() / 72, figure.get_figwidth()
    figure.set_figheight(figure.get_figheight() + 4.5 * em)
    length = min(3.0, 0.7 * width)
    bar = figure.colorbar(
        scale,
        ax=axes,
        location="bottom",
        label=fitting.wrap(label, 0.75 * width, "axes.labelsize"),
        shrink=min(1, length / (width - MARGINS * em)),
        aspect=30,
    )
    if isinstance(scale.norm, mpl.colors.LogNorm):
        fitting.log_ticks(bar.ax.xaxis)


def _settle(figure: Figure, axes: list[Axes], panels: Sequence[Layout]) -> None:
    """Lay the figure out for good, so that saving it in several formats costs little more."""
    engine = figure.get_layout_engine()
    assert engine
    engine.execute(figure)
    for ax, panel in zip(axes, panels, strict=True):
        fitting.thin_ticks(ax.xaxis, names=bool(panel["xnames"]))
        fitting.thin_ticks(ax.yaxis, names=bool(panel["ynames"]))
    for bar in figure.axes[len(axes) :]:
        fitting.thin_ticks(bar.xaxis, names=False)
    if any(panel["xnames"] for panel in panels):  # tilted names need more room
        engine.execute(figure)
    figure.set_layout_engine("none")

"""Draw one line of a plot's table on a pair of axes."""

import itertools
from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import colors, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from rfcore.figures.fitting import tick_label
from rfcore.figures.style import LINE

MOST_MARKERS = 25  # on one curve
SHADE = 0.2

Look = Mapping[str, Any]


def pen(look: Look) -> dict[str, Any]:
    """Return the colour, dashes and marker of a line."""
    style = dict(LINE[look["role"]])
    if look["role"] == "theory":
        style["linewidth"] = 1  # thin, to hide no measurement
    if "series" in look:
        series = LINE[look["series"]]
        style = dict(series) if look["role"] == "measured" else style | {"color": series["color"]}
    if look["kind"] == "points":
        return {"marker": "o"} | style | {"linestyle": "none"}
    return style if look["kind"] in ("line", "cdf") else style | {"marker": "none"}


def legend_entries(look: Look) -> dict[str, Artist]:
    """Return what a line adds to the legend."""
    style, entries = pen(look), dict[str, Artist]()
    if "series" in look:
        entries[look["series_label"]] = Line2D([], [], **style)
        style["color"] = "0.1"
    if look["label"] and look["kind"] in ("area", "histogram"):
        entries[look["label"]] = Patch(color=style["color"], alpha=2 * SHADE, linewidth=0)
    elif look["label"] and look["kind"] != "cells":
        entries[look["label"]] = Line2D([], [], **style)
    return entries


def draw_line(ax: Axes, points: pd.DataFrame, look: Look) -> list[Artist]:
    """Draw anything but cells, and return its artists."""
    style, kind = pen(look), look["kind"]
    shade: dict[str, Any] = {"color": style["color"], "alpha": SHADE, "linewidth": 0}
    if kind == "hline":
        return [ax.axhline(y, **style, zorder=1.5) for y in points.y.dropna()]
    if kind == "vline":
        return [ax.axvline(x, **style, zorder=1.5) for x in points.x.dropna()]
    if kind == "histogram":
        shade["alpha"] *= 2
        return [ax.fill_between(points.x, points.y, step="post", **shade)]
    if kind == "area":
        return [ax.fill_between(points.x, points.low, points.high, **shade)]
    if kind == "points":
        faint = {"alpha": 0.45, "markersize": 0.6 * mpl.rcParams["lines.markersize"]}
        return [*ax.plot(points.x, points.y, **style | (faint if len(points) > 100 else {}))]
    every = 1 if len(points) <= MOST_MARKERS else len(points) // 12
    artists: list[Artist] = [*ax.plot(points.x, points.y, **style, markevery=every)]
    if look["band"]:
        # A band that a logarithmic axis cannot hold runs off its lower edge.
        low = points.low.fillna(ax.get_ylim()[0] / 10) if ax.get_yscale() == "log" else points.low
        if look["band"] == "spread":
            artists.append(ax.fill_between(points.x, low, points.high, **shade))
        else:
            artists.append(ax.vlines(points.x, low, points.high, color=style["color"], linewidth=1))
    return artists


def colour_scale(values: pd.Series, look: Look, log: bool) -> mpl.cm.ScalarMappable:
    """Return the colours for the cells of a whole figure."""
    warped = (np.log(values) if log else values).dropna()
    low, high = (warped.min(), warped.max()) if len(warped) else (0.0, 1.0)
    if look["middle"] is not None:
        middle = np.log(look["middle"]) if log else look["middle"]
        reach = max(high - middle, middle - low)
        low, high = middle - reach, middle + reach
    if low == high:
        low, high = low - 0.5, high + 0.5
    norm = colors.LogNorm(np.exp(low), np.exp(high)) if log else colors.Normalize(low, high)
    palette = mpl.colormaps["viridis" if look["middle"] is None else "RdBu_r"]
    return mpl.cm.ScalarMappable(norm, palette.with_extremes(bad="0.8"))


def draw_cells(ax: Axes, points: pd.DataFrame, scale: mpl.cm.ScalarMappable) -> list[Artist]:
    """Colour a grid, and write the value in each cell that has room for it."""
    grid = points.dropna(subset=["x", "y"]).pivot(index="y", columns="x", values="value")
    edges = []
    for axis, places in (ax.xaxis, grid.columns.to_numpy()), (ax.yaxis, grid.index.to_numpy()):
        edges.append(_edges(places, axis.get_scale() == "log"))
        if not isinstance(axis.get_major_formatter(), ticker.FixedFormatter) and len(places) <= 12:
            axis.set_major_locator(ticker.FixedLocator(places))
            axis.set_major_formatter(lambda value, _: tick_label(float(f"{value:.3g}")))
    colours: dict[str, Any] = {"norm": scale.norm, "cmap": scale.cmap}
    artists: list[Artist] = [ax.pcolormesh(*edges, grid, **colours)]
    ax.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    em = mpl.rcParams["font.size"] * ax.figure.dpi / 72
    if ax.bbox.width / grid.shape[1] < 3.4 * em or ax.bbox.height / grid.shape[0] < 1.3 * em:
        return artists
    for (i, y), (j, x) in itertools.product(enumerate(grid.index), enumerate(grid.columns)):
        if not np.isnan(value := grid.iat[i, j]):
            dark = np.dot(scale.to_rgba(value)[:3], [0.3, 0.6, 0.1]) < 0.5
            digits = 3 if 1 <= abs(value) < 2 else 2  # or every ratio near 1 would read "1"
            text = tick_label(float(f"{value:.{digits}g}"))
            look = {"ha": "center", "va": "center", "size": "small", "color": "kw"[int(dark)]}
            artists.append(ax.text(x, y, text, look))
    return artists


def _edges(centres: np.ndarray, log: bool) -> np.ndarray:
    """Return the borders of cells, halfway between their centres."""
    places = np.log(centres) if log else centres
    gaps = np.diff(places) if len(places) > 1 else np.ones(1)
    edges = np.r_[places[0] - gaps[0] / 2, places + np.r_[gaps, gaps[-1]][: len(places)] / 2]
    return np.exp(edges) if log else edges

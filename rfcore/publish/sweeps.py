"""Run one chapter at each point of a grid, and gather the checks into a table and a figure."""

import itertools
import json
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rfcore.chapter.values import as_flag, entries, verbatim
from rfcore.errors import require, require_known
from rfcore.publish import folders, runs
from rfcore.publish.sources import Notebook
from rfcore.text import plain_text

if TYPE_CHECKING:
    import pandas as pd

MAX_POINTS = 10_000
FILES = ("sweep.csv", "sweep.svg", "sweep.pdf")
COLUMNS = ("statement", "name", "kind", "outcome", "measured", "low", "high", "expected", "margin")


def read_grid(notebook: Notebook, texts: Sequence[str]) -> dict[str, list[Any]]:
    """Read each ``NAME=V1,V2`` into validated values."""
    grid = {}
    for text in texts:
        name, _, listed = (part.strip() for part in text.partition("="))
        typed = entries(f"[{listed}]") or []
        require(bool(typed), f"--grid takes NAME=V1,V2 with no spaces, not {text[:80]!r}")
        require_known("parameter", name, notebook.parameters)
        require(name not in grid, f"--grid has {name} twice")
        grid[name] = [notebook.parameters[name].validate(entry) for entry in typed]
        distinct = set(map(as_flag, grid[name]))
        require(len(distinct) == len(typed), f"--grid repeats a value of {name}")
    size = math.prod(map(len, grid.values()))
    require(size <= MAX_POINTS, f"the grid has {size} points, and the limit is {MAX_POINTS}")
    return grid


def sweep(
    notebook: Notebook,
    given: dict[str, Any],
    grid: dict[str, list[Any]],
    out: Path | None,
    options: runs.Options,
) -> int:
    """Write a run folder for each point, then the table and the figure. Return the status."""
    points = [dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())]
    exact = [{name: verbatim(value) for name, value in point.items()} for point in points]
    values = [notebook.resolve(given | point) for point in exact]
    keys = [runs.cache_key(notebook, some, options) for some in values]
    out = out or Path("runs", f"{notebook.name}-sweep-{folders.digest(keys)[:8]}")
    owner = f"a sweep of {notebook.name}"
    folders.require_free(out, owner, FILES)
    planned = [
        runs.Run(_label(point), notebook, some, out / "runs" / f"{notebook.name}-{key[:8]}", key)
        for point, some, key in zip(points, values, keys, strict=True)
    ]
    with folders.claim(out) as scratch:
        results = runs.run_all(planned, options)
        table = _table(points, results, out)
        table.to_csv(scratch / "sweep.csv", index=False)
        _draw(table, list(map(_column, grid)), scratch, options.style)
        folders.install(scratch, out, owner)
    print(f"The table is {out / 'sweep.csv'}, and its figure {out / 'sweep.pdf'}")
    return runs.status(results)


def _label(point: dict[str, Any]) -> str:
    return ", ".join(f"{name}={as_flag(value)}" for name, value in point.items())


def _column(name: str) -> str:
    """Return the column for a swept parameter, whose name may be that of another column."""
    return f"parameter.{name}" if name in (*COLUMNS, "folder") else name


def _table(points: list[dict[str, Any]], results: list[runs.Result], out: Path) -> "pd.DataFrame":
    import pandas as pd

    rows = []
    for point, result in zip(points, results, strict=True):
        checks = [{"outcome": "crashed", "name": result.problem}]
        if (result.folder / "checks.json").exists():
            checks = runs.read(result.folder, "checks")
        swept = {_column(k): json.dumps(v) if isinstance(v, list) else v for k, v in point.items()}
        folder = result.folder.relative_to(out).as_posix()
        rows += [
            swept | {column: check.get(column) for column in COLUMNS} | {"folder": folder}
            for check in checks
        ]
    return pd.DataFrame(rows).astype(dict.fromkeys(("measured", "low", "high", "expected"), float))


def _literal(text: str) -> str:
    """Keep matplotlib from reading text as mathematics."""
    return text.replace("$", r"\$")


def _draw(table: "pd.DataFrame", swept: list[str], folder: Path, style: Path | None) -> None:
    """One panel a check: measured and expected against the first swept parameter."""
    from matplotlib.figure import Figure

    from rfcore.figures import export
    from rfcore.figures.style import LINE, use_style

    use_style(style)
    x, others = swept[0], swept[1:]
    if table[x].dtype.kind not in "if" or not table[x].abs().lt(math.inf).all():
        table = table.copy()
        table[x] = [_literal(str(value)) for value in table[x]]
    else:
        table = table.sort_values(x, kind="stable")
    panels = list(table[table.kind != "control"].groupby(["statement", "name"], sort=False))
    rows = max(1, math.ceil(len(panels) / 3))
    figure = Figure(figsize=(11, 2.6 * rows + 0.5))
    for place, ((statement, name), panel) in enumerate(panels, 1):
        ax = figure.add_subplot(rows, 3, place)
        curves = panel.groupby(
            [_literal(_label(row)) for row in panel[others].T.to_dict().values()]
        )
        for i, (label, curve) in enumerate(curves if others else [("measured", panel)]):
            ax.plot(curve[x], curve.measured, color=f"C{i}", marker="os^Dv"[i % 5], label=label)
            ax.vlines(curve[x], curve.low, curve.high, color=f"C{i}")
            ax.plot(curve[x], curve.expected, color=f"C{i}", linestyle="--")
        failed = panel[panel.outcome == "failed"]
        ax.plot(failed[x], failed.measured, "x", color=LINE["bound"]["color"], ms=12, mew=2)
        ax.set_title(_literal(textwrap.fill(plain_text(f"{statement}: {name}"), 44)), fontsize=8)
        ax.set_xlabel(x)
        ax.ticklabel_format(axis="y", useOffset=False)
        if panel[x].nunique() <= 6:
            ax.set_xticks(panel[x].unique())
        if place == 1:
            ax.legend()
    figure.suptitle(
        "Measured (markers, with intervals) and expected (dashed); a cross marks a failure.\n"
        "A check over a curve gives its least favourable point, which can move during a sweep."
    )
    export.save(figure, folder / "sweep.svg")
    figure.set_layout_engine("none")
    export.save(figure, folder / "sweep.pdf")

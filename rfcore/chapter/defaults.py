"""Find which parameters differ from those that a chapter's text was written for."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from rfcore.chapter.parameters import declared, resolve
from rfcore.chapter.values import as_flag
from rfcore.errors import require_known
from rfcore.paths import BUNDLED, public
from rfcore.text import markdown_table, verbatim

SAMPLING = ("seed", "trials")  # the text is meant to hold whatever these are


def book_cell(chapter: str) -> str:
    """Return the parameters cell of one of the book's chapters, as the book has it."""
    paths = {path.stem: path for path in BUNDLED.glob("notebooks/*/*.ipynb")}
    require_known("chapter", chapter, paths)
    cells = json.loads(paths[chapter].read_bytes())["cells"]
    return next(
        "".join(c["source"]) for c in cells if "parameters" in c["metadata"].get("tags", [])
    )


def changes(cell: str, values: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return the value and the default, as text, of each parameter that differs from ``cell``."""
    return {
        name: [as_flag(public(values[name])), as_flag(default)]
        for name, default in resolve(declared(cell), {}).items()
        if name not in SAMPLING and values.get(name, default) != default
    }


def notice(changed: Mapping[str, Sequence[str]]) -> str:
    """Return what a changed run says under its title."""
    rows = [[f"`{name}`", *map(verbatim, pair)] for name, pair in changed.items()]
    return (
        "**This run has other parameters than the text was written for.** The figures, tables and "
        "computed numbers are this run's. What the text says of them describes the default run.\n\n"
        + markdown_table(["Parameter", "This run", "Default"], rows)
    )

"""What a page offers besides its figures: its notebook, its checks, and places to run it."""

import json
import posixpath
import re
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat

from rfcore.chapter.values import as_source
from rfcore.paths import public
from rfcore.publish.pages import LINK, Page

PAGES_BRANCH = "gh-pages"  # where the workflow publishes the site, and so where Colab finds it

# Replacing the packages that the running kernel is made of can crash it, so they are held.
INSTALL = """\
import importlib.metadata
import importlib.util

if not importlib.util.find_spec("rfcore"):
    keep = " ".join(f"{{x}}=={{importlib.metadata.version(x)}}" for x in ("ipykernel", "ipython"))
    %pip install --quiet git+{repository} {{keep}}"""


def offer(page: Page, downloads: Path, repository: str | None) -> str:
    """Write the notebook and the checks into ``downloads``, and return the links to them."""
    file = page.run.notebook.path.name
    shutil.copyfile(page.run.folder / "checks.json", downloads / "checks.json")
    write_notebook(downloads / file, page, _offered(page, repository))
    files = quote(page.files)
    links = {"Notebook": f"{files}/{quote(file)}", "Checks as JSON": f"{files}/checks.json"}
    if page.style:
        shutil.copyfile(page.style, downloads / "book.mplstyle")
        links["Style file"] = f"{files}/book.mplstyle"
    tags = [f'<a href="{page.root}{path}" download>{words}</a>' for words, path in links.items()]
    if repository:
        name = repository.removeprefix("https://github.com/")
        binder = f"https://mybinder.org/v2/gh/{name}/HEAD?labpath={quote(page.path)}.ipynb"
        colab = f"https://colab.research.google.com/github/{name}/blob/{PAGES_BRANCH}"
        tags += [
            f'<a href="{binder}">Binder</a>',
            f'<a href="{colab}/{links["Notebook"]}">Colab</a>',
        ]
    return f'<p class="rf-links">{" ".join(tags)}</p>'


def write_notebook(path: Path, page: Page, cells: list[dict[str, Any]]) -> None:
    """Write cells as a notebook that has the metadata of the page's own."""
    numbered = [{**cell, "id": f"cell-{i}"} for i, cell in enumerate(cells)]
    notebook = {**json.loads(page.run.notebook.text), "nbformat_minor": 5, "cells": numbered}
    path.write_text(json.dumps(notebook, indent=1, ensure_ascii=False), encoding="utf-8")


def _offered(page: Page, repository: str | None) -> list[dict[str, Any]]:
    """Return the unexecuted cells, with the page's parameters, fit to open on their own."""

    def link(found: re.Match[str]) -> str:
        words, file, _ = found.groups()
        if not file:
            return found[0]
        target = posixpath.normpath(f"{page.path}/../{file}")
        return f"[{words}]({repository}/blob/HEAD/{target})" if repository else words

    cells = json.loads(page.run.notebook.runnable)["cells"]
    for cell in cells:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
        if "parameters" in cell["metadata"].get("tags", []):
            cell["source"] = _parameters_cell(page)
        elif cell["cell_type"] == "markdown":
            cell["source"] = LINK.sub(link, "".join(cell["source"]))
    if repository:
        first = nbformat.v4.new_code_cell(INSTALL.format(repository=repository))
    else:
        first = nbformat.v4.new_markdown_cell(
            "This notebook needs the package `rfcore`. Install it from the book's source, with "
            "`pip install .` in the folder that holds `pyproject.toml`."
        )
    return [cells[0], first, *cells[1:]]


def _parameters_cell(page: Page) -> str:
    lines = []
    for name, line in page.run.notebook.parameters.items():
        value = public(page.run.values[name])
        source = line.default if value == line.validate(line.default_value) else as_source(value)
        lines.append(f"{name}: {line.annotation} = {source}  # {line.meaning}")
    return "\n".join(lines)

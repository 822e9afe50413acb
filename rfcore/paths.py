"""Where the package is, and the book's source: beside it in a checkout, inside it in a wheel."""

import os
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent
BUNDLED = PACKAGE.parent if (PACKAGE.parent / "_toc.yml").exists() else PACKAGE / "_source"
STYLESHEET = BUNDLED / "book/_static/book.css"


def public(value: Any) -> Any:
    """Return a parameter fit to publish: a file's path shows nothing outside the working folder."""
    if isinstance(value, list):
        return [public(entry) for entry in value]
    if not isinstance(value, str) or not os.path.isfile(os.path.expanduser(value)):
        return value
    path = Path(os.path.expanduser(value))
    return inside(path) or path.name


def inside(path: Path) -> str | None:
    """Return the way to ``path`` from the working folder, or None if it lies outside."""
    path = Path(os.path.abspath(path))
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else None

"""Find the header and the rows of a delimited text file, as people save it."""

import csv
import difflib
import itertools
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from rfcore.errors import ParameterError, require

MOST_BYTES, MOST_CELLS = 250 * 10**6, 10**7
DELIMITERS = "\t;,|"
MARKED = {"utf-8": "utf-8-sig", "utf-16le": "utf-16", "utf-16be": "utf-16"}  # drop the BOM
HEAD = 50  # rows among which the header is sought
NUMERIC = re.compile(r"\W*\d")
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def _lines(path: Path) -> list[str]:
    """Read a file in its own encoding, unless it is too large or is not text."""
    try:
        size = path.stat().st_size
        limit = f"{path} has {size / 1e6:.0f} MB, and the limit is {MOST_BYTES / 1e6:.0f} MB"
        require(size <= MOST_BYTES, f"{limit}; save a random sample of its rows")
        content = path.read_bytes()
    except OSError as error:
        raise ParameterError(f"cannot read {path}: {error.strerror}") from error
    require(bool(content), f"{path} is empty")
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"])
    is_text = "\0" not in (decoded.unicode_markup or "")
    require(is_text, f"{path} holds NUL bytes, so it is not plain text; save it as CSV, in UTF-8")
    encoding = str(decoded.original_encoding)
    with path.open(encoding=MARKED.get(encoding, encoding), errors="replace", newline="") as file:
        return file.readlines()


def tidy(name: str) -> str:
    """Return a column's name as it is typed."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\ufeff", "").split())


def read_cells(path: Path, target: str) -> tuple[pd.DataFrame, str, int]:
    """Return the cells as text, by line; the delimiter; and how many lines held no data."""
    lines = _lines(path)
    try:
        delimiter, skipped, header = _find_header(lines, target)
    except csv.Error as error:
        raise ParameterError(f"the table's first lines are not CSV: {error}") from error
    _require_size(len(lines) * len(header))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, notes, line = {}, 0, 0
    try:
        for index, row in enumerate(reader):
            row, line = list(map(str.strip, row)), reader.line_num
            filled = len(row) - row.count("")
            if index == skipped or not filled:
                continue
            # A lone remark, or the units under the header.
            is_note = (filled == 1 or index == skipped + 1) and not any(map(NUMERIC.match, row))
            if index < skipped or is_note or row[0].startswith("# ") or row == header:
                notes += 1
                continue
            if any(row[len(header) :]) or any(header[len(row) :]):
                raise ParameterError(
                    f"line {line} has {len(row)} cells, but the header has {len(header)}; give "
                    f"each row a cell for each column, and put quotes around any with {delimiter!r}"
                )
            rows[line] = tuple(row[: len(header)] + [""] * (len(header) - len(row)))
    except csv.Error as error:
        raise ParameterError(f"line {line + 1} has a quote out of place: {error}") from error
    del lines  # to make room
    require(bool(rows), "the table has a header, but no rows")
    frame = pd.DataFrame(rows.values(), list(rows), _names(header, target), dtype=object)
    last, others = frame.iloc[-1], frame.iloc[:-1]
    if any(TOTAL.fullmatch(cell) and cell not in set(others[name]) for name, cell in last.items()):
        return others, delimiter, notes + 1
    return frame, delimiter, notes


def frame_cells(frame: pd.DataFrame, target: str) -> pd.DataFrame:
    """Return a DataFrame's cells as text, by position."""
    _require_size(frame.size)
    text = frame.astype(object).where(frame.notna(), "").map(lambda cell: str(cell).strip())
    names = _names(list(map(str, frame.columns)), target)
    return pd.DataFrame(text.to_numpy(), columns=names, dtype=object)


def _require_size(cells: int) -> None:
    limit = f"the table has about {cells:,} cells, and the limit is {MOST_CELLS:,}"
    require(cells <= MOST_CELLS, f"{limit}; take a random sample of its rows")


def _find_header(lines: list[str], target: str) -> tuple[str, int, list[str]]:
    """Return the delimiter, the place and the cells of the fullest row that names the target."""
    found = []
    for delimiter in DELIMITERS:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for index, row in enumerate(itertools.islice(rows, HEAD)):
            if (filled := sum(map(bool, map(tidy, row)))) > 1:
                found.append((filled, delimiter, index, [cell.strip() for cell in row]))
    parted = "parted by commas, semicolons, tabs or bars"
    require(bool(found), f"the table needs two columns or more, {parted}")
    found.sort(key=lambda entry: entry[2])
    if named := [entry for entry in found if target and _matches(target, entry[3])]:
        return max(named, key=lambda entry: entry[0])[1:]
    fullest = max(entry[0] for entry in found)  # a header may leave one column unnamed
    header = next(row for filled, _, _, row in found if filled >= fullest - 1)
    raise _unknown("target", target, [tidy(name) for name in header if name])


def _matches(name: str, header: Iterable[str]) -> list[str]:
    """Return the columns of that name or, failing any, those that differ from it only in case."""
    names = list(map(tidy, header))
    exact = [other for other in names if other == name]
    return exact or [other for other in names if other.casefold() == name.casefold()]


def column(role: str, name: str, columns: Iterable[str]) -> str:
    """Return the one column that a user means by ``name``."""
    if not (found := _matches(name, columns)):
        raise _unknown(role, name, list(columns))
    require(len(found) == 1, f"two columns are called {name!r}; rename one")
    return found[0]


def _unknown(role: str, name: str, columns: list[str]) -> ParameterError:
    """Return the error for a name that is no column's."""
    problem = f"the {role} {name!r} is not a column" if name else f"name the {role}"
    lower = {other.lower(): other for other in columns}
    for nearest in difflib.get_close_matches(name.lower(), lower, n=1):
        problem += f" (did you mean {lower[nearest]!r}?)"
    return ParameterError(f"{problem}; the columns are {', '.join(map(repr, columns))}")


def _names(header: list[str], target: str) -> list[str]:
    """Give each column a name of its own."""
    names = list(map(tidy, header))
    column("target", target, names)
    return [
        name if name and name not in names[:i] else f"{name or 'unnamed'} (column {i + 1})"
        for i, name in enumerate(names)
    ]

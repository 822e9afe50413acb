"""Turn a table as it comes into numbers to fit, and say what was done with each column."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rfcore.arguments import brief
from rfcore.errors import require
from rfcore.tabular import cells, files
from rfcore.tabular.samples import distinct, originals

MOST_INPUTS, MOST_ENTRIES = 1000, 2 * 10**7  # once categories have become columns
COMMON, LEAST_COUNT = 0.01, 3  # the share and the rows that earn a category a column
OFTEN_MISSING = 0.05  # the share of gaps that earns a column to mark them
LEAST_RUN = 20  # fewer consecutive integers may be chance
FEW_LEVELS = 10  # so few values are no identifier, even if whole rows repeat
COPY = 0.999  # a rank correlation with the target that is worth a warning
YEARS = range(1500, 2200)
IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|index|key|row(names?)?|unnamed\W.*)|.*[a-z]I[dD]")
SERIAL = re.compile(r"(?i)(.*[\W_])?(no|nr|number|code|serial|record|case|subject|patient|#)\.?")

Columns = dict[str, pd.Series]


@dataclass(frozen=True)
class Table:
    """The result of :func:`read_table`. Rows keep their line in the file, or their index.

    Attributes
    ----------
    X : pandas.DataFrame
        The inputs of the rows that have a target, as finite numbers.
    y : pandas.Series
        Their targets.
    unlabelled : pandas.DataFrame
        The inputs of the other rows, ready to be predicted.
    columns : pandas.DataFrame
        Each ``Column`` of the file, and its ``Treatment`` in words that quote no cell.
    skipped : int
        How many lines were titles, notes, totals or the header again.
    """

    X: pd.DataFrame
    y: pd.Series
    unlabelled: pd.DataFrame
    columns: pd.DataFrame
    skipped: int

    def groups(self) -> np.ndarray:
        """Number the rows so that equal inputs and near copies share a number, for a fair split."""
        X, y = self.X.to_numpy(), self.y.to_numpy()
        return distinct(X[originals(X, y)])[1]


def read_table(
    source: str | os.PathLike[str] | pd.DataFrame,
    target: str,
    *,
    ignore: Iterable[str] = (),
    decimal: str | None = None,
) -> Table:
    """Read a table for regression, by the rules in :doc:`/book/guide/data`.

    Parameters
    ----------
    source : path or pandas.DataFrame
        A text file with a header, parted by commas, semicolons, tabs or bars.
    target : str
        The name of the column to predict.
    ignore : iterable of str
        Columns to leave out.
    decimal : {".", ","}, optional
        The decimal mark of a column that does not show its own, having only cells like 1,234.

    Examples
    --------
    >>> frame = pd.DataFrame({"id": [7, 8, 9], "size": ["1,5", "?", "2,5"], "price": [3, 4, 5]})
    >>> read_table(frame, "price").X
       size  size is missing
    0   1.5              0.0
    1   2.0              1.0
    2   2.5              0.0
    """
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise TypeError(f"source must be a path or a DataFrame, not {brief(source)}")
    require(decimal in (None, ".", ","), f"decimal must be '.' or ',', not {decimal!r}")
    target = files.tidy(str(target))
    ignore = [files.tidy(str(name)) for name in ([ignore] if isinstance(ignore, str) else ignore)]
    if isinstance(source, pd.DataFrame):
        text, delimiter, skipped = files.frame_cells(source, target), ",", 0
    else:
        text, delimiter, skipped = files.read_cells(Path(source).expanduser(), target)
    target = files.column("target", target, text)
    ignore = [files.column("name to ignore", name, text) for name in ignore]
    mark = decimal or cells.usual_mark(text, delimiter)

    labels = cells.present(text[target])
    y, advice = cells.numbers(labels, mark), "to predict one of two classes, write them as 0 and 1"
    require(cells.mostly(y, labels), f"the target {target!r} must hold numbers; {advice}")
    require(y.nunique() > 1, f"the target {target!r} is constant, so there is nothing to predict")
    y, ranks = y.dropna().rename(target), y.dropna().rank()
    inputs = [name for name in text if name != target and name not in ignore]
    serials = [name for name in inputs if _named(name) and text[name].is_unique]
    is_first = ~text.duplicated([name for name in [*inputs, target] if name not in serials])
    treatments = dict.fromkeys(text, "left out, as asked") | {target: "the target"}
    encoded: list[pd.Series] = []
    for name in inputs:
        columns, treatments[name] = _encode(text[name], mark, is_first, alone=len(inputs) == 1)
        if name in columns and len(inputs) > 1 and _follows(columns[name], ranks):
            treatments[name] += "; it all but copies the target, so should you ignore it?"
        encoded += [column.rename(label) for label, column in columns.items()]
        require(
            len(encoded) <= MOST_INPUTS and len(encoded) * len(text) <= MOST_ENTRIES,
            f"with a column for each category, the inputs exceed the limit of {MOST_INPUTS} "
            f"columns or {MOST_ENTRIES:,} entries; ignore some columns, or use fewer rows",
        )
    reasons = "; ".join(f"{name!r} is {words}" for name, words in treatments.items())
    require(bool(encoded), f"no column is left to predict from: {reasons}")
    X = pd.concat(encoded, axis=1).astype(float)
    report = pd.DataFrame(treatments.items(), columns=["Column", "Treatment"])
    known = X.index.isin(y.index)
    if isinstance(source, pd.DataFrame):
        X.index, y.index = source.index, source.index[known]
    return Table(X[known], y, X[~known], report, skipped)


def _encode(
    text: pd.Series, mark: str | None, is_first: pd.Series, *, alone: bool
) -> tuple[Columns, str]:
    """Return the inputs that a column becomes, and what was done in words."""
    given, name = cells.present(text), str(text.name)
    if given.empty:
        return {}, "left out: empty"
    values, kind = cells.numbers(given, mark), "numbers"
    if not cells.mostly(values, given):
        values, kind = cells.days(given), "dates, counted in days"
    if not cells.mostly(values, given):
        return _categories(given.map(files.tidy).reindex(text.index), is_first)
    words, values = values.isna().sum(), values.reindex(text.index)
    if kind == "numbers" and not alone and _identifies(name, values[is_first].dropna()):
        return {}, "left out: an identifier"

    columns, gaps = {name: values.fillna(values.median())}, values.isna()
    if values.nunique() == 1:
        columns, kind = {}, "one value"
    if gaps.any():
        kind += f"; {gaps.sum()} missing" + f" ({words} of them unreadable)" * bool(words)
        kind += ", set to the median" * bool(columns)
    if gaps.mean() >= OFTEN_MISSING:
        columns[f"{name} is missing"] = gaps
        kind += ", and marked in a new column"
    return columns, kind if columns else "left out: constant"


@np.errstate(invalid="ignore", divide="ignore")
def _follows(values: pd.Series, ranks: pd.Series) -> bool:
    """Say whether a column puts the rows in the target's order, or in its reverse."""
    return abs(values[ranks.index].rank().corr(ranks)) > COPY


def _named(name: str) -> bool:
    return bool(IDENTIFIER.fullmatch(name) or SERIAL.fullmatch(name))


def _identifies(name: str, values: pd.Series) -> bool:
    """Say whether whole numbers are named like an identifier, or count the rows."""
    if (values % 1 != 0).any():
        return False
    is_serial = len(values) >= LEAST_RUN and values.is_unique
    counts_rows = np.all(np.diff(np.sort(values)) == 1) and values.min() not in YEARS
    return bool(IDENTIFIER.fullmatch(name) or (is_serial and (counts_rows or _named(name))))


def _categories(text: pd.Series, is_first: pd.Series) -> tuple[Columns, str]:
    """Give each common category a column of zeros and ones. Two categories need only one."""
    counts = text[is_first].value_counts().sort_index()
    common = counts[counts >= max(LEAST_COUNT, COMMON * counts.sum())]
    gaps, rare = text.isna().sum(), len(counts) - len(common)
    if len(counts) == 1 and not gaps:
        return {}, "left out: constant"
    if common.sum() < counts.sum() / 2:
        if len(counts) <= FEW_LEVELS and not is_first.all():
            return _categories(text, is_first | True)
        return {}, "left out: an identifier or free text, as its values seldom repeat"
    levels = common.index[1:] if len(counts) == 2 and not (gaps or rare) else common.index
    words = f"categories, {len(common)} of them" + f"; {rare} more too rare to use" * bool(rare)
    words += f"; {gaps} missing, and so in none" * bool(gaps)
    text = text.astype("category")  # so that codes are compared, not strings
    return {f"{text.name} = {level}": text == level for level in levels}, words

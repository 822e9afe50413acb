"""Read a column of text as numbers or as dates. What has two readings is refused, not guessed."""

import math
import re
import warnings

import numpy as np
import pandas as pd

from rfcore.errors import ParameterError

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "?", "-", "--", "–", "—", "."}
ASCII = str.maketrans("−０１２３４５６７８９．", "-0123456789.")
SWAP = str.maketrans(".,", ",.")
PLAIN = {".": str.maketrans("_", "?"), ",": str.maketrans(",._", ".??")}  # float would read 1_2
LETTER = re.compile("[a-df-zA-DF-Z]")  # e may start an exponent
NEGATIVE = re.compile(r"^\((.*)\)$|^(.*)-$")  # as accountants write it
DECORATION = re.compile(r"^[$€£¥]\s*|(?<=^-)[$€£¥]|\s*[$€£¥%]$|(?<=\d)[\s'’](?=\d{3}(?!\d))")
NUMBER = re.compile(r"[-+]?(?=\.?\d)([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?([eE][-+]?\d+)?")
DAY_OR_MONTH_FIRST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
WITH_CENTURY = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b"
YEAR_FIRST = r"\d{4}([-/.])\d\d?(\1\d\d?|$)"
NAMED_MONTH = r"(\d\d?[-. ]+)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-., ]+\d"


def present(text: pd.Series) -> pd.Series:
    """Leave out the cells that mark a missing value."""
    return text[[cell.lower() not in MISSING for cell in text.to_numpy()]]


def parse(text: pd.Series, mark: str) -> pd.Series:
    """Return the cells as numbers with this decimal mark, or NaN."""
    try:  # all at once, if they are plain
        plain = "\0".join(text.to_numpy()).translate(PLAIN[mark]).split("\0")
        values = np.array(plain, float).reshape(len(text))
    except ValueError:
        codes, different = pd.factorize(text)
        values = np.array([_number(cell, mark) for cell in different.to_numpy()])[codes]
    return pd.Series(np.where(np.isinf(values), np.nan, values), text.index)


def usual_mark(cells: pd.DataFrame, delimiter: str) -> str | None:
    """Return the decimal mark that the first rows show, for columns that do not show their own."""
    sample = pd.unique(cells.head(1000).to_numpy().ravel())
    shown = [mark for mark in ".," if any(_needs(cell, mark) for cell in sample)]
    if len(shown) == 1:
        return shown[0]
    return "." if delimiter == "," else None


def numbers(text: pd.Series, usual: str | None) -> pd.Series:
    """Return a column as numbers, in whichever decimal mark its cells show."""
    if usual == "." and "," not in "".join(text.to_numpy()):
        return parse(text, ".")
    comma = parse(text, ",")
    if usual == "," and parse(text[comma.isna()], ".").isna().all():
        return comma
    point = parse(text, ".")
    only_point, only_comma = text[point.notna() & comma.isna()], text[comma.notna() & point.isna()]
    differing = text[(point - comma).abs() > 0]
    if not mostly(point.fillna(comma), text):
        return point
    if len(only_point) and len(only_comma):
        raise ParameterError(
            f"column {text.name!r} has {_first(only_point)} but {_first(only_comma)}; "
            "use one decimal mark, or ignore the column"
        )
    if usual is None and only_point.empty and only_comma.empty and len(differing):
        raise ParameterError(
            f"column {text.name!r} has {_first(differing)}, whose mark may part decimals or "
            "thousands; set decimal to '.' or ','"
        )
    return comma if len(only_comma) else point


def days(text: pd.Series) -> pd.Series:
    """Return a column of dates as days since 1970, or NaN."""
    pattern, different = f"{YEAR_FIRST}|{DAY_OR_MONTH_FIRST}|{NAMED_MONTH}", text.drop_duplicates()
    dated = different[different.str.match(pattern, flags=re.IGNORECASE)]
    if not mostly(text.where(text.isin(dated)), text):
        return pd.Series(np.nan, text.index)
    first, second, last = dated.str.extract(DAY_OR_MONTH_FIRST).astype(float).to_numpy().T
    may_end_in_a_day = (second <= 12) & (last >= 1) & (last <= 31)
    if may_end_in_a_day.all() and len(set(last)) > len(set(first)):  # years vary less than days
        raise ParameterError(
            f"column {text.name!r} has {_first(dated)}, and its dates do not settle whether the "
            "year comes first or last; write them like 2024-01-31, or ignore the column"
        )
    day_first, month_first = bool((first > 12).any()), bool((second > 12).any())
    if day_first == month_first and len(unclear := dated[abs(first - second) > 0]):
        raise ParameterError(
            f"column {text.name!r} has {_first(unclear)}, and its dates do not settle whether the "
            "day or the month comes first; write them like 2024-01-31, or ignore the column"
        )
    by_month = dated.str.replace(DAY_OR_MONTH_FIRST, r"\2/\1/\3", regex=True)
    iso = (by_month if day_first else dated).str.replace(WITH_CENTURY, r"\3-\1-\2", regex=True)
    with warnings.catch_warnings(action="ignore"):  # about names of time zones
        moments = pd.to_datetime(iso, errors="coerce", format="mixed", utc=True)  # ISO is quickest
    elapsed = (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return text.map(elapsed.set_axis(dated))


def mostly(values: pd.Series, text: pd.Series) -> bool:
    """Say whether most of the cells could be read, or most of the different ones."""
    unread = text[values.isna()]
    return values.count() > len(unread) or values.nunique() > unread.nunique()


def _number(cell: str, mark: str) -> float:
    """Read one cell, which may be written like ($1,200.50) or 12 %."""
    bare = cell if cell.isascii() else cell.translate(ASCII)
    bare = bare if mark == "." else bare.translate(SWAP)
    if not (NUMBER.fullmatch(bare) or LETTER.search(bare)):
        bare = DECORATION.sub("", NEGATIVE.sub(r"-\1\2", bare))
    value = float(bare.replace(",", "")) if NUMBER.fullmatch(bare) else math.nan
    return value / 100 if "%" in cell else value


def _needs(cell: str, mark: str) -> bool:
    """Say whether a cell is a number with this decimal mark, and not with the other."""
    return math.isnan(_number(cell, mark.translate(SWAP))) and not math.isnan(_number(cell, mark))


def _first(text: pd.Series) -> str:
    return f"{text.iloc[0]!r} on line {text.index[0]}"

"""Validation of the arguments of public functions. Every message names the argument."""

import math
import numbers
import reprlib
import sys
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

EPSILON = float(np.finfo(float).eps)  # the unit of every tolerance for rounding
LARGEST_INTEGER = 1e100  # so that the product of a few sizes is still a float
LARGEST_SCALE = 1e75  # and the square of a product of two scales


def array(name: str, value: ArrayLike, ndim: int, *, real: bool = False) -> np.ndarray:
    """Return ``value`` as a finite, non-empty float64 or complex128 array with ``ndim`` axes."""
    try:
        result = np.asarray(value)
        if result.dtype == object:  # a table whose columns differ in type
            result = np.array(result.tolist())
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array") from error
    if result.dtype == object and all(isinstance(entry, numbers.Real) for entry in result.flat):
        entries = [number(f"each entry of {name}", entry, -math.inf) for entry in result.flat]
        result = np.reshape(entries, result.shape)  # integers beyond 64 bits
    if result.dtype.kind not in ("biuf" if real else "biufc"):
        raise TypeError(f"{name} must hold {'real ' * real}numbers, not {result.dtype}")
    if result.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, but has shape {result.shape}")
    if result.size == 0:
        raise ValueError(f"{name} is empty: it has shape {result.shape}")
    result = result.astype(complex if result.dtype.kind == "c" else float, copy=False)
    parts = result.ravel().view(float) if result.flags.c_contiguous else result  # quicker to test
    if np.ma.is_masked(value) or not np.isfinite(parts).all():
        raise ValueError(f"{name} contains NaN, infinite or masked entries")
    return result


def vector(name: str, value: ArrayLike, d: int) -> np.ndarray:
    """Return ``value`` as a real vector with an entry for each of ``d`` dimensions."""
    result = array(name, value, 1, real=True)
    if len(result) != d:
        raise ValueError(f"{name} must have d = {d} entries, not {len(result)}")
    return result


def system(
    A: ArrayLike, y: ArrayLike, names: tuple[str, str] = ("A", "y")
) -> tuple[np.ndarray, np.ndarray]:
    """Return a matrix and a vector with one entry for each of its rows."""
    A, y = array(names[0], A, 2), array(names[1], y, 1)
    if len(y) != len(A):
        raise ValueError(f"{names[1]} has {len(y)} entries, but {names[0]} has {len(A)} rows")
    return A, y


def sequence(name: str, value: Iterable[Any]) -> list[Any]:
    """Return the entries of ``value``, of which there must be at least one."""
    if not np.iterable(value):
        raise TypeError(f"{name} must be a sequence of numbers, not {brief(value)}")
    if not (entries := list(value)):
        raise ValueError(f"{name} is empty")
    return entries


def integer(name: str, value: object, low: int = 1, high: float = LARGEST_INTEGER) -> int:
    """Return ``value`` as an integer in ``[low, high]``."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {brief(value)}")
    if not low <= int(value) <= high:
        limit = f"between {low} and {high}"
        if high >= sys.maxsize and int(value) < low:
            limit = f"at least {low}"
        raise ValueError(f"{name} must be {limit}, not {brief(value)}")
    return int(value)


def number(name: str, value: object, low: float = 0.0, *, strict: bool = False) -> float:
    """Return ``value`` as a finite float that is at least ``low``, or above it if ``strict``."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number, not {brief(value)}")
    if not abs(cast(float, value)) <= sys.float_info.max:  # NaN, infinity, or a huge integer
        raise ValueError(f"{name} must be finite, not {brief(value)}")
    result = float(value)
    if result < low or (strict and result == low):
        limit = "above" if strict else "at least"
        raise ValueError(f"{name} must be {limit} {low:g}, not {brief(value)}")
    return result


def magnitude(name: str, value: object, low: float = 0.0, *, strict: bool = False) -> float:
    """Return ``value`` as a :func:`number` that is small enough to be multiplied and squared."""
    result = number(name, value, low, strict=strict)
    if abs(result) > LARGEST_SCALE:
        raise ValueError(f"{name} must be at most {LARGEST_SCALE:g} in size, not {result:g}")
    return result


def brief(value: object) -> str:
    """Describe ``value`` in a few characters, however large it is."""
    if isinstance(value, int) and abs(value) >= 10**20:
        return f"{Decimal(value):.2e}"
    if isinstance(value, np.generic):
        value = value.item()
    if shape := getattr(value, "shape", None):
        return f"an array of shape {shape}"
    return reprlib.repr(value)

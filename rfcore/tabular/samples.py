"""A table as the features see it: repeated rows merged, columns scaled, labels centred."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from rfcore.batches import CACHE_ENTRIES, row_batches
from rfcore.features.phasors import phasors

TAIL = 0.05  # a column's bulk leaves out this share of its values at each end
REACH = 5  # an outlier is pulled in to this many times the bulk's span beyond it
NEIGHBOURS, PROBES = 10, 30  # rows are spaced by the distance to that neighbour, from so many rows
NEAR_INPUT, NEAR_LABEL = 1e-2, 1e-4  # a near copy, in shares of that spacing and of y's range


class Scaling:
    """Gives each column that varies the same variance, and a row a mean squared length of 1."""

    def __init__(self, X: np.ndarray) -> None:
        self.varying = X.min(axis=0) < X.max(axis=0)
        X = X[:, self.varying]
        bottom = np.quantile(X, TAIL, axis=0, method="higher")
        top = np.quantile(X, 1 - TAIL, axis=0, method="lower")
        reach = np.where(top > bottom, REACH * (top - bottom), np.ptp(X, axis=0))
        self.low, self.high = bottom - reach, top + reach
        shares = (X.clip(self.low, self.high) - bottom) / reach  # whose squares cannot overflow
        self.centre = bottom + reach * shares.mean(axis=0)
        self.unit = reach * shares.std(axis=0) * np.sqrt(X.shape[1])

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return (X[:, self.varying].clip(self.low, self.high) - self.centre) / self.unit


@dataclass(frozen=True)
class Samples:
    """Distinct rows. One that stands for k rows of the table counts k times, but is left out once.

    ``label`` is the mean of those k labels, and ``scatter`` their variance. Multiplying a row's
    features and label by its ``root`` turns the weighted fit into an ordinary one.
    """

    inputs: np.ndarray
    label: np.ndarray
    scatter: np.ndarray
    count: np.ndarray

    def __len__(self) -> int:
        return len(self.count)

    @property
    def root(self) -> np.ndarray:
        return np.sqrt(self.count / self.count.mean())

    @property
    def y(self) -> np.ndarray:
        return self.root * self.label

    def at_most(self, rows: int, rng: np.random.Generator) -> "Samples":
        """Return a random choice of that many rows, or all."""
        if len(self) <= rows:
            return self
        chosen = rng.choice(len(self), rows, replace=False)
        return Samples(*(column[chosen] for column in vars(self).values()))

    def features(self, waves: "Waves", bandwidth: float, rows: slice = slice(None)) -> np.ndarray:
        """Return the weighted features of some rows."""
        return waves(self.inputs[rows] / bandwidth, self.root[rows])


def originals(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return for each row the one that it copies, perhaps with rounding or jitter, or itself."""
    first, group = distinct(np.c_[X, y])
    points = Scaling(X[first])(X[first])
    distances = np.sort(cdist(points[:: 1 + len(points) // PROBES], points))
    radius = NEAR_INPUT * np.median(distances[:, : NEIGHBOURS + 1][:, -1])
    if radius == 0:
        return first[group]
    label = (y[first] - y.min()) / (np.ptp(y) or 1)
    points = np.c_[points, label * radius / NEAR_LABEL]
    tree = KDTree(points, balanced_tree=False)  # medians would split zeros and ones badly
    _, near = tree.query(points, NEIGHBOURS, distance_upper_bound=radius)
    return first[np.min(near, axis=1)[group]]


def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each distinct row first occurs, and which of them each row is."""
    _, first, group = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return first, group.ravel()


def prepare(
    X: np.ndarray, y: np.ndarray, *, by_label: bool
) -> tuple[Samples, Scaling, float, float]:
    """Merge rows of one input, or one input and label. Add the scaling, and y's centre and unit."""
    centre, unit, source = float(y.mean()), float(np.ptp(y)) or 1.0, originals(X, y)
    X, y = X[source], (y - centre) / unit
    first, group = distinct(np.c_[X, y[source]] if by_label else X)
    count = np.bincount(group)
    label = np.bincount(group, y) / count
    scatter = np.bincount(group, (y - label[group]) ** 2) / count
    scaling = Scaling(X[first])
    return Samples(scaling(X[first]), label, scatter, count), scaling, centre, unit


@dataclass(frozen=True)
class Waves:
    """N features sqrt(2/N) cos(w.x + b), whose products sum to exp(-|x - x'|^2 / 2) on average."""

    weights: np.ndarray
    phases: np.ndarray

    @classmethod
    def draw(cls, rng: np.random.Generator, d: int, width: int) -> Self:
        return cls(rng.standard_normal((d, width)), rng.uniform(0, 2 * np.pi, width))

    def __len__(self) -> int:
        return len(self.phases)

    def __getitem__(self, chosen: slice | np.ndarray) -> "Waves":
        return Waves(self.weights[:, chosen], self.phases[chosen])

    def __call__(self, inputs: np.ndarray, factors: np.ndarray | float = 1.0) -> np.ndarray:
        """Return the features, each row times its factor."""
        A, heights = inputs @ self.weights, np.full(len(inputs), factors * np.sqrt(2 / len(self)))
        for rows in row_batches(len(A), len(self), CACHE_ENTRIES):
            A[rows] = heights[rows, None] * phasors(A[rows] + self.phases).real
        return A

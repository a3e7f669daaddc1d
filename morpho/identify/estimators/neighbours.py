"""K nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from morpho.identify.estimators.base import Estimator
from morpho.identify.folds import holds_out_groups
from morpho.identify.probability import squared_distances

_TUNING_ROWS = 3000
_DISTANCES_AT_ONCE = 2**23
# Worth less than any vote: it breaks ties, and ranks the classes that got none, by nearness.
_NEARNESS_VOTE = 0.01


@dataclass(eq=False)
class NearestNeighbours(Estimator):
    """Votes of the `k` nearest training rows, which the fitted model therefore holds.

    All of the grid is scored from one search, in which each row, or its whole group, is left out.
    """

    k: Sequence[int] = tuple(range(1, 26))

    def tuned(self) -> dict[str, Any]:
        return {"k": (self.k_,)}

    def _fit(self, X: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> None:
        order = np.argsort(labels, kind="stable")
        self.rows_, self.labels_ = X[order], labels[order]
        self.k_ = min(self.k[0], len(X))
        if len(self.k) == 1 or len(X) < 2:
            return
        apart = groups[order] if groups is not None and holds_out_groups(labels, groups) else order
        grid = [k for k in self.k if k < len(X)] or [self.k_]
        right = np.zeros(len(grid))
        for block in self._blocks(np.random.default_rng(self.seed).permutation(len(X))[:_TUNING_ROWS]):
            distances = squared_distances(self.rows_[block], self.rows_)
            distances[apart[block, None] == apart] = np.inf
            right += [(v.argmax(axis=1) == self.labels_[block]).sum() for v in self._votes(distances, grid)]
        self.k_ = grid[right.argmax()]

    def _blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.array_split(rows, len(rows) * len(self.rows_) // _DISTANCES_AT_ONCE + 1)

    def _votes(self, distances: np.ndarray, grid: Sequence[int]) -> list[np.ndarray]:
        nearest = np.argpartition(distances, max(grid) - 1, axis=1)[:, : max(grid)]
        order = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1)
        voters = self.labels_[np.take_along_axis(nearest, order, axis=1)]
        classes = np.arange(len(self.classes_))
        closest = np.minimum.reduceat(distances, np.searchsorted(self.labels_, classes), axis=1)
        nearness = _NEARNESS_VOTE * (1 + closest.min(axis=1, keepdims=True)) / (1 + closest)
        return [(voters[:, :k, None] == classes).sum(axis=1) + nearness for k in grid]

    def _scores(self, X: np.ndarray) -> np.ndarray:
        votes = [self._votes(squared_distances(block, self.rows_), [self.k_])[0] for block in self._blocks(X)]
        return np.log(np.vstack(votes))

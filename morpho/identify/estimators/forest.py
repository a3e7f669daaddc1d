"""A random forest, grown by scikit-learn and kept as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from morpho.identify.estimators.base import Estimator
from morpho.identify.folds import assign_folds

_TUNING_FOLDS = 3
_TUNING_TREES = 16
# Added to every class's votes, so that none is ever impossible.
_SPARE_VOTE = 0.05


@dataclass(eq=False)
class RandomForest(Estimator):
    """Fully grown trees on bootstrap samples, each split among `max_features` random features.

    The grid is scored on held-out folds with small forests, by Brier score, which is steadier
    than their accuracy.
    """

    max_features: Sequence[int] = tuple(range(1, 11))
    trees: int = 200

    def tuned(self) -> dict[str, Any]:
        return {"max_features": (self.max_features_,)}

    def _fit(self, X: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> None:
        X = X.astype(np.float32)
        grid = sorted({min(count, X.shape[1]) for count in self.max_features})
        errors = np.zeros(len(grid))
        folds = assign_folds(labels, groups, _TUNING_FOLDS, self.seed)
        for fold in np.unique(folds) if len(grid) > 1 and folds.any() else ():
            held = folds == fold
            truth = np.eye(len(self.classes_))[labels[held]]
            for position, count in enumerate(grid):
                trees = self._grow(X[~held], labels[~held], count, _TUNING_TREES)
                votes = np.mean([tree.predict(X[held]) for tree in trees], axis=0)
                # Take off the part of the error that comes from having so few trees.
                errors[position] += ((votes - truth) ** 2 - votes * (1 - votes) / (len(trees) - 1)).sum()
        self.max_features_ = grid[errors.argmin()]
        trees = self._grow(X, labels, self.max_features_, self.trees)
        self.roots_ = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        self.children_ = np.vstack([c + root for c, root in zip(children, self.roots_, strict=True)])
        self.features_ = np.concatenate([tree.feature for tree in trees])  # negative at a leaf
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        self.votes_ = np.concatenate([tree.value[:, 0].argmax(axis=1) for tree in trees])

    def _grow(self, X: np.ndarray, labels: np.ndarray, max_features: int, count: int) -> list[Any]:
        from joblib import Parallel, delayed
        from sklearn.tree import DecisionTreeClassifier

        # A row of no weight for each class gives every tree the same columns of votes.
        classes = np.arange(len(self.classes_))
        rows, targets = np.vstack([X, X[np.zeros_like(classes)]]), np.concatenate([labels, classes])

        def grow(seed: int) -> Any:
            drawn = np.random.default_rng(seed).integers(len(X), size=len(X))
            weights = np.bincount(drawn, minlength=len(rows)).astype(float)
            tree = DecisionTreeClassifier(max_features=max_features, random_state=seed)
            return tree.fit(rows, targets, sample_weight=weights, check_input=False).tree_

        seeds = np.random.default_rng(self.seed).integers(2**31, size=count)
        return Parallel(n_jobs=-1 if len(X) > 500 else 1, prefer="threads")(map(delayed(grow), seeds))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        values = X.astype(np.float32)
        nodes = np.tile(self.roots_, len(X))
        rows = np.repeat(np.arange(len(X)), len(self.roots_))
        moving = np.flatnonzero(self.features_[nodes] >= 0)
        while len(moving):
            at = nodes[moving]
            goes_right = values[rows[moving], self.features_[at]] > self.thresholds_[at]
            nodes[moving] = at = self.children_[at, goes_right.astype(int)]
            moving = moving[self.features_[at] >= 0]
        shape = len(X), len(self.classes_)
        votes = np.bincount(rows * shape[1] + self.votes_[nodes], minlength=shape[0] * shape[1])
        return np.log(votes.reshape(shape) + _SPARE_VOTE)

"""The paper's two Gaussian classifiers."""

from dataclasses import dataclass

import numpy as np

from morpho.identify.estimators.base import Estimator
from morpho.identify.grouping import group_means

# As in R's MASS::lda: a direction with less spread than this within classes is collinear.
_COLLINEAR = 1e-4
# Plain LDA fits noise when it has fewer rows than this for each column.
_ROWS_PER_COLUMN = 2
_LEAST_VARIANCE = 1e-3


@dataclass(eq=False)
class LinearDiscriminant(Estimator):
    """LDA: one covariance for all classes, and priors in proportion to the training counts.

    On a short, wide table the correlations are shrunk towards zero.
    """

    def _fit(self, X: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> None:
        means = group_means(X, labels)
        residuals = X - means[labels]
        freedom = max(len(X) - len(means), 1)
        covariance = residuals.T @ residuals / freedom
        # A column that is constant within every class may still tell them apart.
        constant = np.diag(covariance) < _COLLINEAR**2
        covariance += np.diag(constant * _LEAST_VARIANCE)
        spread = np.sqrt(np.diag(covariance))
        shrinkage = max(1 - freedom / (_ROWS_PER_COLUMN * X.shape[1]), 0) / 2
        correlation = (1 - shrinkage) * covariance / np.outer(spread, spread) + shrinkage * np.eye(
            len(spread)
        )
        variances, axes = np.linalg.eigh(correlation)
        kept = variances > _COLLINEAR**2
        whitening = axes[:, kept] / np.sqrt(variances[kept]) / spread[:, None]
        centres = means @ whitening
        self.weights_ = whitening @ centres.T
        self.intercepts_ = np.log(np.bincount(labels) / len(X)) - (centres**2).sum(axis=1) / 2

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return X @ self.weights_ + self.intercepts_


@dataclass(eq=False)
class NaiveBayes(Estimator):
    """Independent Gaussian features, with a mean and a variance for each class."""

    def _fit(self, X: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> None:
        counts = np.bincount(labels)[:, None]
        self.means_ = group_means(X, labels)
        squares = (X - self.means_[labels]) ** 2
        # One specimen's worth of the pooled variance gives a class of one a width.
        variances = (group_means(squares, labels) * counts + squares.mean(axis=0)) / counts
        self.variances_ = np.maximum(variances, _LEAST_VARIANCE)
        self.log_priors_ = np.log(counts[:, 0] / len(X))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        precisions = 1 / self.variances_
        constants = (self.means_**2 * precisions + np.log(self.variances_)).sum(axis=1)
        return self.log_priors_ + X @ (self.means_ * precisions).T - (X**2 @ precisions.T + constants) / 2

"""Arithmetic on rows of log-probabilities."""

import numpy as np

# Smaller numbers would soon underflow, which is slow.
_LEAST_LOG = -200


def log_sum_exp(scores: np.ndarray) -> np.ndarray:
    """The logarithm of the sum of exponentials along the last axis, which is kept."""
    top = scores.max(axis=-1, keepdims=True)
    return top + np.log(np.exp(scores - top).sum(axis=-1, keepdims=True))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities in proportion to the exponentials of each row."""
    weights = scores - scores.max(axis=-1, keepdims=True)
    np.exp(np.maximum(weights, _LEAST_LOG, out=weights), out=weights)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def squared_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(points, centres): squared Euclidean distances."""
    lengths = np.einsum("ij,ij->i", points, points)[:, None] + np.einsum("ij,ij->i", centres, centres)
    return np.maximum(lengths - 2 * points @ centres.T, 0)


def chance(log_odds: np.ndarray) -> np.ndarray:
    """A probability from its log-odds."""
    return np.exp(-np.logaddexp(0, -log_odds))

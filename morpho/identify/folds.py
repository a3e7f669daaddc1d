"""Folds inside the training data, for tuning and calibration."""

import numpy as np


def assign_folds(labels: np.ndarray, groups: np.ndarray | None, count: int, seed: int) -> np.ndarray:
    """A fold number for each row. Groups stay whole, and each label is spread over the folds.

    labels, groups: codes from 0. Where holding out a group would mostly hold out whole labels, single
    rows are dealt out instead.
    """
    if groups is None or not holds_out_groups(labels, groups):
        order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
        return np.argsort(order) % count
    return group_folds(labels, groups, count, seed)


def group_folds(labels: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """As `assign_folds`, but groups stay whole whatever they hold."""
    random = np.random.default_rng(seed)
    members = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(members, (groups, labels), 1)
    shares = members / np.maximum(members.sum(axis=0), 1)
    filled = np.zeros((count, shares.shape[1]))
    fold_of = np.zeros(len(shares), dtype=int)
    for group in np.argsort(-shares.max(axis=1) * random.uniform(0.5, 1, len(shares))):
        fold_of[group] = np.argmin(filled @ shares[group] + 1e-3 * filled.mean(axis=1))
        filled[fold_of[group]] += shares[group]
    return fold_of[groups]


def holds_out_groups(labels: np.ndarray, groups: np.ndarray) -> bool:
    """Whether most rows have their label in another group too."""
    pairs = np.unique(np.column_stack([labels, groups]), axis=0)
    spread = np.bincount(pairs[:, 0]) > 1
    return bool(spread[labels].mean() > 0.5)

"""A last correction, so that answers given with probability p are right a share p of the time."""

from collections.abc import Sequence

import numpy as np

from morpho.identify.minimising import fit_logistic
from morpho.identify.probability import chance

# A slope and an intercept on the log-odds of the best taxon.
UNCHANGED = (1.0, 0.0)
_HOLD = 1.0
_TINY = 1e-12


def _log_odds(best: np.ndarray) -> np.ndarray:
    return np.log(best) - np.log(np.maximum(1 - best, _TINY))


def fit_reliability(best: np.ndarray, right: np.ndarray, weights: np.ndarray) -> Sequence[float]:
    """Learn from the top probability of held-out specimens, and whether it was right."""
    signs = np.column_stack([_log_odds(best), np.ones(len(best))])
    return fit_logistic(signs, right, weights, np.array(UNCHANGED), _HOLD, [(0.3, 3), (-3, 3)]).tolist()


def corrected(chances: np.ndarray, reliability: Sequence[float]) -> np.ndarray:
    """Correct each row's top probability. The others keep their proportions, and all keep their order."""
    top = np.arange(len(chances)), chances.argmax(axis=1)
    others = chances.copy()
    others[top] = 0
    rest = others.sum(axis=1)
    others /= np.maximum(rest, np.finfo(float).tiny)[:, None]
    log_odds = reliability[0] * _log_odds(chances[top]) + reliability[1]
    log_odds = np.maximum(log_odds, np.log(np.maximum(others.max(axis=1), _TINY)) + 1e-3)
    others *= chance(-log_odds)[:, None]
    others[top] = 1 - others.sum(axis=1)
    return others

"""Fitting a few or many coefficients by minimising a smooth loss."""

from collections.abc import Callable, Sequence

import numpy as np

from morpho.identify.probability import chance
from morpho.identify.threads import one_thread


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    iterations: int,
    bounds: Sequence[tuple[float, float]] | None = None,
) -> np.ndarray:
    """Run L-BFGS from `start`, giving `loss` arrays of the same precision."""
    from scipy.optimize import minimize

    def in_doubles(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, slopes = loss(point.astype(start.dtype))
        return value, slopes.astype(float)

    with one_thread():  # SciPy brings a library of its own
        found = minimize(
            in_doubles, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": iterations}
        )
    return found.x.astype(start.dtype)


def fit_logistic(
    signs: np.ndarray,
    outcomes: np.ndarray,
    weights: np.ndarray,
    usual: np.ndarray,
    hold: float,
    bounds: Sequence[tuple[float, float]],
) -> np.ndarray:
    """Weighted logistic regression on (rows, signs), with the coefficients held towards `usual`."""

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds, moved = signs @ coefficients, coefficients - usual
        value = weights @ (np.logaddexp(0, odds) - outcomes * odds) + hold * moved @ moved / 2
        return value, (weights * (chance(odds) - outcomes)) @ signs + hold * moved

    return minimise(loss, usual, 100, bounds)

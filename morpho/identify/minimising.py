"""Minimising a smooth function whose gradient is known."""

from collections.abc import Callable

import numpy as np


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, iterations: int
) -> np.ndarray:
    """Run L-BFGS from `start`, giving `loss` arrays of the same precision."""
    from scipy.optimize import minimize

    def in_doubles(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, slopes = loss(point.astype(start.dtype))
        return value, slopes.astype(float)

    found = minimize(in_doubles, start, jac=True, method="L-BFGS-B", options={"maxiter": iterations})
    return found.x.astype(start.dtype)

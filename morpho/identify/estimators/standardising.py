"""Centring and scaling columns, and filling their gaps."""

from dataclasses import dataclass

import numpy as np

_FILLING_ROUNDS = 4
_LEAST_RIDGE = 1e-3


@dataclass(frozen=True)
class Standardiser:
    """A missing value is predicted from the rest of its row, so a large beetle gets large elytra."""

    centre: np.ndarray
    scale: np.ndarray  # infinite for a constant column, which then counts for nothing
    precision: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Standardiser":
        """Fit to (specimens, features), NaN where missing."""
        present = np.maximum(np.isfinite(values).sum(axis=0), 1)
        centre = np.nansum(values, axis=0) / present
        spread = np.sqrt(np.nansum((values - centre) ** 2, axis=0) / present)
        scale = np.where(spread > 1e-12 * np.abs(centre), spread, np.inf)
        count, width = values.shape
        ridge = max(min(width / count, 1) ** 2, _LEAST_RIDGE) * np.eye(width)
        filled = np.nan_to_num((values - centre) / scale)
        for _ in range(_FILLING_ROUNDS if (present < count).any() else 1):
            fitted = cls(centre, scale, np.linalg.inv(filled.T @ filled / count + ridge))
            filled = fitted(values)
        return fitted

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Standardised values without gaps."""
        scaled = (values - self.centre) / self.scale
        gaps = ~np.isfinite(scaled)
        scaled[gaps] = 0
        rows = np.flatnonzero(gaps.any(axis=1))
        pulls = scaled[rows] @ self.precision
        alike: dict[bytes, list[int]] = {}
        for position, pattern in enumerate(np.packbits(gaps[rows], axis=1)):
            alike.setdefault(pattern.tobytes(), []).append(position)
        for positions in alike.values():
            gap = np.flatnonzero(gaps[rows[positions[0]]])
            expected = np.linalg.solve(self.precision[gap][:, gap], -pulls[positions][:, gap].T)
            scaled[rows[positions, None], gap] = expected.T
        return scaled

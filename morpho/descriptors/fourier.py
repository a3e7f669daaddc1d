"""The body's outline as elliptic Fourier harmonics (Kuhl and Giardina 1982)."""

import numpy as np

from morpho.descriptors.pose import Pose
from morpho.imaging.masks import contours_of
from morpho.tables.schema import HARMONICS

_POINTS = 128


def fourier_descriptors(pose: Pose) -> dict[str, float]:
    """Each harmonic's two semi-axes over the first's longer one; they ignore turning and mirroring."""
    points = max(contours_of(pose.body), key=len)[:, 0] @ (1, 1j)
    # Averaging neighbours takes out the staircase, whose length depends on direction.
    points = np.convolve(np.concatenate([points, points[:4]]), np.full(5, 0.2), "valid")
    ring = np.append(points, points[0])
    along = np.append(0, np.abs(np.diff(ring)).cumsum())
    even = np.interp(np.linspace(0, along[-1], _POINTS, endpoint=False), along, ring)
    strength = np.abs(np.fft.fft(even)) + 1e-9
    first = strength[1] + strength[-1]
    values = {}
    for n in HARMONICS:
        values[f"fourier_{n}_major"] = (strength[n] + strength[-n]) / first
        values[f"fourier_{n}_minor"] = abs(strength[n] - strength[-n]) / first
    return values

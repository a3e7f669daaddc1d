"""Pixels per millimetre from a chart or from two points on a ruler."""

import math
from collections.abc import Sequence
from pathlib import Path

from morpho.errors import MorphoError
from morpho.imaging.chart import Chart

# Published distances between patch centres, in mm. They are only nominal.
NOMINAL_PITCH = {"classic": 45.7, "mini": 14.65, "passport": 15.1}
_MOST_TILT = 1.04  # the ratio of the largest pitch to the smallest


def scale_from_chart(chart: Chart, pitch: float, photo: Path) -> float:
    """From the distance between patch centres, `pitch` mm."""
    longest, shortest = chart.pitches()
    if longest > _MOST_TILT * shortest:
        raise MorphoError(
            f"{photo}: the chart is seen at a slant, so it gives no scale. "
            "Lay it flat under the camera, or use --px-per-mm or --ruler."
        )
    return math.sqrt(longest * shortest) / pitch


def scale_from_ruler(ruler: Sequence[float]) -> float:
    """From x1, y1, x2, y2 in pixels and the millimetres between the two points."""
    return math.dist(ruler[:2], ruler[2:4]) / ruler[4]

"""Texture of the body's surface, at scales that are fixed shares of the specimen's size."""

import cv2
import numpy as np

from morpho.descriptors.pose import Pose
from morpho.tables.schema import BANDS, PATTERNS

_RING = [(-3, 0), (-2, 2), (0, 3), (2, 2), (3, 0), (2, -2), (0, -3), (-2, -2)]
_BRIGHTER = 1.0  # L*
# Local binary patterns (Ojala et al. 2002): the count of brighter neighbours where they form one arc, else 9.
_PATTERN_OF = np.array(
    [
        code.bit_count() if (code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 else 9
        for code in range(256)
    ]
)


def texture_descriptors(pose: Pose) -> dict[str, float]:
    """Band n compares blurs of 2**(n - 2) and 2**(n - 1) pose pixels; the tray's colour is kept out."""
    x, y, width, height = cv2.boundingRect(pose.surface)
    window = slice(y - 4, y + height + 4), slice(x - 4, x + width + 4)
    surface, lab = pose.surface[window], pose.lab[window]
    weight = surface.astype(np.float32)

    def blurred(channel: np.ndarray, sigma: float) -> np.ndarray:
        size = (2 * round(2.5 * sigma) + 1,) * 2
        return cv2.GaussianBlur(channel * weight, size, sigma) / (
            cv2.GaussianBlur(weight, size, sigma) + 1e-6
        )

    def strength(detail: np.ndarray) -> float:
        return cv2.mean(np.abs(detail), surface)[0]

    light, green_red, blue_yellow = cv2.split(lab)
    levels = [light, *(blurred(light, 2.0 ** (band - 1)) for band in BANDS)]
    values = {}
    for band in BANDS:
        across, along = (strength(cv2.Sobel(levels[band], -1, *order)) for order in ((1, 0), (0, 1)))
        values[f"texture_{band}"] = strength(levels[band - 1] - levels[band])
        values[f"stripes_{band}"] = (across - along) / (across + along + 1e-3)
    values["mottling_a"] = strength(green_red - blurred(green_red, 4))
    values["mottling_b"] = strength(blue_yellow - blurred(blue_yellow, 4))
    counts = weight.sum(axis=1)
    values["banding"] = float(np.abs(((levels[1] - levels[3]) * weight).sum(axis=1)).sum() / counts.sum())

    centre = levels[1][4:-4, 4:-4] + _BRIGHTER
    codes = np.zeros(centre.shape, np.uint8)
    for bit, (down, right) in enumerate(_RING):
        codes |= (levels[1][4 + down : 4 + down + height, 4 + right : 4 + right + width] > centre).view(
            np.uint8
        ) << bit
    seen = cv2.calcHist([codes], [0], surface[4:-4, 4:-4], [256], [0, 256]).ravel()
    shares = np.bincount(_PATTERN_OF, seen) / seen.sum()
    return values | {f"pattern_{code}": shares[code] for code in PATTERNS}

"""Statistics of red, green and blue, exactly as ImageJ defines them."""

import math

import cv2
import numpy as np

from morpho.tables.schema import CHANNELS

_LEVELS = np.arange(256.0)


def intensity_descriptors(mask: np.ndarray, pixels: np.ndarray) -> dict[str, float]:
    """Eight statistics per channel of `pixels`, shape (h, w, 3), under `mask`, shape (h, w).

    The standard deviation divides by n - 1. Skew and kurtosis have no small-sample correction,
    and are NaN for a constant colour.
    """
    values: dict[str, float] = {}
    for index, channel in enumerate(CHANNELS):
        counts = cv2.calcHist([pixels], [index], mask, [256], [0, 256]).ravel().astype(float)
        n, total, present = float(counts.sum()), float(counts @ _LEVELS), np.flatnonzero(counts)
        deviation = _LEVELS - total / n
        weighted = counts * deviation * deviation / n
        m2, m3, m4 = float(weighted.sum()), float(weighted @ deviation), float(weighted @ deviation**2)
        statistics = {
            "mean": total / n,
            "sd": math.sqrt(m2 * n / (n - 1)) if m2 else 0.0,
            "min": float(present[0]),
            "max": float(present[-1]),
            "intden": total,
            "rawintden": total,
            "skew": m3 / m2**1.5 if m2 else math.nan,
            "kurtosis": m4 / m2**2 - 3 if m2 else math.nan,
        }
        values |= {f"{channel}_{name}": value for name, value in statistics.items()}
    return values

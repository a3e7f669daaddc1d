"""sRGB, linear light and CIELAB. Colours lie along the last axis."""

import cv2
import numpy as np

# CIE XYZ under D50 to linear sRGB, with Bradford adaptation.
_D50 = np.array([0.96422, 1.0, 0.82521])
_XYZ_TO_LINEAR = np.array(
    [
        [3.1338561, -1.6168667, -0.4906146],
        [-0.9787684, 1.9161415, 0.0334540],
        [0.0719453, -0.2289914, 1.4052427],
    ]
)
_KNEE = 6 / 29


def to_linear(srgb: np.ndarray) -> np.ndarray:
    """Decode sRGB on 0-255 to linear light on 0-1 (IEC 61966-2-1)."""
    value = np.asarray(srgb, dtype=float) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """Encode linear light as sRGB on 0-255, clipping what lies outside the gamut."""
    value = np.clip(linear, 0, 1)
    return 255 * np.where(value <= 0.0031308, value * 12.92, 1.055 * value ** (1 / 2.4) - 0.055)


_FULL = 2**16 - 1
_ENCODING = to_srgb(np.arange(_FULL + 1) / _FULL).round().astype(np.uint8)


def remixed(pixels: np.ndarray, decoding: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A picture decoded by a table on 0-1, multiplied by a 3x3 matrix and encoded as 8-bit sRGB.

    Tables and 16-bit arithmetic are several times quicker than floats.
    """
    table = (decoding.clip(0, 1) * _FULL + 0.5).astype(np.uint16)
    return cv2.LUT(cv2.transform(cv2.LUT(pixels, table), matrix), _ENCODING)


def lab_to_linear(lab: np.ndarray) -> np.ndarray:
    """CIELAB under D50 to linear sRGB, which is negative outside the gamut."""
    f = (lab[..., :1] + 16) / 116 + np.stack(
        [lab[..., 1] / 500, 0 * lab[..., 0], -lab[..., 2] / 200], axis=-1
    )
    return np.where(f > _KNEE, f**3, 3 * _KNEE**2 * (f - 4 / 29)) * _D50 @ _XYZ_TO_LINEAR.T


def linear_to_lab(linear: np.ndarray) -> np.ndarray:
    """Linear sRGB to CIELAB under D50."""
    t = linear @ np.linalg.inv(_XYZ_TO_LINEAR).T / _D50
    x, y, z = np.moveaxis(np.where(t > _KNEE**3, np.cbrt(t), t / (3 * _KNEE**2) + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def delta_e(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The CIEDE2000 difference between colours in linear light."""
    from skimage.color.delta_e import deltaE_ciede2000

    return deltaE_ciede2000(linear_to_lab(first), linear_to_lab(second))

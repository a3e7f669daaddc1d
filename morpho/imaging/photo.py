"""A photo, upright and in 8-bit sRGB whatever its file held."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from morpho.errors import MorphoError
from morpho.imaging.decoding import Decoded, decode
from morpho.imaging.profiles import Converter, as_stored, by_profile, quick_converter

PREVIEW_SIDE = 2400
# Reduced further, a mite would vanish from the preview.
MAX_REDUCTION = 4
_STRIP_ROWS = 256
# EXIF orientation: whether to transpose, then the steps through rows and columns.
_UPRIGHT = {
    2: (0, 1, -1),
    3: (0, -1, -1),
    4: (0, -1, 1),
    5: (1, 1, 1),
    6: (1, 1, -1),
    7: (1, -1, -1),
    8: (1, -1, 1),
}


class Box(NamedTuple):
    """A rectangle of pixels; `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.right - self.left, self.bottom - self.top

    @property
    def corners(self) -> np.ndarray:
        """Points (x, y), clockwise from the top left."""
        left, top, right, bottom = self
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])

    def grown(self, margin: int, within: "Box") -> "Box":
        return Box(
            max(self.left - margin, within.left),
            max(self.top - margin, within.top),
            min(self.right + margin, within.right),
            min(self.bottom + margin, within.bottom),
        )

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def reduced(self, factor: int) -> "Box":
        """Its place in a copy `factor` times smaller."""
        return Box(*(side // factor for side in self))

    def enlarged(self, factor: int) -> "Box":
        return Box(*(side * factor for side in self))

    def relative_to(self, other: "Box") -> "Box":
        return self.moved(-other.left, -other.top)


def frame_of(picture: np.ndarray) -> Box:
    """The box that covers a whole picture or mask."""
    return Box(0, 0, picture.shape[1], picture.shape[0])


def strips_of(picture: np.ndarray) -> list[Box]:
    """Bands that cover a picture, for work on all of it in little memory."""
    height, width = picture.shape[:2]
    return [Box(0, top, width, min(top + _STRIP_ROWS, height)) for top in range(0, height, _STRIP_ROWS)]


def halved(picture: np.ndarray) -> np.ndarray:
    """Half the size, dropping an odd last row or column so that coordinates stay exact multiples."""
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    return cv2.resize(picture[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def resized(picture: np.ndarray, factor: float) -> np.ndarray:
    """Scaled by `factor`, to whole pixels, averaging where it shrinks."""
    size = max(round(picture.shape[1] * factor), 1), max(round(picture.shape[0] * factor), 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)


@dataclass(frozen=True)
class Photo:
    """Full-size values, which are converted only where cropped, and a preview `reduction` times smaller."""

    path: Path
    values: np.ndarray
    to_srgb: Converter
    preview: np.ndarray
    reduction: int
    px_per_mm: float | None

    @property
    def frame(self) -> Box:
        return frame_of(self.values)

    def crop(self, box: Box) -> np.ndarray:
        """A part of the photo at full resolution."""
        return self.to_srgb(self.values[box.slices])


def read_photo(path: Path) -> Photo:
    """Read a photo, honouring its orientation, transparency and colour profile."""
    decoded = decode(path)
    values = _on_white(decoded)
    transpose, down, across = _UPRIGHT.get(decoded.orientation, (0, 1, 1))
    if transpose:
        values = np.atleast_3d(cv2.transpose(values))
    if down < 0 or across < 0:
        values = np.atleast_3d(cv2.flip(values, -1 if down == across else int(across < 0)))
    values, to_srgb = _with_converter(path, values, decoded.profile)
    preview, reduction = values, 1
    while max(preview.shape) > PREVIEW_SIDE and min(preview.shape[:2]) > 1 and reduction < MAX_REDUCTION:
        preview, reduction = halved(preview), reduction * 2
    if values.dtype == np.uint16 and 0 < preview.max() < 2**12:
        raise MorphoError(
            f"{path} is nearly black: it seems to hold 10 or 12 bits in a 16-bit file. "
            "Export it with 8 bits, or scaled to the full 16."
        )
    return Photo(path, values, to_srgb, to_srgb(np.atleast_3d(preview)), reduction, decoded.px_per_mm)


def _on_white(decoded: Decoded) -> np.ndarray:
    values = np.ascontiguousarray(decoded.values)
    full = np.iinfo(values.dtype).max
    if decoded.alpha is None or values.shape[2] == 4 or decoded.alpha.min() == full:
        return values
    alpha = cv2.merge([np.ascontiguousarray(decoded.alpha)] * values.shape[2])
    if not decoded.premultiplied:
        values = cv2.multiply(values, alpha, scale=1 / full)
    return np.atleast_3d(cv2.add(values, cv2.bitwise_not(alpha)))


def _with_converter(path: Path, values: np.ndarray, profile: bytes | None) -> tuple[np.ndarray, Converter]:
    """The values and the way to turn them into sRGB; where that would be slow, they are converted now."""
    try:
        convert = quick_converter(profile, values) if profile else as_stored
        return (values, convert) if convert else (by_profile(values, profile or b""), as_stored)
    except (RuntimeError, ValueError) as error:
        raise MorphoError(
            f"{path} has a colour profile that cannot be used. Export it again as sRGB."
        ) from error

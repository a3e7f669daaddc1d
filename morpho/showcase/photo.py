"""What turns painted beetles into a photo: the tile, the chart, shadows, uneven light and noise."""

import cv2
import numpy as np

from morpho.imaging.reference import reference_srgb
from morpho.showcase.beetle import Sprite

TILE = (240, 240, 238)
_CARD = (34, 34, 36)
_PATCH_SHARE = 0.84  # of the pitch
_CARD_PITCHES = (6.4, 4.4)
_SHADOW_DEPTH = 0.2
_SHADOW_BLUR_MM = 0.45
_SHADOW_OFFSET_MM = 0.45
_VIGNETTE = 0.2  # light lost in the corners
_CAST = (0.98, 0.93, 0.86)  # a warm lamp, in linear light
_CAST_SPREAD = 0.015
_NOISE_LEVELS = 1.4
_STRIP_ROWS = 128
_GAMMA = 2.2


def draw_chart(pitch_px: float) -> Sprite:
    """A 24-patch chart, with dark skin at the top left."""
    width, height = (round(pitches * pitch_px) for pitches in _CARD_PITCHES)
    pixels = np.full((height, width, 4), (*_CARD, 1), np.float32)
    for patch, colour in enumerate(reference_srgb()):
        row, column = divmod(patch, 6)
        centre = np.array([width, height]) / 2 + pitch_px * np.array([column - 2.5, row - 1.5])
        (left, top), (right, bottom) = (
            np.rint(centre + side * _PATCH_SHARE * pitch_px / 2).astype(int) for side in (-1, 1)
        )
        pixels[top:bottom, left:right, :3] = np.clip(colour, 0, 255)
    return Sprite(pixels)


def _window(image: np.ndarray, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
    return image[corner[1] : corner[1] + size[1], corner[0] : corner[0] + size[0]]


def lay(image: np.ndarray, sprite: Sprite, corner: np.ndarray, px_per_mm: float) -> None:
    """Put a sprite and its soft shadow on the image, with its top left pixel at `corner` (x, y)."""
    blur = _SHADOW_BLUR_MM * px_per_mm
    pad = round(3 * blur)
    shadow = cv2.GaussianBlur(np.pad(sprite.pixels[..., 3], pad), (0, 0), blur)
    under = _window(image, corner - pad + round(_SHADOW_OFFSET_MM * px_per_mm), sprite.size + 2 * pad)
    under[:] = np.rint(under * (1 - _SHADOW_DEPTH * shadow[..., None]))
    under = _window(image, corner, sprite.size)
    under[:] = np.rint(under * (1 - sprite.pixels[..., 3:]) + sprite.pixels[..., :3]).clip(0, 255)


def expose(image: np.ndarray, rng: np.random.Generator) -> None:
    """Add a vignette, a colour cast and noise in place, a strip at a time to spare memory."""
    height, width = image.shape[:2]
    cast = ((_CAST * rng.lognormal(0, _CAST_SPREAD, 3)) ** (1 / _GAMMA)).astype(np.float32)
    brightest = rng.uniform(-0.15, 0.15, 2)
    xs, ys = (
        (np.linspace(-1, 1, size) - at).astype(np.float32) ** 2
        for size, at in zip((width, height), brightest, strict=True)
    )
    noise = _NOISE_LEVELS * rng.standard_normal((2 * _STRIP_ROWS, width, 3), np.float32) + np.float32(0.5)
    for top in range(0, height, _STRIP_ROWS):
        strip = image[top : top + _STRIP_ROWS]
        light = (1 - _VIGNETTE / 2 * (xs + ys[top : top + _STRIP_ROWS, None])) ** (1 / _GAMMA)
        grain = noise[rng.integers(_STRIP_ROWS) :][: len(strip)]
        strip[:] = (strip * cv2.merge([light * gain for gain in cast]) + grain).clip(0, 255)

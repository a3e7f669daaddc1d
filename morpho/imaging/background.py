"""The bare tray: where it is, and what colour it would have under each specimen."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from morpho.imaging.masks import SQUARE, as_mask, filled
from morpho.imaging.photo import Box, Photo, halved

_THUMBNAIL_SIDE = 720
# Across three thumbnail pixels, bare tray changes by less than this share of its brightness.
_SMOOTH = 0.045
_LEAST_SURFACE = 0.02  # of the frame
# Specimens are darker than a tray this bright. On a darker one they may be lighter too.
LIGHT_TRAY = 150
# Contrasts on 0-255.
SHADOW = 85  # a shadow stays below this
_PLAIN = 25  # and bare tray below this
_EVEN = 6  # sRGB levels
DIM = 90  # below this level, noise and not brightness sets what counts as a difference


@dataclass(frozen=True)
class Background:
    """Thumbnail-sized maps, each pixel `step` pixels of the photo wide.

    colour: the tray's sRGB, continued under whatever lies on it.
    bare: mask of the pixels in which the tray itself shows.
    region: the convex outline of the tray, in photo pixels.
    """

    colour: np.ndarray
    bare: np.ndarray
    region: np.ndarray
    step: int
    is_light: bool

    def under(self, box: Box, reduction: int = 1) -> np.ndarray:
        """The tray's colour over a box of the photo, or of a copy `reduction` times smaller.

        Where it is even, the result is a single pixel.
        """
        scale = self.step / reduction
        height, width = self.bare.shape
        left, top = min(int(box.left / scale), width - 1), min(int(box.top / scale), height - 1)
        window = self.colour[top : math.ceil(box.bottom / scale), left : math.ceil(box.right / scale)]
        if np.ptp(window.reshape(-1, 3), axis=0).max() <= _EVEN:
            return cv2.resize(window, (1, 1), interpolation=cv2.INTER_AREA)
        return cv2.resize(window, box.size)


def contrast(pixels: np.ndarray, tray: np.ndarray, is_light: bool) -> tuple[np.ndarray, np.ndarray]:
    """How much each pixel differs from the tray, and how much of that is a change of hue, on 0-255.

    A shadow darkens all channels alike, and a pale animal does not.
    """
    scale = np.maximum(tray, DIM if is_light else LIGHT_TRAY)
    if tray.size == 3:  # one colour throughout, which takes half the time
        red, green, blue = (
            cv2.addWeighted(plane, -gain, plane, 0, level * gain)
            if is_light
            else cv2.convertScaleAbs(plane, None, gain, -level * gain)
            for plane, level, gain in zip(
                cv2.split(pixels), tray.ravel().tolist(), 255 / scale.ravel(), strict=True
            )
        )
    else:
        change = cv2.subtract(tray, pixels) if is_light else cv2.absdiff(tray, pixels)
        red, green, blue = cv2.split(cv2.divide(change, scale, scale=255))
    most = cv2.max(cv2.max(red, green), blue)
    hue = cv2.subtract(most, cv2.min(cv2.min(red, green), blue))
    return cv2.addWeighted(most, 1, hue, 0.3, 0), hue


def spread(picture: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A picture with its unknown pixels filled in smoothly from the known ones, as float32."""
    weight = cv2.merge([known.astype(np.float32)] * 3)
    levels = [(picture * weight, weight)]
    while max(levels[-1][1].shape[:2]) > 1:
        levels.append((cv2.pyrDown(levels[-1][0]), cv2.pyrDown(levels[-1][1])))
    total, weight = levels.pop()
    estimate = total / np.maximum(weight, 1e-12)
    # The finest levels are skipped: they would follow the rim of each specimen.
    for total, weight in levels[:1:-1]:
        coarse = cv2.pyrUp(estimate, dstsize=weight.shape[1::-1])
        trust = np.minimum(2 * weight, 1)
        estimate = total * (trust / np.maximum(weight, 1e-12)) + coarse * (1 - trust)
    for _, weight in levels[1::-1]:
        estimate = cv2.pyrUp(estimate, dstsize=weight.shape[1::-1])
    return estimate


def _surfaces(thumbnail: np.ndarray, allowed: np.ndarray) -> list[np.ndarray]:
    """Masks of the large stretches of smooth colour."""
    soft = cv2.blur(cv2.medianBlur(thumbnail, 3), (3, 3))  # grit does not make a tray rough
    change = cv2.morphologyEx(soft, cv2.MORPH_GRADIENT, SQUARE)
    red, green, blue = cv2.split(cv2.divide(change, np.maximum(soft, DIM), scale=255))
    roughness = cv2.max(cv2.max(red, green), blue)
    # Cloth and paper have a grain of their own.
    limit = max(255 * _SMOOTH, 2 * np.percentile(roughness[::3, ::3], 25))
    smooth = cv2.morphologyEx(as_mask(roughness <= limit) & allowed, cv2.MORPH_OPEN, SQUARE)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(smooth, connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA]
    return [as_mask(labels == 1 + label) for label in np.flatnonzero(areas >= _LEAST_SURFACE * smooth.size)]


def _hull(mask: np.ndarray) -> np.ndarray:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.concatenate(outlines))[:, 0]


def _tray_among(surfaces: list[np.ndarray], thumbnail: np.ndarray) -> np.ndarray:
    """The surface that is large, central and has things lying on it, with any twin beside it."""
    height, width = thumbnail.shape[:2]
    central = np.outer(np.hanning(height) + 0.1, np.hanning(width) + 0.1).astype(np.float32)
    areas = [cv2.countNonZero(surface) for surface in surfaces]
    enclosed = [filled(surface) - surface for surface in surfaces]
    holding = [
        int((cv2.connectedComponentsWithStats(e)[2][1:, cv2.CC_STAT_AREA] >= 30).sum()) for e in enclosed
    ]
    merit = [
        cv2.mean(central, surface)[0] * area * (0.2 + min(held, 20)) ** 0.75
        for surface, area, held in zip(surfaces, areas, holding, strict=True)
    ]
    best = int(np.argmax(merit))
    colours = np.array([cv2.mean(thumbnail, surface)[:3] for surface in surfaces])
    tray = surfaces[best].copy()
    # A ruler or a row of specimens can cut the tray in two, and a photo can hold several dishes.
    for index, surface in enumerate(surfaces):
        alike = np.abs(colours[index] - colours[best]).max() < 0.2 * max(colours[best].max(), DIM)
        surrounds = cv2.countNonZero(enclosed[index] & surfaces[best]) > areas[best] / 2
        if alike and holding[index] and not surrounds and areas[index] > 0.1 * areas[best]:
            tray |= surface
    return tray


def find_background(photo: Photo, allowed: np.ndarray) -> Background:
    """Find the tray within `allowed`, a preview-sized mask."""
    thumbnail, step = photo.preview, photo.reduction
    while max(thumbnail.shape) > _THUMBNAIL_SIDE and min(thumbnail.shape[:2]) > 1:
        thumbnail, allowed, step = halved(thumbnail), halved(allowed), step * 2
    height, width = allowed.shape
    region = np.array([(0, 0), (width, 0), (width, height), (0, height)], dtype=float)
    if surfaces := _surfaces(thumbnail, allowed):
        bare = _tray_among(surfaces, thumbnail)
        region = _hull(cv2.dilate(bare, SQUARE)) + 0.5
        region = np.where(
            region < 1, 0, np.where(region > (width - 1, height - 1), (width + 1, height + 1), region)
        )
    else:  # so crowded or so patterned that only the commonest colour tells
        usual = np.median(thumbnail[allowed > 0] if allowed.any() else thumbnail[0], axis=0)
        distance = np.abs(thumbnail - usual).max(axis=2)
        bare = as_mask(distance <= np.percentile(distance, 40))
    inside = cv2.fillPoly(np.zeros_like(bare), [region.astype(np.int32)], (1,)) & allowed
    is_light = _is_light(thumbnail, bare, inside)
    bare = _revised(thumbnail, bare, inside, is_light)
    return Background(cv2.convertScaleAbs(spread(thumbnail, bare)), bare, region * step, step, is_light)


def border_background(photo: Photo) -> Background:
    """The background of one specimen's photo, judged from its border, which the specimen may touch."""
    thumbnail, step = photo.preview, photo.reduction
    while max(thumbnail.shape) > _THUMBNAIL_SIDE / 4 and min(thumbnail.shape[:2]) > 1:
        thumbnail, step = halved(thumbnail), step * 2
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    border = np.ones(grey.shape, bool)
    border[1:-1, 1:-1] = False
    is_light = bool(np.median(grey[border]) >= LIGHT_TRAY or grey[border].mean() >= grey.mean())
    rank = grey[border] if is_light else 255 - grey[border]
    plain = np.full_like(thumbnail, np.median(thumbnail[border][rank >= np.percentile(rank, 60)], axis=0))
    difference = contrast(thumbnail, plain, is_light)[0]
    bare = as_mask(difference <= max(_PLAIN, difference.min()))
    if bare.mean() > 0.8:  # with room around the specimen, follow uneven light
        plain = cv2.convertScaleAbs(spread(thumbnail, bare))
    width, height = photo.frame.size
    return Background(
        plain, bare, np.array([(0, 0), (width, 0), (width, height), (0, height)]), step, is_light
    )


def _revised(thumbnail: np.ndarray, bare: np.ndarray, inside: np.ndarray, is_light: bool) -> np.ndarray:
    """The bare tray, judged again against the commonest colour over a wide neighbourhood.

    That adds a shaded or gritty stretch that the smooth surface did not reach, and removes a pale
    animal that fades into the tray with no edge.
    """
    coarse, known = np.ascontiguousarray(thumbnail[::4, ::4]), bare[::4, ::4]
    difference, hue = contrast(coarse, cv2.convertScaleAbs(spread(coarse, known)), is_light)
    shaded = as_mask((difference < SHADOW) & (hue < _PLAIN)) & inside[::4, ::4]
    wide = cv2.medianBlur(cv2.convertScaleAbs(spread(coarse, known | shaded)), 15)
    wide = cv2.resize(wide, thumbnail.shape[1::-1])
    apart = as_mask(contrast(thumbnail, wide, is_light)[0] > _PLAIN)
    plain = (bare | inside) & (1 - cv2.dilate(apart, SQUARE))
    return plain if plain.any() else bare


def _is_light(thumbnail: np.ndarray, bare: np.ndarray, inside: np.ndarray) -> bool:
    """Whether specimens are darker than the tray. A white tray in a dim photo counts as light."""
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    level = cv2.mean(grey, bare)[0]
    if level >= LIGHT_TRAY:
        return True
    on_tray = grey[inside > bare]
    darker, lighter = (on_tray < level - 40).sum(), (on_tray > level + 40).sum()
    return bool(level >= DIM and darker > 10 * lighter)

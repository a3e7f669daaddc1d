"""The smooth surfaces in a thumbnail, and which of them make up the tray."""

from dataclasses import dataclass

import cv2
import numpy as np

from morpho.imaging.masks import SQUARE, as_mask, contours_of, filled
from morpho.imaging.particles import Particle, particles_in

DIM = 90  # below this sRGB level, noise and not brightness sets what counts as a difference
# Across three thumbnail pixels, bare tray changes by less than this share of its brightness.
_SMOOTH = 0.045
_LEAST_SURFACE = 0.02  # of the frame
_LEAST_THING = 30  # thumbnail pixels
# A twin of the tray may be this much darker, as in a shadow, and differ this much between channels.
_DEEPEST_SHADE = 0.45
_HUE_SHIFT = 0.16


@dataclass(frozen=True)
class Surface:
    """A stretch of smooth colour, and the things that it encloses."""

    mask: np.ndarray
    area: int
    colour: np.ndarray
    things: list[Particle]

    def surrounds(self, other: "Surface") -> bool:
        return cv2.countNonZero(filled(self.mask) & other.mask) > other.area / 2

    def resembles(self, other: "Surface") -> bool:
        ratios = np.maximum(self.colour, DIM / 2) / np.maximum(other.colour, DIM / 2)
        return bool(
            _DEEPEST_SHADE < ratios.mean() < 1 / _DEEPEST_SHADE and np.ptp(ratios) < _HUE_SHIFT * ratios.max()
        )


def find_surfaces(thumbnail: np.ndarray, allowed: np.ndarray) -> list[Surface]:
    """The large smooth surfaces, the likeliest tray first: it is large, central and bears things."""
    soft = cv2.blur(cv2.medianBlur(thumbnail, 3), (3, 3))  # grit does not make a tray rough
    change = cv2.morphologyEx(soft, cv2.MORPH_GRADIENT, SQUARE)
    red, green, blue = cv2.split(cv2.divide(change, np.maximum(soft, DIM), scale=255))
    roughness = cv2.max(cv2.max(red, green), blue)
    # Cloth and paper have a grain of their own.
    limit = max(255 * _SMOOTH, 2 * np.percentile(roughness[::3, ::3], 25))
    smooth = cv2.morphologyEx(as_mask(roughness <= limit) & allowed, cv2.MORPH_OPEN, SQUARE)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(smooth, connectivity=4)
    surfaces = []
    for label, area in enumerate(stats[:, cv2.CC_STAT_AREA].tolist()):
        if label and area >= _LEAST_SURFACE * smooth.size:
            mask = as_mask(labels == label)
            things = particles_in(filled(mask) - mask, fill_holes=True, least_area=_LEAST_THING)
            surfaces.append(Surface(mask, area, np.array(cv2.mean(thumbnail, mask)[:3]), things))
    central = np.outer(*(np.hanning(side) + 0.1 for side in allowed.shape)).astype(np.float32)
    return sorted(
        surfaces,
        key=lambda s: -cv2.mean(central, s.mask)[0] * s.area * (0.2 + min(len(s.things), 20)) ** 0.75,
    )


def is_tray(surface: Surface, best: Surface) -> bool:
    """A ruler, a row of specimens or a shadow can cut a tray in two, and a photo can hold several dishes."""
    return surface is best or (
        bool(surface.things)
        and surface.area > 0.1 * best.area
        and surface.resembles(best)
        and not surface.surrounds(best)
    )


def hull_of(mask: np.ndarray) -> np.ndarray:
    """The convex hull of everything in a mask."""
    return cv2.convexHull(np.concatenate(contours_of(mask)))[:, 0]


def frames_one_specimen(surface: Surface) -> bool:
    """Whether a surface is a tray around a specimen, and not the smooth back of one that fills the photo."""
    mask, hull = surface.mask, hull_of(surface.mask)
    if not any(thing.area > 0.001 * mask.size for thing in surface.things):
        return False
    area = cv2.contourArea(hull)
    if np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 0.3:
        return area > 0.6 * mask.size
    is_dish = area > 0.9 * np.pi * cv2.minEnclosingCircle(hull)[1] ** 2
    is_tile = area > 0.95 * np.prod(cv2.minAreaRect(hull)[1])
    return bool(area > 0.1 * mask.size and surface.colour.mean() > DIM and (is_dish or is_tile))

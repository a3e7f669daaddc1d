"""Telling specimens from what else lies on a tray. Each rejected object keeps its reason."""

import cv2
import numpy as np

from morpho.imaging.appearance import Appearance
from morpho.imaging.lettering import lettered_areas
from morpho.imaging.masks import filled
from morpho.imaging.particles import Particle

SHORTEST = 6  # pixels; nothing shorter has a shape
# Sizes as shares of the photo's longer side.
_SPECK = 0.002
_GRIT = 0.008
_CRUMB = 0.016
_TALLEST_LETTER = 0.12
_THICKEST_FIBRE = 0.003
_FURNITURE = 0.25
_NEVER_DUST_MM = 2.0


def share_on_border(particle: Particle, inside: np.ndarray, reduction: int) -> float:
    """The share of a particle's outline that lies off `inside`, a mask `reduction` times smaller."""
    start = particle.outline
    end = np.roll(start, -1, axis=0)
    x, y = np.minimum((start + end) // (2 * reduction), np.subtract(inside.shape[::-1], 1)).T
    return float(np.average(inside[y, x] == 0, weights=np.abs(end - start).sum(axis=1)))


def _is_rectangle(particle: Particle) -> bool:
    """Whether it has straight sides and sharp corners, as no animal has."""
    rectangle = cv2.minAreaRect(particle.hull)
    width, height = sorted(rectangle[1])
    if width < 14 or cv2.contourArea(particle.hull) < 0.88 * width * height:
        return False
    blunt = sorted(
        -cv2.pointPolygonTest(particle.hull, corner, True) for corner in cv2.boxPoints(rectangle).tolist()
    )
    return blunt[2] < 0.1 * width and cv2.countNonZero(filled(particle.mask)) > 0.72 * width * height


def _has_straight_side(particle: Particle) -> bool:
    corners = cv2.approxPolyDP(particle.outline, 2 + 0.003 * particle.length, True)[:, 0]
    return bool(np.hypot(*(corners - np.roll(corners, 1, axis=0)).T).max() > 0.7 * particle.length)


def _reason(seen: Appearance, side: int, border: float) -> str | None:
    particle = seen.particle
    is_long = particle.length > _FURNITURE * side
    if border > 0.33 or (border > 0.15 and seen.slenderness > 6):
        return "rim"
    if is_long and seen.slenderness > 30 and (seen.is_stroke or seen.solidity < 0.12):
        return "rim"
    if _is_rectangle(particle) or (is_long and _has_straight_side(particle)):
        width, height = sorted(cv2.minAreaRect(particle.hull)[1])
        return "ruler" if height > 4 * width else "card"
    if particle.contrast < 75 and not seen.is_brown:
        if seen.edge_width > max(0.25 * seen.thickness, 4) or particle.contrast < 35:
            return "shadow"
    return None


def _dust(objects: list[Appearance], side: int, px_per_mm: float | None) -> list[Appearance]:
    """The objects that are specks beside the specimens.

    Grit gets commoner the smaller it is. Small animals instead cluster around a size of their own,
    and are kept even beside much larger ones.
    """
    areas = np.array([seen.particle.area for seen in objects])
    lengths = np.array([seen.particle.length for seen in objects])
    large = lengths >= _CRUMB * side
    by_size = np.sort(areas)
    typical = (
        np.median(areas[large])
        if large.sum() >= 3
        else by_size[np.searchsorted(by_size.cumsum(), areas.sum() / 2)]
    )
    small = ((lengths < _GRIT * side) & (areas < typical / 5)) | (~large & (areas < typical / 14))
    small |= (lengths < 2 * _CRUMB * side) & (areas < typical / 60)
    if small.sum() >= 8:
        low, middle, high = np.percentile(lengths[small], (20, 50, 80))
        if low >= 1.5 * SHORTEST and high < 1.8 * low:
            small &= lengths < middle / 2
    elif not large.any():
        small |= lengths < _SPECK * side
    if px_per_mm:
        small &= lengths < _NEVER_DUST_MM * px_per_mm
    return [seen for seen, is_dust in zip(objects, small, strict=True) if is_dust]


def _standing(objects: list[Appearance]) -> list[Appearance]:
    return [seen for seen in objects if not seen.particle.rejected]


def reject_things(objects: list[Appearance], side: int, borders: list[float]) -> None:
    """Mark rims, cards, rulers, labels and shadows. `borders` holds each `share_on_border`."""
    for seen, border in zip(objects, borders, strict=True):
        seen.particle.rejected = _reason(seen, side, border)
    areas = lettered_areas(_standing(objects), _TALLEST_LETTER * side)
    for seen in objects:
        if seen.particle.rejected in ("card", "ruler"):
            areas.append((seen.particle.rejected, seen.particle.hull, np.inf))
    for reason, corners, height in areas:
        for seen in _standing(objects):
            inside = cv2.pointPolygonTest(corners, seen.particle.centre.tolist(), False) >= 0
            if inside and not seen.is_brown and seen.thickness < 0.6 * height:
                seen.particle.rejected = reason
    for seen in _standing(objects):
        if (
            seen.particle.area < _THICKEST_FIBRE * side * seen.particle.length * 2
            and seen.slenderness > 10
            and seen.is_stroke
            and seen.thickness < _THICKEST_FIBRE * side
        ):
            seen.particle.rejected = "fibre"


def reject_small(
    objects: list[Appearance], side: int, px_per_mm: float | None, min_length: float | None
) -> None:
    """Mark what is under `min_length` pixels long or, without that, what looks like dust."""
    for seen in _standing(objects):
        if min_length is None and max(seen.particle.box.size) < SHORTEST:
            seen.particle.rejected = "dust"
        elif min_length is not None and seen.particle.length < min_length:
            seen.particle.rejected = "too short"
    if min_length is None and (standing := _standing(objects)):
        for seen in _dust(standing, side, px_per_mm):
            seen.particle.rejected = "dust"

"""Telling dust, grit and broken-off bits from small animals, by the other sizes on the tray."""

import numpy as np

from morpho.imaging.appearance import Appearance, standing
from morpho.imaging.neighbours import boxes_near, boxes_of
from morpho.imaging.particles import gap_between
from morpho.imaging.split import WING_CONTRAST

SHORTEST = 6  # pixels; nothing shorter has a shape
NEVER_DUST_MM = 1.5
_SHORTEST_ANIMAL = 11  # pixels, beside larger ones
# Lengths as shares of the photo's longer side.
_SPECK = 0.002
_GRIT = 0.008
_CRUMB = 0.016
_SIZE_STEP = 1.5  # between the areas of two animals of one series
_FEWEST_OF_A_KIND = 8
_GRITTY = 3  # specks for each larger object


def _small(areas: np.ndarray, lengths: np.ndarray, side: int) -> np.ndarray:
    """Which are small both in the photo and beside a typical specimen."""
    large, by_size = lengths >= _CRUMB * side, np.sort(areas)
    # With few large objects, take the size above which half of all the covered area lies.
    typical = (
        np.median(areas[large])
        if large.sum() >= 3
        else by_size[np.searchsorted(by_size.cumsum(), areas.sum() / 2)]
    )
    return (
        ((lengths < _GRIT * side) & (areas < typical / 5))
        | (~large & (areas < typical / 14))
        | ((lengths < 2 * _CRUMB * side) & (areas < typical / 60))
        | ((lengths < min(_SPECK * side, 2 * SHORTEST)) & (areas < max(typical / 4, SHORTEST**2)))
    )


def _reject_fragments(objects: list[Appearance], small: np.ndarray) -> None:
    """Mark the small objects that lie among an animal's legs."""
    specks = [seen.particle for seen, is_small in zip(objects, small, strict=True) if is_small]
    boxes = boxes_of(specks)
    for host in (seen.particle for seen, is_small in zip(objects, small, strict=True) if not is_small):
        reach = 0.3 * np.sqrt(host.area)
        for speck in (specks[index] for index in boxes_near(boxes, host, reach)):
            is_slight = speck.area < 0.02 * host.area or speck.contrast < WING_CONTRAST * host.contrast
            # One that is large enough to show a body must all but touch.
            has_body = speck.length > 5 * SHORTEST and speck.area > 0.15 * speck.length**2
            if is_slight and gap_between(host, speck)[0] < (0.3 * speck.length if has_body else reach):
                speck.rejected = "fragment"


def _small_animals(specks: list[Appearance], larger: np.ndarray, side: int) -> list[Appearance]:
    """The specks that are animals after all.

    Grit gets commoner the smaller it is, and leaves a gap in size below the specimens. Animals
    cluster around a size of their own, or are brown or leggy and continue the series of the larger ones.
    """
    lengths = np.array([seen.particle.length for seen in specks])
    if len(specks) >= _FEWEST_OF_A_KIND:
        low, middle, high = np.percentile(lengths, (20, 50, 80))
        if low >= _SHORTEST_ANIMAL and high < 1.6 * low:
            return [seen for seen in specks if seen.particle.length >= middle / 2]
    if len(specks) >= _GRITTY * len(larger):
        return []
    series, smallest_area = [], larger.min()
    for seen in sorted(specks, key=lambda seen: -seen.particle.area):
        if seen.particle.area * _SIZE_STEP < smallest_area:
            break
        if seen.particle.length >= max(_SHORTEST_ANIMAL, _SPECK * side) and (
            seen.is_brown or seen.particle.solidity < 0.8
        ):
            series.append(seen)
            smallest_area = min(smallest_area, seen.particle.area)
    return series


def reject_small(
    objects: list[Appearance], side: int, px_per_mm: float | None, min_length: float | None
) -> None:
    """Mark what is under `min_length` pixels long or, without that, what looks like dust."""
    shapeless = sum(max(seen.particle.box.size) < SHORTEST for seen in objects)
    for particle in (seen.particle for seen in standing(objects)):
        if min_length is None and max(particle.box.size) < SHORTEST:
            particle.rejected = "dust"
        elif min_length is not None and particle.length < min_length:
            particle.rejected = "too short"
    if min_length is not None or not (objects := standing(objects)):
        return
    areas, lengths = np.array([(seen.particle.area, seen.particle.length) for seen in objects]).T
    small = _small(areas, lengths, side)
    _reject_fragments(objects, small)
    if px_per_mm:
        small &= lengths < NEVER_DUST_MM * px_per_mm
    specks = standing([seen for seen, is_small in zip(objects, small, strict=True) if is_small])
    # Where specks too small to have a shape outnumber them, they are the coarse end of the same grit.
    is_gritty = shapeless > 2 * len(specks) + _FEWEST_OF_A_KIND
    animals = set() if is_gritty else {seen.particle for seen in _small_animals(specks, areas[~small], side)}
    for seen in specks:
        if seen.particle not in animals:
            seen.particle.rejected = "dust"

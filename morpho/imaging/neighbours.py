"""Which particles lie close together, and rejoining the pieces of one animal."""

import numpy as np

from morpho.imaging.particles import Particle, gap_between, joined
from morpho.imaging.split import LEAST_AREA, WING_CONTRAST, best_division

_LEAST_HOST = 100  # pixels of area that an animal needs to have pieces
_LIMB_SHARE = 0.12  # of an animal's area; a smaller piece is at most a limb
# Gaps as shares of the square root of the larger piece's area.
_LIMB_GAP = 0.05
_JOINT_GAP = 0.1
_SURELY_ONE = 0.1


def boxes_of(particles: list[Particle]) -> np.ndarray:
    """Their boxes as four rows: left, top, right, bottom."""
    return np.array([particle.box for particle in particles]).reshape(-1, 4).T.copy()


def boxes_near(boxes: np.ndarray, particle: Particle, gap: float) -> list[int]:
    """Which of the boxes come within `gap` of the particle's."""
    left, top, right, bottom = particle.box
    near = (
        (boxes[0] <= right + gap)
        & (boxes[2] >= left - gap)
        & (boxes[1] <= bottom + gap)
        & (boxes[3] >= top - gap)
    )
    return np.flatnonzero(near).tolist()


def rejoined(particles: list[Particle]) -> list[Particle]:
    """Put back the limbs and body halves that a pale joint has parted from an animal."""
    pieces = sorted(particles, key=lambda particle: -particle.area)
    boxes, taken, wholes = boxes_of(pieces), set(), []
    for index, whole in enumerate(pieces):
        if index in taken:
            continue
        size, growing = np.sqrt(whole.area), whole.area >= _LEAST_HOST
        refused: set[int] = set()
        while growing:
            growing = False
            for other in boxes_near(boxes, whole, _JOINT_GAP * size):
                piece = pieces[other]
                if other <= index or other in taken or other in refused:
                    continue
                is_limb = piece.area < _LIMB_SHARE * whole.area
                if gap_between(whole, piece)[0] > (2 + _LIMB_GAP * size if is_limb else _JOINT_GAP * size):
                    continue
                both = joined(whole, piece)
                is_wing = piece.area < whole.area / 2 and piece.contrast < WING_CONTRAST * whole.contrast
                is_speck = piece.area < 0.02 * whole.area
                # Two small objects have no shape to judge, and stay apart unless one is a limb.
                if (
                    is_wing
                    or is_speck
                    or ((is_limb or both.area >= 2 * LEAST_AREA) and best_division(both)[0] < _SURELY_ONE)
                ):
                    whole, growing = both, True
                    taken.add(other)
                else:
                    refused.add(other)
        wholes.append(whole)
    return wholes

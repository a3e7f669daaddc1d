"""Jointed legs, antennae and jaws, as chains of segments.

Points are (x, y) in body lengths: x runs right from the midline, y from the front of the head (0) to
the tail (1). Headings are in degrees from straight ahead, outwards.
"""

from dataclasses import dataclass

import numpy as np

from morpho.showcase.species import Form


@dataclass(frozen=True)
class Segment:
    """A stick that swells from one half-width, through a second, to a third."""

    start: np.ndarray
    end: np.ndarray
    radii: tuple[float, float, float]


# Per pair of legs: the hip, the size, and the headings of femur, tibia and foot.
_LEGS = (
    ((0.045, 0.30), 0.70, (68, 8, 38)),
    ((0.05, 0.44), 0.85, (88, 148, 122)),
    ((0.055, 0.56), 1.10, (122, 166, 146)),
)
_POSE_SPREAD = 12
_FOOT_JOINTS = 5
_ANTENNA_JOINTS = 11


def _chain(
    start: tuple[float, float], side: int, steps: list[tuple[float, float, tuple[float, float, float]]]
) -> list[Segment]:
    segments, point = [], np.array([side * start[0], start[1]])
    for length, heading, radii in steps:
        turn = np.radians(heading)
        end = point + length * np.array([side * np.sin(turn), -np.cos(turn)])
        segments.append(Segment(point, end, radii))
        point = end
    return segments


def pose_legs(form: Form, rng: np.random.Generator) -> list[Segment]:
    """Six legs, each lying its own way."""
    segments = []
    for side in (-1, 1):
        for hip, size, headings in _LEGS:
            femur, tibia, foot = rng.normal(headings, _POSE_SPREAD)
            length, curl = size * form.leg_length, rng.normal(0, 6)
            steps = [
                (0.42 * length, femur, (0.018, 0.027, 0.014)),
                (0.32 * length, tibia, (0.009, 0.011, 0.015)),
            ]
            steps += [
                (0.28 * length / _FOOT_JOINTS, foot + curl * joint, (0.007, 0.008, 0.011 - 0.001 * joint))
                for joint in range(_FOOT_JOINTS)
            ]
            segments += _chain(hip, side, steps)
    return segments


def pose_feelers(form: Form, rng: np.random.Generator) -> list[Segment]:
    """Two beaded antennae and the jaws."""
    segments = []
    for side in (-1, 1):
        heading, curl = rng.normal(28, 12), rng.normal(4.5, 2.5)
        bead = 0.62 * form.leg_length / _ANTENNA_JOINTS
        steps = [
            (bead, heading + curl * joint, (0.0065, 0.008, 0.009) if joint else (0.009, 0.012, 0.01))
            for joint in range(_ANTENNA_JOINTS)
        ]
        segments += _chain((0.28 * form.head_width, 0.045), side, steps)
        jaw = [(0.04, 2.0, (0.017, 0.015, 0.011)), (0.03, -48.0, (0.011, 0.008, 0.003))]
        segments += _chain((0.17 * form.head_width, 0.035), side, jaw)
    return segments

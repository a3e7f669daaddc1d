"""Legs, antennae and other thin parts, relative to the body's size."""

import cv2
import numpy as np

from morpho.descriptors.pose import Pose
from morpho.imaging.masks import as_mask, contours_of, distance_to
from morpho.tables.schema import RINGS

_RING_STEP = 0.13  # of the square root of the body's area
_SPECK = 6  # pixels


def _pieces(mask: np.ndarray) -> int:
    return sum(len(outline) >= _SPECK for outline in contours_of(mask))


def limb_descriptors(pose: Pose) -> dict[str, float]:
    """Lengths are in units of the square root of the body's area."""
    size, whole = np.sqrt(cv2.countNonZero(pose.body)), cv2.countNonZero(pose.whole)
    away = distance_to(pose.body)
    limbs = pose.whole & as_mask(away > 1.5)
    area, length = cv2.countNonZero(limbs), sum(map(len, contours_of(limbs))) / 2
    return {
        "limb_share": area / whole,
        "limb_count": _pieces(pose.whole & as_mask(away > _RING_STEP * size / 2)),
        "limb_reach": cv2.minMaxLoc(away, pose.whole)[1] / size,
        "limb_length": length / size,
        "limb_thickness": area / max(length, 1) / size,
        "limb_loops": max(cv2.connectedComponents(1 - pose.whole, connectivity=4)[0] - 2, 0),
        **{
            f"limb_crossings_{ring}": _pieces(limbs & as_mask(np.abs(away - ring * _RING_STEP * size) < 2))
            for ring in RINGS
        },
    }

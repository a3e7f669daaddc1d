"""Freeing specimens from the lines that they lie on: graph paper, a pen stroke, a thin rim."""

import cv2
import numpy as np

from morpho.imaging.masks import SQUARE, opened
from morpho.imaging.particles import Particle, particles_in

_BODY = 2.5  # times as thick as a line


def bodies_on(lines: Particle) -> list[Particle]:
    """The parts of a rejected object that are much thicker than most of it, flagged `on_line`.

    Legs no thicker than the lines are lost with them.
    """
    depth = lines.depth()
    radius = float(np.median(depth[(depth >= cv2.dilate(depth, SQUARE)) & (depth > 0)])) + 0.5
    if depth.max() <= _BODY * radius:
        return []
    bodies = []
    # Where two lines cross, they are half as thick again.
    for part in particles_in(opened(depth, 1.6 * radius)):
        if cv2.minMaxLoc(depth[part.box.slices], part.mask)[1] > _BODY * radius:
            bodies.append(
                Particle(part.box.moved(*lines.box[:2]), part.mask, {"on_line"}, contrast=lines.contrast)
            )
    return bodies

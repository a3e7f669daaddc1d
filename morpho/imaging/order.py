"""Numbering specimens as a page is read."""

import numpy as np

from morpho.imaging.particles import Particle


def reading_order(particles: list[Particle]) -> list[Particle]:
    """Row by row from the top, and from the left within a row.

    A row ends where the centres leave a gap of half a specimen, so it may slope or waver. Scattered
    specimens leave no such gaps, and are cut into bands instead.
    """
    if not particles:
        return []
    height = float(np.median([particle.box.size[1] for particle in particles]))
    rows, pending = [], [sorted(particles, key=lambda particle: particle.centre[1])]
    while pending:
        row = pending.pop()
        y = np.array([particle.centre[1] for particle in row])
        gaps = np.diff(y)
        if len(row) == 1 or (gaps.max() < 0.6 * height and y[-1] - y[0] < 1.5 * height):
            rows.append(sorted(row, key=lambda particle: particle.centre[0]))
        else:
            cut = 1 + int(gaps.argmax())
            pending += [row[cut:], row[:cut]]
    return [particle for row in rows for particle in row]

"""Size and shape, exactly as ImageJ 1.53's Analyze Particles defines them."""

import math

import numpy as np

from morpho.imaging.masks import cycled
from morpho.imaging.particles import Particle


def perimeter(outline: np.ndarray) -> float:
    """The length of a traced outline, shape (m, 2), less 2 - sqrt(2) for each corner cut.

    Along a staircase of sides one pixel long, only every other corner is cut.
    """
    sides = np.abs(outline - cycled(outline, -1)) @ (1, 1)
    index = np.arange(len(sides))
    since_long_side = index - np.maximum.accumulate(np.where(sides > 1, index, 0))
    return float(sides.sum() - np.count_nonzero(since_long_side % 2 == 0) * (2 - math.sqrt(2)))


def ellipse(moments: dict[str, float]) -> tuple[float, float, float]:
    """Major axis, minor axis and angle of the ellipse with the pixels' area and second moments.

    The angle is in degrees, anticlockwise on screen from the x axis.
    """
    # In whole numbers, so that a symmetric shape gives an exact zero.
    n, x, y, xx, yy, xy = (round(moments[key]) for key in ("m00", "m10", "m01", "m20", "m02", "m11"))
    a, b, c = (n * xx - x * x) / n**2 + 1 / 12, (n * yy - y * y) / n**2 + 1 / 12, (x * y - n * xy) / n**2
    larger = (a + b) / 2 + math.hypot((a - b) / 2, c)
    ratio = larger / math.sqrt(a * b - c * c)
    angle = math.degrees(math.atan2(2 * c, a - b) / 2) % 180
    return math.sqrt(4 * n * ratio / math.pi), math.sqrt(4 * n / (math.pi * ratio)), angle


def calipers(hull: np.ndarray) -> tuple[float, float, float]:
    """Greatest diameter, its angle, and least width of a hull listed anticlockwise on screen."""
    # ImageJ breaks ties by the order of the vertices, from the topmost.
    x, y = cycled(hull, np.lexsort(hull.T)[0]).astype(np.int64).T
    dx, dy = x - x[:, None], y - y[:, None]
    i, j = divmod(int((dx * dx + dy * dy).argmax()), len(x))
    angle = math.degrees(math.atan2(-dy[i, j], dx[i, j])) % 180
    edge_x, edge_y = cycled(x, 1) - x, cycled(y, 1) - y
    widths = np.abs(edge_x[:, None] * dy - edge_y[:, None] * dx).max(axis=1) / np.hypot(edge_x, edge_y)
    return math.hypot(dx[i, j], dy[i, j]), angle, float(widths.min())


def shape_descriptors(particle: Particle) -> dict[str, float]:
    """The paper's ten descriptors of shape, with the ellipse's axes and the two angles."""
    around = perimeter(particle.outline)
    major, minor, angle = ellipse(particle.moments)
    feret, feret_angle, min_feret = calipers(particle.hull)
    return {
        "area": particle.area,
        "perimeter": around,
        "width": particle.box.size[0],
        "height": particle.box.size[1],
        "feret": feret,
        "min_feret": min_feret,
        "circularity": min(1.0, 4 * math.pi * particle.area / around**2),
        "aspect_ratio": major / minor,
        "roundness": minor / major,
        "solidity": particle.solidity,
        "major": major,
        "minor": minor,
        "angle": angle,
        "feret_angle": feret_angle,
    }

"""The thick parts of an object, and the evidence on each way of dividing them between animals."""

import math
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from morpho.imaging.masks import SQUARE, as_mask, depth_in, distance_to, opened, widened, working_copy
from morpho.imaging.particles import Particle

_WORKING_AREA = 2500  # pixels
_LEVELS = np.geomspace(0.92, 0.14, 12)  # of the greatest depth
_THINNEST = 0.2  # of the greatest depth; thinner parts are legs
_PROMINENCE = 1.1
_MOST_LOBES = 16
_OVAL = 0.94  # the share of its ellipse that it fills
_STOUT = 3.5  # length over width, plus the inverse
_POWERS = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3)]


@dataclass(frozen=True)
class Lobes:
    """An object's lobes on a small working copy.

    bodies: label image, 1 to k on each lobe without its thin parts.
    cells: label image that shares the whole object among the lobes.
    to_copy: the 2x3 map from the object's pixels to the copy's.
    """

    bodies: np.ndarray
    cells: np.ndarray
    depth: np.ndarray
    peaks: np.ndarray
    to_copy: np.ndarray


def _cores(depth: np.ndarray) -> list[tuple[np.ndarray, float, float]]:
    """Each summit of the depth map: its mask just before it meets another, that level, and its height."""
    top = float(depth.max())
    y, x = np.nonzero((depth >= cv2.dilate(depth, SQUARE)) & (depth >= max(_THINNEST * top, 1.5)))
    order = np.argsort(-depth[y, x], kind="stable")
    y, x = y[order], x[order]
    heights = depth[y, x].tolist()
    summits: dict[int, tuple[np.ndarray, float]] = {}
    met: set[int] = set()
    for level in _LEVELS * top:
        labels = cv2.connectedComponents(as_mask(depth > level), ltype=cv2.CV_16U)[1]
        islands: dict[int, list[int]] = {}
        for point, island in enumerate(labels[y, x].tolist()):
            if island and (island not in islands or point in summits):
                islands.setdefault(island, []).append(point)
        for highest, *others in islands.values():
            for point in others:
                if point not in met and heights[point] < _PROMINENCE * level + 0.5:
                    del summits[point]
                else:
                    met |= {point, highest}
            if highest not in met:
                summits[highest] = labels, level
    return [
        (as_mask(labels == labels[y[point], x[point]]), level, heights[point])
        for point, (labels, level) in sorted(summits.items())[:_MOST_LOBES]
    ]


def _is_plain_oval(depth: np.ndarray) -> bool:
    """Whether all but its thinnest parts fill their ellipse, as two animals do not. Most specimens do."""
    m = cv2.moments(opened(depth, _THINNEST * float(depth.max())))
    spread = math.sqrt(max(m["mu20"] * m["mu02"] - m["mu11"] ** 2, 0))
    return m["m00"] ** 2 > _OVAL * 4 * math.pi * spread and m["mu20"] + m["mu02"] < _STOUT * spread


def find_lobes(particle: Particle) -> Lobes | None:
    """The lobes of a particle, or None where it has only one."""
    mask, to_copy = working_copy(particle.mask, min(np.sqrt(_WORKING_AREA / particle.area), 2), margin=2)
    depth = depth_in(mask)
    if _is_plain_oval(depth) or len(cores := _cores(depth)) < 2:
        return None
    nearest = np.argmin([distance_to(core) - level for core, level, _ in cores], axis=0)
    cells = (nearest + 1).astype(np.uint8) * mask
    bodies = np.zeros_like(cells)
    for label, (_, _, peak) in enumerate(cores, 1):
        cell = cells == label
        bodies += label * (widened(as_mask(cell & (depth > peak / 2)), peak / 2 + 0.5) & as_mask(cell))
    if not np.bincount(bodies.ravel(), minlength=len(cores) + 1).all():
        return None
    return Lobes(bodies, cells, depth, np.array([peak for _, _, peak in cores]), to_copy)


def _contacts(lobes: Lobes) -> tuple[np.ndarray, np.ndarray]:
    """For each two lobes, the greatest depth along their common border, and its length."""
    size = len(lobes.peaks) + 1
    necks, lengths = np.zeros((size, size)), np.zeros((size, size))
    for cells, depth in ((lobes.cells, lobes.depth), (lobes.cells.T, lobes.depth.T)):
        border = cells[1:] != cells[:-1]
        pairs = cells[1:][border], cells[:-1][border]
        np.maximum.at(necks, pairs, depth[1:][border])
        np.add.at(lengths, pairs, 1)
    return np.maximum(necks, necks.T)[1:, 1:], (lengths + lengths.T)[1:, 1:]


def _divisions(touching: np.ndarray) -> np.ndarray:
    """Each way to set apart a few lobes that hang together, as boolean rows."""
    count = len(touching)
    neighbours = [set(np.flatnonzero(row).tolist()) for row in touching]
    groups = {frozenset([lobe]) for lobe in range(count)}
    groups |= {frozenset(pair) for pair in combinations(range(count), 2) if count <= 4}
    for _ in range(4 if count <= 10 else 3):
        groups |= {group | {other} for group in groups for lobe in group for other in neighbours[lobe]}
    rows = {
        tuple((lobe in group) != (0 in group) for lobe in range(count))
        for group in groups
        if len(group) < count
    }
    return np.array(sorted(rows))


class _Shapes:
    """The size, pose and lopsidedness of several shapes, from their moments up to the third order."""

    def __init__(self, moments: np.ndarray) -> None:
        self.area = moments[:, 0]
        x, y, xx, xy, yy, xxx, xxy, xyy, yyy = moments[:, 1:].T / self.area
        # With z = x + iy, turning a shape multiplies each moment by a power of one number.
        self.centre = c = x + 1j * y
        zz, zz_bar = xx - yy + 2j * xy, xx + yy
        stretch, spread = zz - c * c, zz_bar - abs(c) ** 2 + 1 / 6
        self.axis = np.exp(0.5j * np.angle(stretch))
        self.major, self.minor = np.sqrt((spread + abs(stretch)) / 2), np.sqrt((spread - abs(stretch)) / 2)
        third = (xxx - 3 * xyy + 1j * (3 * xxy - yyy) - 3 * c * zz + 2 * c**3) / self.axis**3
        mixed = (
            xxx + xyy + 1j * (xxy + yyy) - 2 * c * zz_bar - c.conj() * zz + 2 * c * abs(c) ** 2
        ) / self.axis
        self.taper = (mixed - third).real / (4 * self.major * self.minor**2)
        self.features = [
            np.log(self.major / self.minor),
            self.area / (4 * np.pi * self.major * self.minor),
            abs((mixed + third).imag) / (4 * self.major**2 * self.minor),
            abs((3 * mixed - third).imag) / (4 * self.minor**3),
            abs(self.taper),
        ]


def _symmetry(lobes: Lobes, sides: np.ndarray, shapes: _Shapes) -> np.ndarray:
    """For each side, the share of it that its own mirror image covers, about its long axis."""
    y, x = np.nonzero(lobes.bodies[::2, ::2])
    members = np.column_stack([np.zeros(len(sides), bool), sides])
    own = members[:, lobes.bodies[2 * y, 2 * x]]
    centre, axis = shapes.centre[:, None], shapes.axis[:, None]
    mirrored = centre + axis * axis * (2 * (x + 1j * y) - centre).conj() + (0.5 + 0.5j)
    height, width = lobes.bodies.shape
    landed = lobes.bodies[
        mirrored.imag.astype(int).clip(0, height - 1), mirrored.real.astype(int).clip(0, width - 1)
    ]
    return (np.take_along_axis(members, landed, 1) & own).sum(axis=1) / np.maximum(own.sum(axis=1), 1)


def evidence(lobes: Lobes) -> tuple[np.ndarray, np.ndarray]:
    """The ways to divide the lobes in two, and a row of scale-free features for each.

    A way is a boolean row that marks the lobes of its smaller side.
    """
    count = len(lobes.peaks)
    raw = [cv2.moments(as_mask(lobes.bodies == label)) for label in range(1, count + 1)]
    moments = np.array([[lobe[f"m{i}{j}"] for i, j in _POWERS] for lobe in raw])
    necks, lengths = _contacts(lobes)
    small = _divisions(lengths > 0)
    small ^= (small @ moments[:, 0] > moments[:, 0].sum() / 2)[:, None]
    ways = len(small)
    sides = np.concatenate([small, ~small, np.ones_like(small)])
    shapes = _Shapes(sides @ moments)
    peak = (sides * lobes.peaks).max(axis=1)
    whole_areas = np.bincount(lobes.cells.ravel(), minlength=count + 1)[1:]
    each = [
        *shapes.features,
        np.log(1.02 - _symmetry(lobes, sides, shapes)),
        np.log(sides @ lobes.peaks / sides.sum(axis=1) / peak),
        np.log(shapes.area / peak**2),
        np.log(sides @ whole_areas / shapes.area),
        np.log(sides.sum(axis=1)),
    ]

    across = small[:, :, None] & ~small[:, None, :]
    neck, contact = (across * necks).max(axis=(1, 2)), (across * lengths).sum(axis=(1, 2))
    a, b = slice(0, ways), slice(ways, 2 * ways)
    apart = shapes.centre[b] - shapes.centre[a] + 1e-9
    # The narrowest contact that stays inside one side: a cut should not leave a weaker link behind.
    strongest = (necks * (small[:, :, None] == small[:, None, :])).max(axis=2) / lobes.peaks
    features = [
        *np.reshape(each, (-1, ways)),
        np.log(shapes.area[a] / shapes.area[b]),
        np.log(peak[a] / peak[b]),
        np.log(peak[b]),
        np.log1p(contact / peak[a]),
        abs((shapes.axis[a] / shapes.axis[b]).real),
        abs(apart) / (shapes.major[a] + shapes.major[b]),
    ]
    for side, marks, toward in ((a, small, apart), (b, ~small, -apart)):
        seen = toward / shapes.axis[side]
        features += [
            neck / peak[side],
            abs(seen.real / abs(seen)),
            np.log1p(abs(seen.imag) / shapes.minor[side]),
            np.log1p(abs(seen.real) / shapes.major[side]),
            shapes.taper[side] * seen.real / abs(seen),
            np.where(marks & (marks.sum(axis=1) > 1)[:, None], strongest, 1).min(axis=1),
        ]
    return small, np.column_stack(features)

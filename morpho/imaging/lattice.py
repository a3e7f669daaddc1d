"""Fitting a regular grid to squares, of which some are missing and others are clutter."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

FEWEST_SQUARES = 9
_OFF_GRID = 0.15  # pitches
_REACH = 7  # cells from the square that a grid starts at
_MOST_STARTS = 40
_MOST_SQUARES = 2000


@dataclass(frozen=True)
class Lattice:
    """A perspective map from cells (column, row) to pixels, and the cells in which a square was seen."""

    to_pixels: np.ndarray
    cells: np.ndarray


def project(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points of shape (..., 2) through a 3x3 perspective map."""
    points = np.asarray(points, dtype=float)
    return cv2.perspectiveTransform(points.reshape(-1, 1, 2), transform).reshape(points.shape)


def fitted_map(cells: np.ndarray, pixels: np.ndarray, perspective: bool = True) -> np.ndarray | None:
    """The least-squares map from cells to pixels, or None where the cells lie along a line."""
    design = np.column_stack([cells, np.ones(len(cells))])
    if len(cells) < 3 or np.linalg.matrix_rank(design) < 3:
        return None
    found = cv2.findHomography(cells, pixels)[0] if perspective else None
    if found is None:
        found = np.vstack([np.linalg.lstsq(design, pixels)[0].T, (0, 0, 1)])
    return found if abs(np.linalg.det(found)) > 1e-6 else None


def _steps(squares: np.ndarray, start: np.ndarray) -> np.ndarray | None:
    """The steps from one square to two neighbours of its size that lie at a right angle, as columns."""
    offsets = squares[:, :2] - start[:2]
    distance = np.hypot(*offsets.T)
    near = np.flatnonzero((distance > 0.9 * start[2]) & (distance < 2.2 * start[2]))
    for first in near[np.argsort(distance[near])][:2]:
        cosine = offsets[near] @ offsets[first] / (distance[near] * distance[first])
        across = near[(np.abs(cosine) < 0.25) & (np.abs(np.log(distance[near] / distance[first])) < 0.25)]
        if len(across):
            return offsets[[first, across[0]]].T
    return None


def lattices(squares: np.ndarray) -> Iterator[Lattice]:
    """Every grid of at least three squares, each grown outward from one corner of three."""
    squares = squares[np.argsort(-squares[:, 2], kind="stable")[:_MOST_SQUARES]]
    unused, starts = np.ones(len(squares), bool), 0
    for index, start in enumerate(squares):
        if not unused[index]:
            continue
        alike = np.flatnonzero(np.abs(np.log(squares[:, 2] / start[2])) < 0.35)
        if (steps := _steps(squares[alike], start)) is None:
            continue
        if (starts := starts + 1) > _MOST_STARTS:
            return
        to_pixels, centres = np.vstack([np.column_stack([steps, start[:2]]), (0, 0, 1)]), squares[alike, :2]
        for reach in (1, 2, 3, _REACH, _REACH):
            place = project(np.linalg.inv(to_pixels), centres)
            cells = place.round()
            on_grid = (np.abs(place - cells).max(axis=1) < _OFF_GRID) & (np.abs(cells).max(axis=1) <= reach)
            better = fitted_map(cells[on_grid], centres[on_grid], on_grid.sum() >= FEWEST_SQUARES)
            to_pixels = to_pixels if better is None else better
        if on_grid.any():
            unused[alike[on_grid]] = on_grid.sum() < FEWEST_SQUARES
            yield Lattice(to_pixels, cells[on_grid])

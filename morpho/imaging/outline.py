"""A mask's outline along pixel edges, as ImageJ traces it, and the way back."""

import cv2
import numpy as np

from morpho.imaging.masks import as_mask, cycled

# A pixel's corners, clockwise on screen from the top left.
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
# Walking clockwise round a shape, a step to the next border pixel passes one corner. By step
# (dy + 1, dx + 1): which corner that is of the pixel left, and of the pixel entered.
_LEAVES = np.array([[0, 0, 1], [3, 0, 1], [3, 2, 2]])
_ENTERS = np.array([[2, 3, 3], [2, 0, 0], [1, 1, 0]])


def trace(mask: np.ndarray) -> np.ndarray:
    """The outer outline of a mask of one piece: vertices (x, y), clockwise on screen, shape (m, 2).

    The last vertex is the upper right corner of the first run of pixels in the top row.
    """
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    border = max(contours, key=len)[::-1, 0]
    if len(border) == 1:
        return border + _CORNERS[[2, 3, 0, 1]]
    x, y = border.T
    step = 3 * (cycled(y, 1) - y) + cycled(x, 1) - x + 4
    entered = cycled(_ENTERS.take(step), -1)
    sides = ((_LEAVES.take(step) - entered - 1) & 3) + 1
    pixel = np.repeat(np.arange(len(border)), sides)
    corner = ((entered + sides - sides.cumsum()).take(pixel) + np.arange(len(pixel))) & 3
    # The corner from which a side starts also gives its direction.
    turns = np.flatnonzero(corner != cycled(corner, -1))
    vertices = border.take(pixel.take(turns), axis=0) + _CORNERS.take(corner.take(turns), axis=0)
    return cycled(vertices, int((vertices @ (1, mask.shape[1] + 1)).argmin()) + 2)


def fill_polygons(rings: list[np.ndarray], width: int, height: int) -> np.ndarray:
    """The pixels whose centres lie inside an odd number of the rings, each of shape (m, 2)."""
    start = np.concatenate(rings).astype(float)
    end = np.concatenate([cycled(ring, 1) for ring in rings]).astype(float)
    first, last = np.sort(
        np.clip(np.floor(np.stack([start[:, 1], end[:, 1]]) + 0.5), 0, height), axis=0
    ).astype(int)
    spans = last - first
    edge = np.repeat(np.arange(len(start)), spans)
    row = first[edge] + np.arange(spans.sum()) - np.repeat(spans.cumsum() - spans, spans)
    (x0, y0), (x1, y1) = start[edge].T, end[edge].T
    column = np.floor(x0 + (row + 0.5 - y0) * (x1 - x0) / (y1 - y0) + 0.5)
    crossings = np.zeros((height, width + 1), np.uint8)
    np.add.at(crossings, (row, np.clip(column, 0, width).astype(int)), 1)
    return as_mask(crossings.cumsum(axis=1, dtype=np.uint8)[:, :-1] & 1 > 0)

"""Small operations on masks."""

import cv2
import numpy as np

SQUARE = np.ones((3, 3), np.uint8)


def as_mask(condition: np.ndarray) -> np.ndarray:
    """A boolean array as a mask, without copying."""
    return condition.view(np.uint8)


def cycled(ring: np.ndarray, start: int) -> np.ndarray:
    """A ring of points or values, begun at another index. Several times quicker than `np.roll`."""
    start %= len(ring)
    return np.concatenate([ring[start:], ring[:start]])


def padded(mask: np.ndarray, margin: int) -> np.ndarray:
    return cv2.copyMakeBorder(mask, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=(0,))


def contours_of(mask: np.ndarray) -> list[np.ndarray]:
    """The border pixels of each outermost piece, as OpenCV contours."""
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def filled(mask: np.ndarray) -> np.ndarray:
    """With its holes filled. As in ImageJ, a hole is 4-connected and does not reach the border."""
    outside = padded(mask, 1)
    cv2.floodFill(outside, None, (0, 0), (2,))
    return as_mask(outside[1:-1, 1:-1] != 2)


def largest_piece(mask: np.ndarray) -> np.ndarray:
    """Only the largest 8-connected piece; an empty mask stays empty."""
    count, labels = cv2.connectedComponents(mask)
    if count <= 2:
        return mask
    return as_mask(labels == 1 + np.bincount(labels.ravel())[1:].argmax())


def _window(mask: np.ndarray, margin: int) -> tuple[slice, slice]:
    """The part of the array around the mask's pixels. Distances cost by the area searched."""
    x, y, width, height = cv2.boundingRect(mask)
    return slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin)


def distance_to(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest pixel of the mask."""
    return cv2.distanceTransform(as_mask(mask == 0), cv2.DIST_L2, cv2.DIST_MASK_5)


def depth_in(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest background pixel. The array's border is not background."""
    depth, window = np.zeros(mask.shape, np.float32), _window(mask, 2)
    depth[window] = cv2.distanceTransform(mask[window], cv2.DIST_L2, cv2.DIST_MASK_5)
    return depth


def widened(mask: np.ndarray, radius: float) -> np.ndarray:
    """Everything within `radius` of the mask."""
    wide, window = np.zeros_like(mask), _window(mask, int(radius) + 1)
    wide[window] = distance_to(mask[window]) <= radius
    return wide


def opened(depth: np.ndarray, radius: float) -> np.ndarray:
    """The part of a mask, given as `depth_in` it, that a disc of this radius can reach."""
    return widened(as_mask(depth > radius), radius + 0.5) & as_mask(depth > 0)


def closed(mask: np.ndarray, radius: float) -> np.ndarray:
    """With the gaps filled that a disc of this radius cannot enter. Needs a margin of `radius`."""
    return as_mask(depth_in(widened(mask, radius)) > radius) | mask


def working_copy(mask: np.ndarray, factor: float, margin: int) -> tuple[np.ndarray, np.ndarray]:
    """The mask scaled by `factor` inside an empty margin, and the 2x3 map of pixel indices into it."""
    cover, shrunk = mask * np.uint8(255), 1
    while factor * shrunk < 0.7 and min(cover.shape) > 3:
        cover = cv2.resize(
            cv2.copyMakeBorder(cover, 0, cover.shape[0] % 2, 0, cover.shape[1] % 2, cv2.BORDER_CONSTANT),
            None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA,
        )  # fmt: skip
        shrunk *= 2

    def placing(step: float) -> np.ndarray:
        shift = margin + (step - 1) / 2
        return np.array([[step, 0, shift], [0, step, shift]])

    size = round(mask.shape[1] * factor) + 2 * margin, round(mask.shape[0] * factor) + 2 * margin
    return as_mask(cv2.warpAffine(cover, placing(factor * shrunk), size) > 127), placing(factor)

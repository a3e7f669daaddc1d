"""The body without legs and antennae: its size, its profile, and the parts either side of the waist."""

import math

import cv2
import numpy as np

from morpho.descriptors.pose import Pose
from morpho.imaging.masks import contours_of
from morpho.tables.schema import PROFILE_STEPS

# Where a beetle's neck and waist lie, as shares of its length from the head.
_NECK = (0.08, 0.3)
_WAIST = (0.27, 0.56)
_BUMP = 0.13  # of the body's length; a shorter bump is a thigh
_CLEAR_NOTCH = 0.03  # of the body's width


def _widths(mask: np.ndarray) -> np.ndarray:
    """From the first to the last pixel of each row."""
    return np.where(mask.any(axis=1), mask.shape[1] - mask[:, ::-1].argmax(axis=1) - mask.argmax(axis=1), 0)


def _greatest_width(rows: np.ndarray, bump: float) -> float:
    """The greatest width of a stretch of body, not counting the bumps where thighs leave it."""
    rows = rows[rows.any(axis=1)]
    span = np.ones((2 * round(bump / 2) + 1, 1), np.uint8)
    flanks = np.column_stack([rows.shape[1] - rows[:, ::-1].argmax(axis=1), -rows.argmax(axis=1)])
    return float(
        _smooth(cv2.morphologyEx(flanks.astype(np.float32), cv2.MORPH_OPEN, span).sum(axis=1), 1).max()
    )


def _smooth(profile: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(profile.astype(float)[:, None], (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)[
        :, 0
    ]


def _ends(pose: Pose) -> tuple[int, int]:
    """The first row of the body and the row after its last, with the jaws and the tail's tip."""
    rows = np.flatnonzero(pose.body.any(axis=1))
    reach = round(0.05 * len(rows))
    ends = []
    for row, step in ((rows[0], -1), (rows[-1], 1)):
        columns = np.flatnonzero(pose.body[rows[min(reach, len(rows) - 1)] if step < 0 else rows[-1 - reach]])
        # An antenna also leads on from the head, but fills less of its width.
        beyond = pose.whole[row + step :: step, columns].mean(axis=1)[:reach]
        ends.append(row + step * int(np.argmin(np.append(beyond >= 0.25, False))))
    return ends[0], ends[1] + 1


def _notch(profile: np.ndarray, within: tuple[float, float]) -> tuple[int, float]:
    """The row in a stretch of the profile that lies deepest below the rows either side, and how deep."""
    reach = max(round(0.09 * len(profile)), 1)
    outside, steps = (
        np.concatenate([np.zeros(reach), profile, np.zeros(reach)]),
        np.arange(1, reach + 1)[:, None],
    )
    rows = np.arange(len(profile)) + reach
    depth = (outside[rows - steps] + outside[rows + steps]).max(axis=0) / 2 - profile
    first, last = (round(share * len(profile)) for share in within)
    row = first + int(depth[first : last + 1].argmax())
    return row, float(depth[row] / profile.max())


def _ribbon_length(thickest: float, around: float, area: float) -> tuple[float, float] | None:
    """Length and width of a long body of even thickness, however it is curled; None for any other."""
    width = (around / 2 - math.sqrt(max(around**2 / 4 - math.pi * area, 0))) / (math.pi / 2)
    length = around / 2 - (math.pi / 2 - 1) * width
    return (length, thickest) if length > 4.5 * thickest and width > 0.7 * thickest else None


def body_descriptors(pose: Pose) -> dict[str, float]:
    """Sizes in the pose's pixels, and ratios. Those that need a waist are left out where none is clear."""
    top, bottom = _ends(pose)
    widths = _smooth(_widths(pose.body)[top:bottom], 1)
    outline = max(contours_of(pose.body), key=len)
    area, around = (
        cv2.countNonZero(pose.body),
        cv2.arcLength(cv2.approxPolyDP(outline, 1, True), True) + math.pi,
    )
    thickness = 2 * float(pose.body_depth.max()) - 1
    rows, straight = pose.body[top:bottom], bottom - top
    length, width = _ribbon_length(thickness, around, area) or (
        straight,
        _greatest_width(rows, _BUMP * straight),
    )

    middle = (rows @ np.arange(rows.shape[1]))[rows.any(axis=1)] / rows.sum(axis=1)[rows.any(axis=1)]
    axis = round(float(middle.mean()) * 2)
    mirrored = np.roll(rows[:, ::-1], axis - rows.shape[1] + 1, axis=1)
    steps = np.interp(
        (np.arange(PROFILE_STEPS) + 0.5) / PROFILE_STEPS * straight - 0.5, np.arange(straight), widths
    )
    values = {
        "body_length": length,
        "body_width": width,
        "body_area": area,
        "body_thickness": thickness,
        "body_aspect": length / width,
        "body_circularity": min(4 * math.pi * area / around**2, 1),
        "body_solidity": min(area / (cv2.contourArea(cv2.convexHull(outline)) + around / 2), 1),
        "body_symmetry": (rows & mirrored).sum() / (rows | mirrored).sum(),
        "body_bend": middle.std() / straight,
        **{f"profile_{step + 1:02}": value / widths.max() for step, value in enumerate(steps)},
    }

    # Counting pixels, not spanning them, shows a joint that is open between the legs.
    profile = _smooth(pose.trunk[top:bottom].sum(axis=1), 0.8)
    waist, values["waist_depth"] = _notch(profile, _WAIST)
    if values["waist_depth"] >= _CLEAR_NOTCH and length == straight and waist and rows[waist:].any():
        gap = int(np.argmax(profile[waist:] > 0.3 * profile.max()))
        neck, _ = _notch(profile, (_NECK[0], min(_NECK[1], 0.65 * waist / straight)))
        values |= {
            "elytra_length": straight - waist - gap,
            "elytra_width": _greatest_width(rows[waist:], _BUMP * straight),
            "pronotum_length": waist - neck,
            "pronotum_width": widths[neck : max((neck + 3 * waist) // 4, neck + 1)].max(),
        }
    return values

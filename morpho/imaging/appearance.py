"""What an object looks like against the tray: the evidence for keeping, rejecting or flagging it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from morpho.imaging.background import Background
from morpho.imaging.masks import depth_in, working_copy
from morpho.imaging.particles import Particle
from morpho.imaging.photo import Photo
from morpho.imaging.surfaces import DIM

_EDGE_SAMPLES = 150
_FORM_LENGTH = 90


@dataclass(frozen=True)
class Form:
    """A particle's shape as seen at `_FORM_LENGTH` pixels, where a ragged edge no longer counts.

    thickness: the diameter of the largest circle that fits inside, in the photo's pixels.
    slenderness: how many times longer than thick it would be if it were straightened.
    is_stroke: whether it is a line of even width, as a letter or a hair is and an animal with legs is not.
    """

    thickness: float
    slenderness: float
    is_stroke: bool


def form_of(particle: Particle) -> Form:
    # Never so small that a thin line is lost.
    factor = min(max(_FORM_LENGTH / particle.length, 3 * particle.length / particle.area), 1)
    small, _ = working_copy(particle.mask, factor, margin=1)
    area, thickness = cv2.countNonZero(small), max(2 * float(depth_in(small).max()) - 1, 1)
    outlines, _ = cv2.findContours(small, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    mean_width = 2 * area / (sum(cv2.arcLength(outline, True) for outline in outlines) + 4)
    slenderness = area / thickness**2
    return Form(thickness / factor, slenderness, slenderness >= 2.8 and thickness <= 1.75 * mean_width + 0.7)


@dataclass
class Appearance:
    """Measures of one particle, each worked out when first asked for. Lengths are in pixels."""

    particle: Particle
    photo: Photo
    background: Background

    @cached_property
    def form(self) -> Form:
        return form_of(self.particle)

    @cached_property
    def _levels(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean colour of the object, and that of the tray beneath it."""
        x, y = np.minimum(
            self.particle.centre // self.background.step, np.subtract(self.background.bare.shape[::-1], 1)
        )
        pixels, mask = self.photo.crop(self.particle.box), self.particle.mask
        rows = slice(None, None, 1 + len(mask) // 50)  # a sample of the rows is enough
        own = cv2.mean(pixels[rows], mask[rows])[:3]
        return np.array(own), self.background.colour[int(y), int(x)].astype(float)

    @cached_property
    def darkness(self) -> np.ndarray:
        """The share of the tray's red, green and blue that it lacks; negative where it is lighter."""
        own, tray = self._levels
        return (tray - own) / np.maximum(tray, DIM)

    @cached_property
    def is_brown(self) -> bool:
        """Whether it has the warm tint of cuticle, which ink, shadows and droplets lack."""
        return bool(self.darkness[2] - self.darkness[0] > 0.04 + 0.1 * np.abs(self.darkness).max())

    @cached_property
    def is_grey(self) -> bool:
        """Whether it is no more than a shade of the tray's own colour."""
        return bool(np.ptp(self.darkness) < 0.04 + 0.1 * np.abs(self.darkness).max())

    @cached_property
    def edge_width(self) -> float:
        """Over how many pixels its sharper edges pass from tray to object."""
        box = self.particle.box.grown(2, self.photo.frame)
        outline = self.particle.outline - box[:2]
        points = outline[:: 1 + len(outline) // _EDGE_SAMPLES, None] + np.array(
            [(-1, 0), (1, 0), (0, -1), (0, 1)]
        )
        around = cv2.remap(
            self.photo.crop(box),
            points.astype(np.float32) - 0.5,
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )  # type: ignore[call-overload]
        left, right, up, down = around.mean(axis=2).T
        slopes = np.sort(np.hypot(right - left, down - up)) / 2
        own, tray = self._levels
        return float(abs((tray - own).mean()) / max(slopes[3 * len(slopes) // 4], 0.1))


def standing(objects: list[Appearance]) -> list[Appearance]:
    """Those not rejected so far."""
    return [seen for seen in objects if not seen.particle.rejected]

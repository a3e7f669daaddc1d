"""All the descriptors of one view of one specimen, in the table's units."""

import numpy as np

from morpho.descriptors.body import body_descriptors
from morpho.descriptors.colour import colour_descriptors
from morpho.descriptors.fourier import fourier_descriptors
from morpho.descriptors.intensity import intensity_descriptors
from morpho.descriptors.limbs import limb_descriptors
from morpho.descriptors.markings import marking_descriptors
from morpho.descriptors.pose import find_pose
from morpho.descriptors.shape import shape_descriptors
from morpho.descriptors.texture import texture_descriptors
from morpho.imaging.masks import filled
from morpho.imaging.particles import Particle
from morpho.tables.schema import DESCRIPTORS, FeatureSet

_FAMILIES = (
    body_descriptors,
    fourier_descriptors,
    limb_descriptors,
    colour_descriptors,
    texture_descriptors,
    marking_descriptors,
)


def _in_units(values: dict[str, float], px_per_unit: float) -> dict[str, float]:
    return {name: float(value) / px_per_unit ** DESCRIPTORS.get(name, 0) for name, value in values.items()}


def describe(
    particle: Particle,
    pixels: np.ndarray,
    px_per_mm: float | None = None,
    features: FeatureSet = "full",
    colour_in_holes: bool = False,
) -> dict[str, float]:
    """Measure a particle, given the pixels of its box. Without a scale, lengths are in pixels.

    colour_in_holes: take red, green and blue over everything inside the outline, as ImageJ does.
    """
    under = filled(particle.mask) if colour_in_holes else particle.mask
    values = _in_units(shape_descriptors(particle) | intensity_descriptors(under, pixels), px_per_mm or 1)
    if features == "full" and (pose := find_pose(particle, pixels)):
        for family in _FAMILIES:
            values |= _in_units(family(pose), (px_per_mm or 1) * pose.scale)
    return values

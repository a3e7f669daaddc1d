"""CIELAB colour (D65) of the body, of its regions and of the limbs."""

import cv2
import numpy as np

from morpho.descriptors.pose import Pose
from morpho.imaging.masks import as_mask
from morpho.tables.schema import PERCENTILES

_GLINT = 15  # L* above the body's median


def colour_descriptors(pose: Pose) -> dict[str, float]:
    """Regions without a pixel, such as the limbs of a snail, take the body's colour."""
    surface = pose.surface
    depth = pose.body_depth
    rows = np.flatnonzero(pose.body.any(axis=1))
    third = (np.arange(len(surface))[:, None] - rows[0]) * 3 // len(rows)
    deep = as_mask(depth > depth.max() / 2)
    regions = {
        "body": surface,
        "front": surface & (third == 0),
        "middle": surface & (third == 1),
        "rear": surface & (third == 2),
        "centre": surface & deep,
        "margin": surface & (1 - deep),
        "limbs": pose.whole & (1 - pose.body),
    }
    values: dict[str, float] = {}
    for region, mask in regions.items():
        mean = cv2.mean(pose.lab, mask if mask.any() else surface)
        values |= {f"lab_{axis}_{region}": mean[index] for index, axis in enumerate("lab")}
    colours = pose.colours
    values["lab_chroma"] = float(np.hypot(colours[1], colours[2]).mean())
    for axis, levels in zip("lab", np.sort(colours), strict=True):
        values[f"lab_{axis}_sd"] = float(levels.std())
        values |= {f"lab_{axis}_p{p:02}": float(levels[len(levels) * p // 100]) for p in PERCENTILES}
    values["gloss"] = float((colours[0] > values["lab_l_p50"] + _GLINT).mean())
    return values

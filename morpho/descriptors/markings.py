"""Where the dark and the light parts lie: along the body, in patches, and as spots or lines."""

import cv2
import numpy as np

from morpho.descriptors.pose import Pose
from morpho.imaging.masks import as_mask, depth_in
from morpho.tables.schema import DARKEST, FORMS, LINKS, RELIEFS, SHADE_STEPS

_SPECK = 15  # pixels


def _shades(pose: Pose, colours: np.ndarray) -> dict[str, float]:
    rows = np.flatnonzero(pose.body.any(axis=1))
    step = (
        (np.flatnonzero(pose.surface > 0) // pose.surface.shape[1] - rows[0]) * SHADE_STEPS // len(rows)
    ).clip(0, SHADE_STEPS - 1)
    light = (colours[0] - colours[0].mean()) / (colours[0].std() + 0.5)
    shades = np.bincount(step, light, SHADE_STEPS) / np.maximum(np.bincount(step, minlength=SHADE_STEPS), 1)
    return {f"shade_{index}": shade for index, shade in enumerate(shades, 1)}


def _links(colours: np.ndarray, depths: np.ndarray) -> dict[str, float]:
    """Correlations, damped so that a flat colour gives zero and not noise."""
    covariance = np.cov(np.vstack([colours, depths]), bias=True)
    spread = np.sqrt(covariance.diagonal() + 0.1)
    return dict(zip(LINKS, (covariance / spread / spread[:, None])[np.triu_indices(4, 1)], strict=True))


def _dark_patches(whole: np.ndarray, light: np.ndarray, deepest: float) -> dict[str, float]:
    values: dict[str, float] = {}
    inside = np.flatnonzero(whole > 0)
    levels = np.sort(light.take(inside))
    for percent in DARKEST:
        dark = whole & as_mask(light <= levels[len(levels) * percent // 100] + 0.01)
        labels = cv2.connectedComponents(dark, ltype=cv2.CV_16U)[1]
        m, areas = cv2.moments(dark), np.bincount(labels.take(inside), minlength=2)[1:]
        spread = m["mu20"] + m["mu02"] + 1
        values |= {
            f"dark_{percent}_spread": np.log(spread / m["m00"] ** 2),
            f"dark_{percent}_elongation": np.hypot(m["mu20"] - m["mu02"], 2 * m["mu11"]) / spread,
            f"dark_{percent}_pieces": np.log1p((areas > _SPECK).sum()),
            f"dark_{percent}_largest": areas.max() / m["m00"],
            f"dark_{percent}_thickness": depth_in(dark).max() / deepest,
        }
    return values


def _relief(whole: np.ndarray, light: np.ndarray) -> dict[str, float]:
    """Koenderink's shape index of the lightness, weighted by how strongly it curves."""
    values: dict[str, float] = {}
    for scale in RELIEFS:
        if scale > 1:  # twice the blur, at half the size
            light, whole = cv2.pyrDown(light), whole[::2, ::2]
        inside = np.flatnonzero(whole > 0) if whole.any() else np.arange(whole.size)
        blurred = cv2.GaussianBlur(light, (9, 9), 1.5 if scale == 1 else 1.4)
        xx, yy, xy = (cv2.Sobel(blurred, -1, *order).take(inside) for order in ((2, 0), (0, 2), (1, 1)))
        index = np.arctan2(xx + yy, np.sqrt((xx - yy) ** 2 + 4 * xy**2)) / np.pi + 0.5
        strength = np.sqrt(xx**2 + yy**2 + 2 * xy**2) + 1e-3
        shares = np.bincount((index * (len(FORMS) - 1e-3)).astype(int), strength, len(FORMS)) / strength.sum()
        values |= {f"relief_{scale}_{form}": share for form, share in zip(FORMS, shares, strict=True)}
        values[f"relief_{scale}_strength"] = float(np.log(strength.mean()))
    return values


def marking_descriptors(pose: Pose) -> dict[str, float]:
    """Shades from head to tail, correlations between colour and depth, dark patches and relief."""
    light, depth = cv2.extractChannel(pose.lab, 0), pose.depth
    return (
        _shades(pose, pose.colours)
        | _links(pose.colours, np.compress(pose.surface.ravel() > 0, depth))
        | _dark_patches(pose.whole, cv2.GaussianBlur(light, (5, 5), 1), float(depth.max()))
        | _relief(pose.whole, light)
    )

"""How the light falls off across a tray, judged from the tray itself."""

from dataclasses import dataclass

import cv2
import numpy as np

from morpho.imaging.background import Background, spread
from morpho.imaging.colourspace import to_linear
from morpho.imaging.masks import as_mask
from morpho.imaging.surfaces import DIM

_POWERS = np.array([(i, j) for i in range(5) for j in range(5 - i)])
_LEAST_TRAY = 0.15  # of the frame
_LEAST_SHADE = 0.05  # in log light
_ROUGHEST_FIT = 0.12  # in log light; a worse fit means that the surface is not of one colour
_BEYOND = 0.25  # in log light, how far the fit may run past what was seen, as under a chart in a corner


def _terms(points: np.ndarray, size: np.ndarray) -> np.ndarray:
    return ((2 * points / size - 1)[:, None] ** _POWERS).prod(axis=2)


@dataclass(frozen=True)
class Lighting:
    """A polynomial for the log of linear light in each channel, over a photo of `size`.

    shade: a coarse map of the log light that cast shadows take away beyond that.
    """

    coefficients: np.ndarray
    size: np.ndarray
    limits: np.ndarray
    shade: np.ndarray

    def gains(self, points: np.ndarray, anchor: np.ndarray) -> np.ndarray:
        """The factors, shape (n, 3), that bring the light at `points`, shape (n, 2), to that at `anchor`."""
        points = np.vstack([anchor, points])
        cells = np.array(self.shade.shape[::-1])
        column, row = np.clip(points / self.size * cells, 0, cells - 1).astype(int).T
        light = (
            np.clip(_terms(points, self.size) @ self.coefficients, *self.limits)
            + self.shade[row, column, None]
        )
        return np.exp(light[0] - light[1:])


def fit_lighting(background: Background) -> Lighting | None:
    """None where the tray is too dark, burnt out, small or mottled to show the light."""
    every = 1 + max(background.bare.shape) // 60
    colours = background.colour[::every, ::every]
    usable = (
        (background.bare[::every, ::every] > 0)
        & (colours.max(axis=2) < 253)
        & (colours.max(axis=2) > DIM / 2)
    )
    if usable.mean() < _LEAST_TRAY or np.median(colours[usable]) < 0.75 * DIM:
        return None
    size = np.array(background.bare.shape[::-1]) * background.step
    terms = _terms((np.argwhere(usable)[:, ::-1] * every + 0.5) * background.step, size)
    light = np.log(to_linear(np.maximum(colours[usable], 10)))
    # Shadows and stains are weighted down, and high powers are held back where no tray shows.
    penalty = np.diag(1e-5 * len(light) * (_POWERS.sum(axis=1) > 2) + 1e-9)
    weights = np.ones(len(light))
    for _ in range(4):
        weighted = terms.T * weights
        coefficients = np.linalg.solve(weighted @ terms + penalty, weighted @ light)
        misfit = np.abs(terms @ coefficients - light).mean(axis=1)
        weights = 1 / (1 + (misfit / (3 * np.median(misfit) + 1e-3)) ** 2)
    if np.median(misfit) > _ROUGHEST_FIT:
        return None
    limits = np.array([light.min(axis=0) - _BEYOND, light.max(axis=0) + _BEYOND])
    left_over = np.zeros(colours.shape, np.float32)
    left_over[usable] = light - np.clip(terms @ coefficients, *limits)
    shade = cv2.medianBlur(spread(left_over, as_mask(usable)).mean(axis=2), 5)
    # Every specimen darkens the tray around it a little, which says nothing about the light on it.
    return Lighting(coefficients, size, limits, shade * np.clip(np.abs(shade) / _LEAST_SHADE - 1, 0, 1))

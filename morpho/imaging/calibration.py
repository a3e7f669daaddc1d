"""Colour correction from a chart: a tone exponent, then a 3x3 matrix in linear light.

The exponent undoes the contrast that cameras add to a JPEG. There is no offset, so black stays
black and a beetle darker than the black patch keeps its shading.
"""

from dataclasses import dataclass

import numpy as np

from morpho.imaging.chart import Chart
from morpho.imaging.colourspace import delta_e, remixed, to_linear
from morpho.imaging.lighting import Lighting
from morpho.imaging.reference import GREYS, reference_linear

WORST_FIT = 8.0  # mean left-out ΔE2000
FEWEST_PATCHES = 16
_FEWEST_GREYS = 3
_EXPONENTS = np.linspace(0.45, 1.6, 47)
_HAZY = 1.24  # no camera's tone curve needs a larger exponent
_CLOSE_FIT = 3.5
_CLIPPED = 253.5
_UNEVEN = 25  # sRGB levels across one patch
_STRAY = 10.0  # ΔE2000; a patch this far off, and thrice the usual, is covered or stained
_DECODING = to_linear(np.arange(256))


@dataclass(frozen=True)
class Correction:
    """corrected = matrix @ (gain * stored) ** exponent, in linear light."""

    exponent: float
    matrix: np.ndarray

    def apply(self, pixels: np.ndarray, gain: np.ndarray) -> np.ndarray:
        """Correct a picture that needs `gain`, per channel, to be lit like the chart."""
        return remixed(pixels, _DECODING**self.exponent, self.matrix * gain**self.exponent)


@dataclass(frozen=True)
class Calibration:
    """The outcome of fitting a chart. Without a `correction`, `refusal` says why.

    before, after: mean ΔE2000 over the patches used; after, each is left out of its own fit.
    dropped: the patches not used, numbered from 1.
    """

    correction: Correction | None
    before: float
    after: float
    dropped: list[int]
    evened: bool
    refusal: str | None = None


def _fits(seen: np.ndarray, wanted: np.ndarray, uses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best exponent and matrix for each row of `uses`, which marks the patches to fit."""
    # Errors are weighted about as the eye sees them, so that the dark patches count.
    weights = uses[:, None, :] / (np.maximum(wanted.T, 0) + 0.03) ** 1.2
    weights = weights * (wanted.T >= 0)  # no sRGB photo can hold cyan's red
    powers = seen ** _EXPONENTS[:, None, None]
    normal = np.tensordot(weights, powers[..., :, None] * powers[..., None, :], (2, 1))
    target = np.tensordot(weights * wanted.T, powers, (2, 1))
    rows = np.linalg.solve(normal + 1e-9 * np.eye(3), target[..., None])[..., 0]
    best = (rows * target).sum(axis=(1, 3)).argmax(axis=1)
    return _EXPONENTS[best], rows[np.arange(len(uses)), :, best]


def _left_out_errors(seen: np.ndarray, wanted: np.ndarray, use: np.ndarray) -> np.ndarray:
    exponents, matrices = _fits(seen, wanted, use & ~np.eye(len(use), dtype=bool))
    return delta_e(np.einsum("pij,pj->pi", matrices, seen ** exponents[:, None]), wanted)


def _calibrate(chart: Chart, wanted: np.ndarray, gains: np.ndarray | None) -> Calibration:
    stored = to_linear(chart.colours)
    seen = stored if gains is None else stored * gains
    use = (chart.colours.max(axis=1) < _CLIPPED) & (
        chart.unevenness < max(_UNEVEN, 3 * np.median(chart.unevenness))
    )
    errors = _left_out_errors(seen, wanted, use)
    fewer, rest = use.copy(), errors
    while fewer.sum() > FEWEST_PATCHES and rest[fewer].max() > _STRAY:
        stands_out = fewer.sum() == use.sum() and rest[fewer].max() > 3 * np.median(rest[fewer])
        fewer[np.argmax(rest * fewer)] = False
        rest = _left_out_errors(seen, wanted, fewer)
        # Several covered patches spoil the fit of all, and show only when the rest fit well without them.
        if stands_out or (rest[fewer].mean() < _CLOSE_FIT and errors[use].mean() > WORST_FIT):
            use, errors = fewer.copy(), rest
    judged = use if use.any() else ~use
    before, after = float(delta_e(stored, wanted)[judged].mean()), float(errors[judged].mean())
    correction = refusal = None
    if use.sum() < FEWEST_PATCHES or use[GREYS].sum() < _FEWEST_GREYS:
        refusal = f"{(~use).sum()} of its patches are covered or burnt out"
    elif after > min(WORST_FIT, before + 2):
        refusal = f"its colours fit badly (ΔE2000 {after:.1f})"
    else:
        (exponent,), (matrix,) = _fits(seen, wanted, use[None])
        if exponent > _HAZY:
            refusal = "glare has washed out its dark patches"
        else:
            correction = Correction(float(exponent), matrix)
    return Calibration(
        correction, before, after, (np.flatnonzero(~use) + 1).tolist(), gains is not None, refusal
    )


def calibrate(chart: Chart, lighting: Lighting | None, edition: str) -> Calibration:
    """Fit a chart, under evened light unless the chart itself shows that to be wrong."""
    wanted = reference_linear(edition)
    plain = _calibrate(chart, wanted, None)
    if lighting is None:
        return plain
    evened = _calibrate(chart, wanted, lighting.gains(chart.centres, chart.centres.mean(axis=0)))
    return plain if plain.correction and evened.after > 1.2 * plain.after + 0.2 else evened

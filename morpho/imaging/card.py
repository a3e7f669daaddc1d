"""How far the card or case around a chart's patches reaches."""

import cv2
import numpy as np

from morpho.imaging.background import Background, contrast
from morpho.imaging.chart import Chart
from morpho.imaging.lattice import project
from morpho.imaging.photo import Photo
from morpho.imaging.reference import COLUMNS, ROWS

_STEP = 0.05  # pitches
_FARTHEST = 9.0  # pitches; an open Passport's other half is nearly this far
_PLAIN_MARGIN = 0.75
_WIDEST_BREAK = 0.3  # pitches; a hinge or a printed line does not end the card


def card_outline(photo: Photo, chart: Chart, background: Background) -> np.ndarray:
    """The card's four corners: each side moves out for as long as it lies mostly off the tray."""
    outward = np.arange(0.5, _FARTHEST, _STEP)[:, None]
    across, down = np.linspace(0, COLUMNS - 1, 30), np.linspace(0, ROWS - 1, 30)
    sides = (-outward, down), (across, -outward), (COLUMNS - 1 + outward, down), (across, ROWS - 1 + outward)
    margins = []
    for side in sides:
        points = project(chart.to_pixels, np.stack(np.broadcast_arrays(*side), axis=-1)).astype(np.float32)
        seen, tray = (
            cv2.remap(picture, points / step - 0.5, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
            for picture, step in ((photo.preview, photo.reduction), (background.colour, background.step))
        )
        on_card = (contrast(seen, tray, background.is_light)[0] > 50).mean(axis=1) > 0.6
        run = round(_WIDEST_BREAK / _STEP)
        ends = np.flatnonzero(np.convolve(on_card, np.ones(run), "valid") == 0)
        # A card that never ends runs off the tray or out of the photo, so nothing lies beyond it.
        margins.append(
            max(outward[ends[0], 0] + 2 * _STEP, _PLAIN_MARGIN) if len(ends) else _PLAIN_MARGIN * 3
        )
    return chart.outline(tuple(margins))

"""A tray of invented beetles, photographed from both sides, with the truth about each beetle."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from morpho.errors import UsageError
from morpho.showcase.beetle import Sprite, draw_beetle
from morpho.showcase.photo import TILE, draw_chart, expose, lay
from morpho.showcase.species import COMMON, SPECIES
from morpho.tables.schema import VIEWS

CHART_PITCH = 10.0  # mm between patch centres
_MARGIN_MM = 7.0
_TRAY_SHIFT_MM = 3.0
_NUDGE_MM = 1.2  # the most that a beetle lies off its place, in each view
_GAPS_MM = np.geomspace(40, 2 * _NUDGE_MM + 1, 40)  # between beetles, tried from the widest
_TURN_SPREAD = 16  # degrees


class DrawnTray(NamedTuple):
    """Two (rows, columns, 3) uint8 RGB photos, and one row of `truth` per beetle.

    The truth's columns are `taxon`, `genus`, `tribe`, `body_length` (mm, front of the head to the tail)
    and, with the suffix of each view, `x`, `y` (centroid in pixels, from the photo's top left corner) and
    `area` (mm², limbs included).
    """

    dorsal: np.ndarray
    ventral: np.ndarray
    truth: pd.DataFrame


def _rows_of(boxes: np.ndarray, room: np.ndarray, card: np.ndarray, gap: float) -> np.ndarray | None:
    """Centres for boxes set in rows, clear of a card in the top right corner; None if they don't fit."""
    centres, first, top = np.zeros(boxes.shape), 0, 0.0
    while first < len(boxes):
        width = room[0] - (card[0] if top < card[1] else 0)
        rights = np.cumsum(boxes[first:, 0] + gap)
        row = boxes[first : first + np.searchsorted(rights, width + gap, side="right")]
        if not len(row):
            if top >= card[1]:
                return None
            top = card[1]
            continue
        centres[first : first + len(row), 0] = rights[: len(row)] - gap - row[:, 0] / 2
        centres[first : first + len(row), 1] = top + row[:, 1].max() / 2
        first, top = first + len(row), top + row[:, 1].max() + gap
    return centres if top - gap <= room[1] else None


def _arrange(
    boxes: np.ndarray, card: np.ndarray, size_mm: tuple[float, float] | None
) -> tuple[np.ndarray, np.ndarray]:
    """The tray's size and each box's centre on it, all in mm."""
    needed = np.prod(boxes + _GAPS_MM[-1], axis=1).sum() + np.prod(card)
    growing = [np.sqrt(needed * 1.04**step / 6) * np.array([3, 2]) + 2 * _MARGIN_MM for step in range(60)]
    for size in growing if size_mm is None else [np.array(size_mm, float)]:
        room = size - 2 * _MARGIN_MM
        for gap in _GAPS_MM if (card <= room).all() else ():
            if (centres := _rows_of(boxes, room, card, gap)) is not None:
                return size, centres + _MARGIN_MM
    raise UsageError(
        f"{len(boxes)} beetles do not fit on a tray of {size_mm} mm. Draw fewer, or a larger tray."
    )


def _measured(sprite: Sprite, corner: np.ndarray, px_per_mm: float) -> tuple[float, float, float]:
    rows, columns = np.nonzero(sprite.pixels[..., 3] >= 0.5)
    return corner[0] + columns.mean() + 0.5, corner[1] + rows.mean() + 0.5, len(rows) / px_per_mm**2


def draw_tray(
    seed: int = 0,
    count: int = 24,
    *,
    px_per_mm: float = 12.0,
    size_mm: tuple[float, float] | None = None,
    chart: bool = True,
    chart_pitch: float = CHART_PITCH,
    species: Sequence[str] = COMMON,
) -> DrawnTray:
    """Draw `count` beetles, none touching, taking each name in `species` in turn and then shuffling.

    size_mm: the tray's width and height. By default it is just large enough.
    """
    rng = np.random.default_rng(seed)
    forms = [SPECIES[species[turn % len(species)]].individual(rng) for turn in rng.permutation(count)]
    turns = rng.normal(0, _TURN_SPREAD, (count, len(VIEWS)))
    sprites = [
        [draw_beetle(form, px_per_mm, turn[side], bool(side), pose) for side in range(len(VIEWS))]
        for form, turn, pose in zip(forms, turns, rng.integers(2**32, size=count), strict=True)
    ]
    boxes = (
        np.array([np.maximum(back.size, belly.size) for back, belly in sprites]).reshape(-1, 2) / px_per_mm
    )
    card = draw_chart(chart_pitch * px_per_mm)
    size, centres = _arrange(boxes, (card.size / px_per_mm + _GAPS_MM[-1]) * chart, size_mm)
    width, height = np.rint(size * px_per_mm).astype(int)

    truth = pd.DataFrame(
        [(form.name, form.name.split()[0], form.tribe, form.length) for form in forms],
        columns=["taxon", "genus", "tribe", "body_length"],
    )
    photos = []
    for side, view in enumerate(VIEWS):
        photo = np.tile(np.array(TILE, np.uint8), (height, width, 1))
        shift = side * rng.uniform(-_TRAY_SHIFT_MM, _TRAY_SHIFT_MM, 2)
        if chart:
            top_right = (shift + np.array([size[0] - _MARGIN_MM, _MARGIN_MM])) * px_per_mm
            lay(photo, card, np.rint(top_right - (card.size[0], 0)).astype(int), px_per_mm)
        facts = []
        for views, centre in zip(sprites, centres, strict=True):
            place = (centre + shift + rng.uniform(-_NUDGE_MM, _NUDGE_MM, 2)) * px_per_mm
            corner = np.rint(place - views[side].size / 2).astype(int)
            lay(photo, views[side], corner, px_per_mm)
            facts.append(_measured(views[side], corner, px_per_mm))
        truth[[f"{name}_{view}" for name in ("x", "y", "area")]] = np.reshape(facts, (-1, 3))
        expose(photo, rng)
        photos.append(photo)
    return DrawnTray(photos[0], photos[1], truth)

"""Drawn trays for the tests of imaging and extraction."""

from functools import cache

import numpy as np
from PIL import Image

from morpho.showcase.trays import draw_tray

PX_PER_MM = 10


@cache
def tray(seed=0, count=8, chart=False):
    """Shared between tests, so copy a picture before drawing on it."""
    return draw_tray(seed, count, px_per_mm=PX_PER_MM, chart=chart)


def save(path, picture, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.ascontiguousarray(picture)).save(path, compress_level=1, **options)
    return path


def nearest(found, truth, view="dorsal"):
    """The row of `found` that lies at each row of `truth`."""
    ours, theirs = (
        table[f"x_{view}"].to_numpy() + 1j * table[f"y_{view}"].to_numpy() for table in (found, truth)
    )
    return found.iloc[np.nanargmin(abs(theirs[:, None] - ours), axis=1)].reset_index(drop=True)

"""Where the public data lie, and the outlines of the specimens in them."""

import os
from pathlib import Path

import numpy as np

from morpho.imaging.background import border_background
from morpho.imaging.masks import as_mask
from morpho.imaging.particles import particles_in
from morpho.imaging.photo import read_photo
from morpho.imaging.segment import find_objects
from morpho.imaging.single import main_specimen

DATA = Path(os.environ.get("MORPHO_DATA", Path(__file__).parents[2] / "shared" / "data"))
PART_COLOURS = {"head": (1, 0, 0), "pronotum": (0, 1, 0), "elytra": (0, 0, 1)}


def carabid_parts():
    """For each carabid: the whole animal as one particle, and a boolean mask of each body part."""
    for path in sorted((DATA / "carabid-parts" / "masks").glob("*.png")):
        drawn = read_photo(path).values > 100
        (whole,) = main_specimen(particles_in(as_mask(drawn.any(axis=2))))
        yield whole, {part: (drawn == colour).all(axis=2) for part, colour in PART_COLOURS.items()}


def bycatch_outlines():
    """For each by-catch crop: its pitfall event, its group and its particle."""
    import pandas as pd

    for row in pd.read_csv(DATA / "neon-bycatch" / "specimens.csv").itertuples():
        photo = read_photo(DATA / "neon-bycatch" / "images" / row.Label)
        found = find_objects(photo, border_background(photo), np.ones(photo.preview.shape[:2], np.uint8))
        for particle in main_specimen(found):
            yield row.Event, row.order_plus, particle

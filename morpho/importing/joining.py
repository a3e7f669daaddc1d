"""From the rows of several files to one row per view, and from those to one row per specimen."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from morpho.errors import MorphoError, some_of
from morpho.importing.sources import FILE, PAIRED, REPEAT, VIEW
from morpho.tables.schema import CHANNELS, VIEWS

log = logging.getLogger(__name__)

_KEY = ["tray", VIEW, "number", REPEAT]
# Two files about the same specimens agree on these. Area may differ, by its holes.
_WITNESSES = ("circularity", "aspect_ratio", *(f"{channel}_mean" for channel in CHANNELS))
_AGREEMENT = 0.051  # one decimal


def one_row_per_view(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join the files that hold the shapes and each channel of a tray, row number by row number."""
    # Where files overlap, the one with the outlines has the say.
    rows = pd.concat(sorted(parts, key=lambda part: "perimeter" not in part), ignore_index=True)
    if not rows.duplicated(_KEY).any():
        return rows
    distinct = rows.drop_duplicates([*_KEY, FILE])
    files = distinct.groupby(_KEY)[FILE].transform("size")
    short = files < distinct.groupby(["tray", VIEW])[FILE].transform("nunique")
    by_key = rows.groupby(_KEY, sort=False)
    witnesses = by_key[[column for column in _WITNESSES if column in rows]]
    differing = (witnesses.transform("max") - witnesses.transform("min") > _AGREEMENT).any(axis=1)
    for wrong, cause in ((short, "is not in all of them"), (differing, "has other values in each")):
        if wrong.any():
            tray, view, number = rows.loc[wrong.index[wrong], ["tray", VIEW, "number"]].iloc[0]
            names = rows[FILE][(rows["tray"] == tray) & (rows[VIEW] == view)].unique()
            raise MorphoError(
                f"{some_of(names)} are all about tray {tray} ({view}), but row {number} {cause}. "
                "Measure the same ROIs for each, or give files of different trays different names."
            )
    return by_key.first().reset_index()


def _by_position(tray: str, dorsal: pd.DataFrame, ventral: pd.DataFrame) -> list[tuple[int, int, bool]]:
    from morpho.imaging.pairing import pair_views

    places = [view[["x", "y", "area"]].to_numpy() for view in (dorsal, ventral)]
    files = some_of({*dorsal[FILE], *ventral[FILE]})
    cure = "If a column gives each specimen the same number in both views, name it with --map number=COLUMN."
    if not all(np.isfinite(place).all() and (place[:, 2] > 0).all() for place in places):
        raise MorphoError(
            f"{files}: the views of tray {tray} cannot be paired without X, Y and Area, since ImageJ numbers "
            f"each photo anew. Measure them with 'Centroid' ticked. {cure}"
        )
    if (pairs := pair_views(*places)) is None:
        raise MorphoError(f"{files}: the two views of tray {tray} do not show the same layout. {cure}")
    return [(dorsal.index[pair.dorsal], ventral.index[pair.ventral], pair.doubtful) for pair in pairs]


def find_partners(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """For each row, the row that leads its specimen (the dorsal one, if any), and any doubt about that."""
    leader, doubtful = rows.index.to_series(), pd.Series(False, rows.index)
    stated = rows[rows[PAIRED]].sort_values(VIEW, kind="stable")
    leader[stated.index] = (
        leader[stated.index].groupby([stated[c] for c in _KEY if c != VIEW]).transform("first")
    )
    for tray, part in rows[~rows[PAIRED]].groupby("tray"):
        dorsal, ventral = (part[part[VIEW] == view] for view in VIEWS)
        if len(dorsal) and len(ventral):
            for back, belly, doubt in _by_position(str(tray), dorsal, ventral):
                leader[belly], doubtful[back] = back, doubt
    return leader, doubtful


def unique_numbers(specimens: pd.DataFrame) -> pd.Series:
    """The specimens' numbers. One that its tray has had already is replaced by the next free one."""
    trays, numbers = specimens["tray"], specimens["number"]
    again = specimens.duplicated(["tray", "number"])
    if (repeated := again & (specimens[REPEAT] > 0)).any():
        log.warning(
            f"{repeated.sum()} rows repeat a number on their tray ({some_of(trays[repeated].unique())}), "
            "and were given new ones."
        )
    return numbers.mask(again, numbers.groupby(trays).transform("max") + again.groupby(trays).cumsum())

"""Whether each channel's statistics can come from the specimen in their row.

RawIntDen / Mean is the number of pixels that a channel was measured on. It must be the same for all
channels, at least the specimen's area, and at most its convex hull, since only holes can add to it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from morpho.importing.precision import rounding
from morpho.tables.schema import CHANNELS

# ImageJ's hull of a hand-drawn outline is not made of whole pixels, and a scale is seldom typed exactly.
_AREA_SLACK = 0.01
_BRIGHTEST = 255
# A photo's colours are a reordering of its rows if this many find an owner, and decoys seldom do.
_OWNED, _BY_CHANCE, _DECOY, _LEAST_ROWS = 0.9, 0.3, 1.01, 5


class Fault(NamedTuple):
    """Rows that contradict themselves, and the measurement or the channel not to be trusted there."""

    rows: pd.Series
    suspect: str
    problem: str


def pixel_count(view: pd.DataFrame, channel: str) -> tuple[pd.Series, pd.Series]:
    """How many pixels a channel was measured on, and the relative error of that count."""
    mean, total = view[f"{channel}_mean"], view[f"{channel}_rawintden"]
    return (total / mean).where(mean > 0), rounding(mean) + rounding(total)


def count_bounds(view: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The least and most area, in the table's unit, that a specimen's colours can have been measured on."""
    slack = _AREA_SLACK + rounding(view["area"])
    hull = view["area"] / view["solidity"] * (1 + slack + rounding(view["solidity"]))
    return view["area"] * (1 - slack), hull.fillna(np.inf)


def impossible_statistics(view: pd.DataFrame) -> Iterator[Fault]:
    """Statistics that no set of 8-bit values can have."""
    for channel in CHANNELS:
        mean, sd, low, high = (view[f"{channel}_{name}"] for name in ("mean", "sd", "min", "max"))
        levels = pd.concat([mean, sd, low, high], axis=1)
        outside = ((levels < 0) | (levels > _BRIGHTEST)).any(axis=1)
        yield Fault(outside, channel, f"a colour is not on the scale 0-{_BRIGHTEST}")
        unordered = (mean < low - 0.5) | (mean > high + 0.5) | (low > high) | (sd > high - low + 0.5)
        yield Fault(unordered & ~outside, channel, "a colour's mean or SD does not fit its range")


def misfitting_intden(view: pd.DataFrame, px_per_unit: pd.Series) -> Iterator[Fault]:
    """Without a scale IntDen cannot be worked out anew, but IntDen / Mean must still be the area."""
    least, most = count_bounds(view)
    for channel in CHANNELS:
        intden, mean = view[f"{channel}_intden"], view[f"{channel}_mean"]
        area, error = intden / mean, rounding(intden) + rounding(mean)
        wrong = px_per_unit.isna() & ((area * (1 + error) < least) | (area * (1 - error) > most))
        yield Fault(wrong, f"{channel}_intden", "IntDen / Mean is not the specimen's area")


def _reordered(strays: pd.Series, errors: pd.Series, areas: pd.Series, photos: pd.Series) -> pd.Series:
    """Which stray counts are on a photo where nearly all of them are exactly another specimen's area.

    Holes are then not what set them apart from their own.
    """
    known = pd.DataFrame({"photo": photos, "count": strays, "error": errors}).dropna().sort_values("count")
    owners = pd.DataFrame({"photo": photos, "area": areas}).dropna().sort_values("area")

    def owned(factor: float) -> pd.Series:
        wanted = known.assign(count=known["count"] * factor)
        found = pd.merge_asof(
            wanted, owners, left_on="count", right_on="area", by="photo", direction="nearest"
        )
        return ((found["count"] / found["area"] - 1).abs() <= found["error"]).groupby(found["photo"]).mean()

    proven = (
        (owned(1) >= _OWNED) & (owned(_DECOY) <= _BY_CHANCE) & (known.groupby("photo").size() >= _LEAST_ROWS)
    )
    return strays.notna() & photos.isin(proven.index[proven])


def foreign_channels(view: pd.DataFrame, px_per_unit: pd.Series, photos: pd.Series) -> Iterator[Fault]:
    """Channels measured on another specimen, as happens when tables are pasted side by side."""
    counts = {channel: pixel_count(view, channel) for channel in CHANNELS}
    least, most = (bound * px_per_unit**2 for bound in count_bounds(view))

    def differ(one: str, other: str) -> pd.Series:
        return (counts[one][0] / counts[other][0] - 1).abs() > counts[one][1] + counts[other][1]

    misfit, credit = {}, {}
    for channel, (count, error) in counts.items():
        misfit[channel] = (count * (1 + error) < least) | (count * (1 - error) > most)
        pixels, slack = view["area"] * px_per_unit**2, error + rounding(view["area"])
        exact = (count / pixels - 1).abs() <= slack
        misfit[channel] |= _reordered(count.mask(exact), slack, pixels, photos)
        allies = sum(~differ(channel, other) for other in CHANNELS)
        # Between channels that disagree, trust goes in this order: to one that matches the area, to
        # one that fits more often throughout the table, and to the majority.
        credit[channel] = (1000 * exact - 100 * round(misfit[channel].mean(), 1) + allies).mask(
            misfit[channel]
        )
    for channel in CHANNELS:
        outvoted = [differ(channel, other) & (credit[other] >= credit[channel]) for other in CHANNELS]
        yield Fault(
            misfit[channel] | pd.concat(outvoted, axis=1).any(axis=1),
            channel,
            "colours were measured on another outline (RawIntDen / Mean is not this one's number of pixels)",
        )

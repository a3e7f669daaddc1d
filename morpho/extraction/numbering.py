"""Keeping each specimen's number when a labelled tray is measured again, so that labels stay true."""

from dataclasses import dataclass

import numpy as np

# Furthest shift of the centre, as a share of the square root of the area, and greatest ratio of areas.
_SAME_PHOTO = (0.3, 1.6)
# A new photo under the old name may show other beetles laid out on the same grid.
_CHANGED_PHOTO = (0.03, 1.05)


@dataclass(frozen=True)
class Anchor:
    """Where a numbered specimen lay, in the pixels of the photo with this fingerprint."""

    number: int
    view: str
    photo: str
    x: float
    y: float
    area: int


def lasting_numbers(specimens: list[list[Anchor]], earlier: list[Anchor]) -> list[int]:
    """For each specimen, given as its anchors, its earlier number if that is sure, or an unused one."""
    claims: list[set[int]] = []
    numbers, views, photos, xs, ys, areas = (
        np.array([getattr(a, name) for a in earlier]) for name in Anchor.__annotations__
    )
    for anchors in specimens:
        found: set[int] = set()
        for anchor in anchors:
            shift, ratio = np.where((photos == anchor.photo)[:, None], _SAME_PHOTO, _CHANGED_PHOTO).T
            near = np.hypot(xs - anchor.x, ys - anchor.y) <= shift * np.sqrt(np.minimum(areas, anchor.area))
            alike = np.abs(np.log(areas / anchor.area)) <= np.log(ratio)
            # The dorsal view comes first, and decides: a mended pair changes the ventral one.
            if (views == anchor.view).any() and not found:
                found = set(numbers[near & alike & (views == anchor.view)].tolist())
            if anchor.view == "dorsal" and "dorsal" in views:
                break
        claims.append(found)
    unused = max(numbers.tolist(), default=0)
    claimed = [number for found in claims for number in found]
    result = []
    for found in claims:
        sure = len(found) == 1 and claimed.count(min(found)) == 1
        unused += not sure
        result.append(min(found) if sure else unused)
    return result


def specimen_id(tray: str, number: int) -> str:
    """The name by which tables and crops know a specimen."""
    return f"{tray}_{number:03}"

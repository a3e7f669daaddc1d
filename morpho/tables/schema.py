"""Names and units of the columns of specimens.csv."""

from collections.abc import Iterable
from typing import Literal

VIEWS = ("dorsal", "ventral")
CHANNELS = ("red", "green", "blue")
CHANNEL_STATISTICS = ("mean", "sd", "min", "max", "intden", "rawintden", "skew", "kurtosis")

# `colour` is "corrected" or "stored": the two must not be mixed in one model.
IDENTITY = ("specimen_id", "tray", "number", "site", "sample", "date", "unit", "px_per_mm", "colour", "flags")
PLACEMENT = ("image", "x", "y")

# Each descriptor maps to the power of length in its unit: 1 for mm, 2 for mm², 0 for none.
PAPER: dict[str, int] = {
    "area": 2,
    **dict.fromkeys(("perimeter", "width", "height", "feret", "min_feret"), 1),
    **dict.fromkeys(("circularity", "aspect_ratio", "roundness", "solidity"), 0),
    **{f"{c}_{s}": 2 if s == "intden" else 0 for c in CHANNELS for s in CHANNEL_STATISTICS},
}
ELLIPSE: dict[str, int] = {"major": 1, "minor": 1}
ADDED: dict[str, int] = {
    "body_area": 2,
    **dict.fromkeys(("body_length", "body_width", "elytra_length", "elytra_width"), 1),
}
DESCRIPTORS = PAPER | ELLIPSE | ADDED

# These say how a specimen lay on the tray, so they are never features.
ANGLES = ("angle", "feret_angle")

FeatureSet = Literal["paper", "full"]


def view_columns(view: str, features: FeatureSet) -> list[str]:
    """The columns that extraction writes for one view, in order."""
    names = [*PLACEMENT, *PAPER, *ELLIPSE, *ANGLES, *(ADDED if features == "full" else ())]
    return [f"{name}_{view}" for name in names]


def split_view(column: str) -> tuple[str, str | None]:
    """Split `area_dorsal` into `area` and `dorsal`; the view is None for other columns."""
    name, _, view = column.rpartition("_")
    return (name, view) if view in VIEWS else (column, None)


def descriptor_columns(columns: Iterable[str], features: FeatureSet = "full") -> list[str]:
    """Those of `columns` that are features of the given set, in the schema's order."""
    present = set(columns)
    names = PAPER if features == "paper" else DESCRIPTORS
    return [column for view in VIEWS for name in names if (column := f"{name}_{view}") in present]


def is_numeric(column: str) -> bool:
    """Whether a column of a specimen table holds measurements."""
    name, view = split_view(column)
    if view is None:
        return column == "px_per_mm"
    return name in DESCRIPTORS or name in (*ANGLES, "x", "y")

"""Names and units of the columns of specimens.csv."""

from collections.abc import Iterable
from typing import Literal

VIEWS = ("dorsal", "ventral")
CHANNELS = ("red", "green", "blue")
CHANNEL_STATISTICS = ("mean", "sd", "min", "max", "intden", "rawintden", "skew", "kurtosis")

# `colour` is "corrected" or "stored": the two must not be mixed in one model.
IDENTITY = ("specimen_id", "tray", "number", "site", "sample", "date", "unit", "px_per_mm", "colour", "flags")

# Each descriptor maps to the power of length in its unit: 1 for mm, 2 for mm², 0 for none.
PAPER: dict[str, int] = {
    "area": 2,
    **dict.fromkeys(("perimeter", "width", "height", "feret", "min_feret"), 1),
    **dict.fromkeys(("circularity", "aspect_ratio", "roundness", "solidity"), 0),
    **{f"{c}_{s}": 2 if s == "intden" else 0 for c in CHANNELS for s in CHANNEL_STATISTICS},
}
ELLIPSE: dict[str, int] = {"major": 1, "minor": 1}

PROFILE_STEPS = 12
HARMONICS = range(2, 8)
RINGS = range(1, 4)
REGIONS = ("body", "front", "middle", "rear", "centre", "margin", "limbs")
PERCENTILES = (5, 50, 95)
BANDS = range(1, 5)
PATTERNS = range(10)
SHADE_STEPS = 8
LINKS = ("link_l_a", "link_l_b", "link_l_depth", "link_a_b", "link_a_depth", "link_b_depth")
DARKEST = (25, 50, 75)
RELIEFS = range(1, 4)
FORMS = ("light_spot", "light_line", "saddle", "dark_line", "dark_spot")


def _plain(*names: str) -> dict[str, int]:
    return dict.fromkeys(names, 0)


# What `--features full` adds, by family. docs/columns.md defines each.
FAMILIES: dict[str, dict[str, int]] = {
    "body": {
        **dict.fromkeys(("body_length", "body_width", "body_thickness"), 1),
        "body_area": 2,
        **dict.fromkeys(("elytra_length", "elytra_width", "pronotum_length", "pronotum_width"), 1),
        **_plain(
            "body_aspect", "body_circularity", "body_solidity", "body_symmetry", "body_bend", "waist_depth"
        ),
        **_plain(*(f"profile_{step + 1:02}" for step in range(PROFILE_STEPS))),
    },
    "outline": _plain(*(f"fourier_{n}_{axis}" for n in HARMONICS for axis in ("major", "minor"))),
    "limbs": {
        **_plain("limb_share", "limb_count", "limb_reach", "limb_length", "limb_thickness", "limb_loops"),
        **_plain(*(f"limb_crossings_{ring}" for ring in RINGS)),
    },
    "colour": {
        **_plain(*(f"lab_{axis}_{region}" for region in REGIONS for axis in "lab")),
        **_plain(*(f"lab_{axis}_p{percent:02}" for axis in "lab" for percent in PERCENTILES)),
        **_plain("lab_l_sd", "lab_a_sd", "lab_b_sd", "lab_chroma", "gloss"),
    },
    "texture": {
        **_plain(*(f"{kind}_{band}" for kind in ("texture", "stripes") for band in BANDS)),
        **_plain("mottling_a", "mottling_b", "banding"),
        **_plain(*(f"pattern_{code}" for code in PATTERNS)),
    },
    "markings": {
        **_plain(*(f"shade_{step + 1}" for step in range(SHADE_STEPS)), *LINKS),
        **_plain(
            *(
                f"dark_{percent}_{what}"
                for percent in DARKEST
                for what in ("spread", "elongation", "pieces", "largest", "thickness")
            )
        ),
        **_plain(*(f"relief_{scale}_{what}" for scale in RELIEFS for what in (*FORMS, "strength"))),
    },
}
ADDED = {name: power for family in FAMILIES.values() for name, power in family.items()}
DESCRIPTORS = PAPER | ELLIPSE | ADDED

# These say how a specimen lay on the tray, so they are never features.
ANGLES = ("angle", "feret_angle")

FeatureSet = Literal["paper", "full"]


def measured_names(features: FeatureSet) -> list[str]:
    """What extraction measures in one view, in the order of the columns."""
    return ["x", "y", *PAPER, *ELLIPSE, *ANGLES, *(ADDED if features == "full" else ())]


def view_columns(view: str, features: FeatureSet) -> list[str]:
    """The columns that extraction writes for one view, in order."""
    return [f"{name}_{view}" for name in ("image", *measured_names(features))]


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

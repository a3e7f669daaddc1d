"""The public tables that the identification benchmarks and the ready model use, under morpho's names."""

from pathlib import Path

import pandas as pd

from benchmarks.public_data import DATA
from morpho.tables.schema import CHANNELS, DESCRIPTORS, VIEWS, descriptor_columns, split_view

_SHAPE = {
    "Area_SQ_mm": "area",
    "Perimeter": "perimeter",
    "BBWidth": "width",
    "BBHeight": "height",
    "Feret": "feret",
    "MinFeret": "min_feret",
    "Circ": "circularity",
    "AR": "aspect_ratio",
    "Round": "roundness",
    "Solidity": "solidity",
    "MajorAxis": "major",
    "MinorAxis": "minor",
}
_COLOUR = {"stddev": "sd", "kurt": "kurtosis", "rawintdens": "rawintden"} | {
    name: name for name in ("mean", "min", "max", "intden", "skew")
}
_RANKS = ("Group", "Genus", "Subtribe", "Tribe", "Supertribe", "Subfamily", "Family")


def carabids(data: Path = DATA) -> pd.DataFrame:
    """All 3,130 NEON ground beetles, with their values as published."""
    names = {"Unnamed: 0": "specimen_id", "ImageLabel": "tray", "IL_Site": "site", "SpeciesName": "taxon"}
    names |= {rank: rank.lower() for rank in _RANKS}
    per_view = _SHAPE | {f"{a}_{c.title()}": f"{c}_{b}" for c in CHANNELS for a, b in _COLOUR.items()}
    names |= {f"{a}_{view.title()}": f"{b}_{view}" for view in VIEWS for a, b in per_view.items()}
    table = pd.read_csv(data / "neon-carabids" / "features.csv", usecols=list(names))
    return table.rename(columns=names).astype({"specimen_id": str})


def common(rows: pd.DataFrame) -> pd.Series:
    """Which rows belong to the paper's species: those with over 30 specimens."""
    return rows.groupby("taxon")["taxon"].transform("size") > 30


def falsified(rows: pd.DataFrame, scale: float = 1, exposure: float = 1, red: float = 1) -> pd.DataFrame:
    """The same specimens as a wrong scale, exposure or white balance would have measured them."""
    changed = {}
    for column in descriptor_columns(rows):
        name = split_view(column)[0]
        factor = scale ** DESCRIPTORS[name]
        if name.startswith(CHANNELS) and not name.endswith(("skew", "kurtosis")):
            factor *= exposure * (red if name.startswith("red") else 1)
        changed[column] = rows[column] * factor
    return rows.assign(**changed)

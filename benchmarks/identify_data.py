"""The public tables that the identification benchmarks and the ready model use, under morpho's names."""

import os
from pathlib import Path

import pandas as pd

from morpho.tables.schema import CHANNELS, VIEWS

DATA = Path(os.environ.get("MORPHO_DATA", Path(__file__).parents[2] / "shared" / "data"))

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

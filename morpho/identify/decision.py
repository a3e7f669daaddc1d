"""From probabilities to the columns of predictions.csv."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from morpho.identify.taxonomy import Taxonomy

TOP = ("", "_2", "_3")


def top_three(probabilities: np.ndarray, taxa: Sequence[str]) -> dict[str, Any]:
    """The three most probable taxa of each row, empty where fewer are possible."""
    names = np.array([*taxa, None], dtype=object)
    left = probabilities.copy()
    rows = np.arange(len(left))
    columns: dict[str, Any] = {}
    for suffix in TOP:
        best = left.argmax(axis=1)
        possible = left[rows, best] > 0
        columns[f"taxon{suffix}"] = names[np.where(possible, best, -1)]
        columns[f"probability{suffix}"] = np.where(possible, left[rows, best], np.nan)
        left[rows, best] = 0
    return columns


def lineage_columns(probabilities: np.ndarray, taxa: Sequence[str], taxonomy: Taxonomy) -> dict[str, Any]:
    """The lineage of each row's best taxon, with the summed probability of each clade in it."""
    best = probabilities.argmax(axis=1)
    columns: dict[str, Any] = {}
    for rank in taxonomy.ranks:
        if rank != "species":
            sums = (probabilities * taxonomy.same_clade(taxa, rank)[best]).sum(axis=1)
            columns[rank] = np.where(sums > 0, taxonomy.names_at(taxa, rank)[best], None)
            columns[f"{rank}_probability"] = np.where(sums > 0, np.minimum(sums, 1), np.nan)
    return columns

"""Rows that show one individual: frames that a column ties together, and near-duplicates."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from morpho.identify.features import Features
from morpho.identify.grouping import group_codes, group_means
from morpho.identify.probability import squared_distances

# Columns that name the individual on each of its frames, if the user names no other.
FRAME_COLUMNS = ("individual_id", "specimen")
# A near-duplicate lies within this share of the distance to the row's tenth neighbour of its taxon.
_NEAR, _NEIGHBOURS = 0.15, 10
# With fewer descriptors, different specimens agree by chance.
_LEAST_DESCRIPTORS = 8
_DISTANCES_AT_ONCE = 2**22


def linked(*groupings: np.ndarray) -> np.ndarray:
    """Codes for the groups that arise when rows that share a code in any grouping are put together."""
    rows = np.tile(np.arange(len(groupings[0])), len(groupings))
    firsts = [np.unique(codes, return_index=True, return_inverse=True) for codes in groupings]
    return _components(len(groupings[0]), rows, np.concatenate([first[back] for _, first, back in firsts]))


def _components(count: int, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    return connected_components(coo_array((np.ones(len(ones)), (ones, others)), (count, count)), False)[1]


def _near_duplicates(rows: pd.DataFrame, name: str) -> np.ndarray:
    features = Features.of(rows, name, "full", (), log_sizes=True)
    values = pd.DataFrame(features.matrix(rows, features.views, name))
    known = values.notna().to_numpy()
    taxa = group_codes(rows["taxon"])
    filled = values.fillna(values.groupby(taxa).transform("mean")).fillna(0).to_numpy()
    residuals = filled - group_means(filled, taxa)[taxa]
    residuals /= np.maximum(residuals.std(axis=0), 1e-9)

    shape = len(rows), _NEIGHBOURS + 1  # each row is its own nearest
    neighbours, distances = np.zeros(shape, int), np.full(shape, np.nan)
    comparable = np.flatnonzero(known.sum(axis=1) >= _LEAST_DESCRIPTORS)
    for _, members in pd.Series(comparable).groupby(taxa[comparable]):
        kin = members.to_numpy()
        count = min(shape[1], len(kin))
        for block in np.array_split(kin, len(kin) ** 2 // _DISTANCES_AT_ONCE + 1):
            apart = squared_distances(residuals[block], residuals[kin]) ** 0.5
            nearest = np.argpartition(apart, count - 1, axis=1)[:, :count]
            neighbours[block, :count] = kin[nearest]
            distances[block, :count] = np.take_along_axis(apart, nearest, axis=1)
    # A taxon with too few specimens borrows the usual distance of the others.
    own = pd.Series(distances.max(axis=1))
    reach = own.fillna(own.median()).fillna(np.sqrt(residuals.shape[1])).to_numpy()
    ones, places = np.nonzero(distances <= _NEAR * reach[:, None] + 1e-5)
    return _components(len(rows), ones, neighbours[ones, places])


def find_individuals(rows: pd.DataFrame, name: str, column: str | None) -> np.ndarray:
    """A code for each row, shared by the rows that show one individual."""
    usable = (c for c in FRAME_COLUMNS if c in rows and rows.groupby(c)["taxon"].nunique().max() == 1)
    column = column or next(usable, None)
    near = _near_duplicates(rows, name)
    return linked(near, group_codes(rows[column])) if column else near

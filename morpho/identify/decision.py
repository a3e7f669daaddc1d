"""From probabilities to answers: the top three, the lineage, and the rank that is safe to use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from morpho.identify.taxonomy import RANKS, Taxonomy

TOP = ("", "_2", "_3")

CONFIDENT = "confident"
SIMILAR = "similar taxa"
NOVEL = "may be an untrained taxon"
NEW_RECORD = "possible new record: not in the pool"
OUTSIDE = "may be a taxon outside the pool"
ALIEN = "unlike any trained taxon"
ODD_TRAY = "tray unlike the training data"
ODD_TABLE = "table unlike the training data"
UNMEASURED = "no usable measurements"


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


def _clade_sums(probabilities: np.ndarray, same_clade: np.ndarray, best: np.ndarray) -> np.ndarray:
    return np.minimum(np.einsum("ij,ij->i", probabilities, same_clade[best]), 1)


def lineage_columns(probabilities: np.ndarray, taxa: Sequence[str], taxonomy: Taxonomy) -> dict[str, Any]:
    """The lineage of each row's best taxon, with the summed probability of each clade in it."""
    best = probabilities.argmax(axis=1)
    columns: dict[str, Any] = {}
    for rank in taxonomy.ranks:
        if rank != "species":
            sums = _clade_sums(probabilities, taxonomy.same_clade(taxa, rank), best)
            columns[rank] = np.where(sums > 0, taxonomy.names_at(taxa, rank)[best], None)
            columns[f"{rank}_probability"] = np.where(sums > 0, sums, np.nan)
    return columns


@dataclass(frozen=True)
class Doubts:
    """What stands between each specimen's best taxon and a sure answer.

    novelty: the chance of an untrained taxon.
    kinship: by rank, the chance that an untrained taxon is still in the clade it was placed in.
    missed: the chance of a trained taxon that is not in the pool.
    veto: a reason to name nothing, or None.
    """

    novelty: np.ndarray
    kinship: Mapping[str, np.ndarray]
    missed: np.ndarray
    veto: np.ndarray


def identify(
    probabilities: np.ndarray,
    best: np.ndarray,
    taxa: Sequence[str],
    taxonomy: Taxonomy,
    doubts: Doubts,
    confidence: float,
) -> dict[str, Any]:
    """The finest clade of each row's `best` taxon that is sure enough, its rank, and why no finer one is."""
    names, ranks = np.full((2, len(best)), None, dtype=object)
    own_ranks = np.array([taxonomy.rank_of(taxon) for taxon in taxa], dtype=object)
    # The label "Amara sp." and a roll-up to that genus give one answer, "Amara".
    own_names = np.array([taxonomy.lineages[t].get(taxonomy.rank_of(t), t) for t in taxa], dtype=object)
    known = 1 - doubts.novelty
    open_to = pd.isna(doubts.veto)
    # A taxon is sure when it and the taxa inside it are, whatever its rank.
    itself = _clade_sums(probabilities, taxonomy.contains(taxa) | np.eye(len(taxa), dtype=bool), best)
    confident = open_to & (itself * known >= confidence)
    names[confident], ranks[confident] = own_names[best[confident]], own_ranks[best[confident]]
    waiting = open_to & ~confident
    for rank in RANKS[1:]:
        if rank in doubts.kinship:
            rows = np.flatnonzero(waiting)
            sums = _clade_sums(probabilities[rows], taxonomy.same_clade(taxa, rank), best[rows])
            sure = rows[sums * (known + doubts.novelty * doubts.kinship[rank])[rows] >= confidence]
            names[sure], ranks[sure], waiting[sure] = taxonomy.names_at(taxa, rank)[best[sure]], rank, False
    rivals = np.maximum(1 - itself - doubts.missed, 0)
    reasons = np.select(
        [
            confident,
            (doubts.missed > 0.5) & (doubts.novelty < 0.5),
            (doubts.novelty > 0.5) | (doubts.novelty >= np.maximum(rivals, doubts.missed)),
            doubts.missed > rivals,
        ],
        [CONFIDENT, NEW_RECORD, NOVEL, OUTSIDE],
        SIMILAR,
    )
    return {
        "identification": names,
        "identification_rank": ranks,
        "reason": np.where(open_to, reasons, doubts.veto),
    }

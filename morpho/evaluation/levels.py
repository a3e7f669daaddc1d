"""The levels at which answers are scored: the labels themselves, each higher rank, and a label map."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from morpho.errors import MorphoError, some_of
from morpho.identify.names import UNRANKED, name_key, tidy
from morpho.identify.taxonomy import Taxonomy
from morpho.tables.reading import TableSource, read_table

LIKE_FOR_LIKE = "like_for_like"
TOP = 3
_MAP_SPELLINGS = {
    "from": ("taxon", "label", "species", "scientificname", "name"),
    "to": ("scored_as", "maps_to", "group"),
}


def read_label_map(source: TableSource, taxonomy: Taxonomy) -> dict[str, str]:
    """For every taxon, the key of what it is scored as. An entry for a clade covers its members."""
    table = read_table(source, "label map", aliases=_MAP_SPELLINGS)
    table.require("from", "to")
    targets: dict[str, str] = {}
    for line, old, new in table.rows[["from", "to"]].dropna().itertuples():
        if targets.setdefault(name_key(old), name_key(new)) != name_key(new):
            raise MorphoError(f"{table.name}, line {line} gives {tidy(old)} a second meaning. Remove one.")
    found = {
        taxon: next(
            (targets[key] for key in map(name_key, (taxon, *lineage.values())) if key in targets), None
        )
        for taxon, lineage in taxonomy.lineages.items()
    }
    if not any(found.values()):
        raise MorphoError(
            f"{table.name} lists none of the labelled taxa ({some_of(found)}). Put them in its column 'from'."
        )
    return {taxon: target or name_key(taxon) for taxon, target in found.items()}


class Levels:
    """Each clade is coded by the position of its first member in `taxa`; -1 stands for none.

    `finest` is the level of the labels as given: "species" if they all are. `ranks` begins with it and
    holds every rank that tells some taxa apart.
    """

    def __init__(self, taxonomy: Taxonomy, label_map: Mapping[str, str] | None = None) -> None:
        taxa = sorted(taxonomy.lineages)
        self.taxa = pd.Index(taxa, dtype=object)
        self.finest = "species" if {taxonomy.rank_of(taxon) for taxon in taxa} == {"species"} else UNRANKED
        together = {rank: taxonomy.same_clade(taxa, rank) for rank in taxonomy.ranks}
        together = {self.finest: np.eye(len(taxa), dtype=bool)} | {
            rank: same
            for rank, same in together.items()
            if len(np.unique(same[same.any(axis=1)], axis=0)) > 1
        }
        self.ranks = list(together)
        if label_map:
            targets = np.array([label_map[taxon] for taxon in taxa], dtype=object)
            together[LIKE_FOR_LIKE] = targets[:, None] == targets
        self.names = list(together)
        self._clades = Taxonomy(
            {
                taxon: {level: taxa[same[at].argmax()] for level, same in together.items() if same[at].any()}
                for at, taxon in enumerate(taxa)
            }
        )

    def codes(self, taxa: Sequence[str] | pd.Series, level: str) -> np.ndarray:
        """The clade of each of these taxa."""
        positions, distinct = pd.factorize(np.asarray(taxa, dtype=object))
        return self.taxa.get_indexer(pd.Index(self._clades.names_at(distinct, level), dtype=object))[
            positions
        ]

    def answers(
        self, probabilities: pd.DataFrame, truth: pd.Series, level: str, *, by_sum: bool = False
    ) -> pd.DataFrame:
        """Score a model's (specimens, taxa) probabilities, for the specimens whose label has this level.

        The answer is the clade of the best taxon, as in predictions.csv, or `by_sum` the likeliest clade.
        """
        taxa, values = list(probabilities.columns), probabilities.to_numpy()
        rolled = self._clades.roll_up(values, taxa, level)
        # A last column of zeros serves the clades that the model lacks.
        clades = np.append(self.taxa.get_indexer(rolled.columns), -1)
        sums = np.column_stack([rolled.to_numpy(), np.zeros(len(values))])
        answer = clades[sums.argmax(axis=1)] if by_sum else self.codes(taxa, level)[values.argmax(axis=1)]
        answer = np.where(values.any(axis=1), answer, -1)
        true = self.codes(truth, level)
        of_answer, of_truth = (
            sums[np.arange(len(sums)), pd.Index(clades).get_indexer(pd.Index(codes))]
            for codes in (answer, true)
        )
        # Ties count against the truth.
        among_best = (of_truth > 0) & ((sums >= of_truth[:, None]).sum(axis=1) <= TOP)
        table = pd.DataFrame(
            {
                "row": truth.index,
                "rank": level,
                "truth": true,
                "answer": answer,
                "right": answer == true,
                "top3": among_best | (answer == true),
                "probability": of_answer,
                "truth_probability": of_truth,
                "trained": np.isin(true, clades),
            }
        )
        return table[true >= 0]

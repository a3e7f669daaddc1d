"""The local pools under which the held-out specimens are named a second time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from morpho.evaluation.data import Data
from morpho.identify.pools import Pool, read_pool
from morpho.tables.reading import TableSource


@dataclass(frozen=True)
class Pools:
    """`allowed` has a row per specimen and a column per taxon. `given` says that it is the user's."""

    pool: Pool
    allowed: pd.DataFrame
    given: bool

    def offer_choice(self, data: Data) -> np.ndarray:
        """Which specimens' pools hold more than one scored taxon. The others are right by default."""
        return (self.allowed[data.rows["taxon"][data.scored].unique()].sum(axis=1) > 1).to_numpy()


def choose_pools(data: Data, source: TableSource | None) -> Pools | None:
    """The user's pools, or else, as in the paper, the scored taxa found at each site.

    A test table without sites has one pool: the taxa that it shares with the training data.
    """
    sites = data.rows.reindex(columns=["site"])["site"].astype(object)
    given = source is not None
    if source is None:
        if sites[data.tested].isna().any():
            if data.tested.all() and data.learned.any():
                return None
            source = data.rows.loc[data.scored, ["taxon"]]
        else:
            # A site with only set-aside taxa needs an entry too.
            barren = data.tested & ~sites.isin(sites[data.scored].unique())
            source = data.rows.loc[data.scored | barren, ["site", "taxon"]]
    pool, taxa = read_pool(source), list(data.levels.taxa)
    allowed = np.zeros((len(sites), len(taxa)), bool)
    allowed[data.tested] = pool.allowed(taxa, data.taxonomy, sites[data.tested])
    return Pools(pool, pd.DataFrame(allowed, columns=taxa), given)

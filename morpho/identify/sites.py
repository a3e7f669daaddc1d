"""The sites that a model was trained at. Elsewhere, many more specimens are of untrained taxa."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from morpho.identify.names import site_key

_MOST_LOCAL_SHARE = 0.5


def _keys(rows: pd.DataFrame) -> pd.Series:
    sites = rows.reindex(columns=["site"])["site"].astype(object)
    return sites.map({site: site_key(str(site)) for site in sites.dropna().unique()})


@dataclass(frozen=True)
class Sites:
    """The sites by their keys.

    local_share: the share of training specimens whose taxon was found at no other site.
    foreign: whether the model is somebody else's, so that a specimen with no site is from a new one.
    """

    keys: Sequence[str] = ()
    local_share: float = 0
    foreign: bool = False

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Sites":
        """From labelled rows. One site alone does not show how sites differ."""
        keys = _keys(rows).dropna()
        if keys.nunique() < 2:
            return cls()
        local = keys.groupby(rows["taxon"]).transform("nunique") == 1
        return cls(sorted(keys.unique()), min(float(local.mean()), _MOST_LOCAL_SHARE))

    def caution(self, rows: pd.DataFrame, usual_share: float) -> np.ndarray:
        """How much a new site raises the log-odds that each specimen is untrained."""
        keys = _keys(rows)
        rise = np.log(max(self.local_share / (1 - self.local_share) / usual_share, 1))
        return rise * ((keys.notna() | self.foreign) & ~keys.isin(self.keys)).to_numpy()

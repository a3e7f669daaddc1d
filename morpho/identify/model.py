"""A fitted model, and its answers for a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from morpho.identify.decision import lineage_columns, top_three
from morpho.identify.estimators import Estimator
from morpho.identify.features import Features
from morpho.identify.pools import Pool, restrict
from morpho.identify.rig import Rig
from morpho.identify.taxonomy import Taxonomy

DEFAULT_CONFIDENCE = 0.95


@dataclass(frozen=True, repr=False)
class Model:
    """Everything that is needed to name specimens. `learners` is keyed by views, joined with '+'."""

    algorithm: str
    taxa: Sequence[str]
    counts: Sequence[int]
    taxonomy: Taxonomy
    rig: Rig
    features: Features
    learners: Mapping[str, Estimator]

    def probabilities(
        self,
        rows: pd.DataFrame,
        *,
        pool: Pool | None = None,
        independent: bool = False,
        name: str = "the table",
    ) -> pd.DataFrame:
        """One column per taxon, on the index of `rows`. A row without measurements is all zeros."""
        self.rig.check(rows, name)
        self.features.check(rows, name)
        present = self.features.views_present(rows)
        found = np.zeros((len(rows), len(self.taxa)))
        waiting = np.ones(len(rows), dtype=bool)
        for key, learner in self.learners.items():
            views = key.split("+")
            chosen = np.flatnonzero(waiting & np.all([present[view] for view in views], axis=0))
            waiting[chosen] = False
            found[np.ix_(chosen, learner.classes_)] = learner.predict_proba(
                self.features.matrix(rows.iloc[chosen], views, name)
            )
        if pool:
            sites = rows.reindex(columns=["site"])["site"]
            found = restrict(found, pool.allowed(self.taxa, self.taxonomy, sites)) * ~waiting[:, None]
        return pd.DataFrame(found, index=rows.index, columns=list(self.taxa))

    def predict(
        self,
        rows: pd.DataFrame,
        *,
        pool: Pool | None = None,
        confidence: float = DEFAULT_CONFIDENCE,
        independent: bool = False,
        name: str = "the table",
    ) -> pd.DataFrame:
        """The columns of predictions.csv, on the index of `rows`."""
        free = self.probabilities(rows, name=name).to_numpy()
        found = self.probabilities(rows, pool=pool, name=name).to_numpy() if pool else free
        table = rows.reindex(columns=["specimen_id", "tray", "site"]).assign(
            **top_three(found, self.taxa),
            **lineage_columns(found, self.taxa, self.taxonomy),
            taxon_unrestricted=top_three(free, self.taxa)["taxon"],
            novelty=np.nan,
        )
        sure = table["probability"] >= confidence
        return table.assign(
            identification=table["taxon"].where(sure),
            identification_rank=table["taxon"].where(sure).map(self.taxonomy.rank_of, na_action="ignore"),
            reason=np.where(sure, "confident", "unsure"),
        )

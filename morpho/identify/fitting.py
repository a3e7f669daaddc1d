"""Fitting a model to labelled rows, in memory."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from morpho.errors import MorphoError, UsageError
from morpho.identify.estimators import ALGORITHMS
from morpho.identify.features import Features
from morpho.identify.model import Model
from morpho.identify.rig import Rig
from morpho.identify.taxonomy import Taxonomy
from morpho.tables.schema import FeatureSet


def fit_model(
    rows: pd.DataFrame,
    taxonomy: Taxonomy,
    *,
    algorithm: str = "auto",
    features: FeatureSet = "full",
    covariates: Sequence[str] = (),
    seed: int = 0,
    name: str = "the table",
) -> Model:
    """Fit a model to rows that have `tray`, `taxon` and descriptors, as `load_labelled` gives them."""
    if algorithm not in ("auto", *ALGORITHMS):
        raise UsageError(f"There is no algorithm '{algorithm}'. Choose auto, {', '.join(ALGORITHMS)}.")
    taxa, labels = np.unique(rows["taxon"].to_numpy(object), return_inverse=True)
    if len(taxa) < 2:
        raise MorphoError(f"{name} has only one taxon. Label specimens of at least two.")
    rig = Rig.of(rows, name)
    used = Features.of(rows, name, features, covariates, log_sizes=algorithm == "auto")
    present = used.views_present(rows)
    learners = {}
    for views in [used.views, *([view] for view in used.views if len(used.views) > 1)]:
        if (has := np.all([present[view] for view in views], axis=0)).any():
            learners["+".join(views)] = ALGORITHMS.get(algorithm, ALGORITHMS["lda"])(seed=seed).fit(
                used.matrix(rows[has], views, name), labels[has], rows["tray"][has]
            )
    return Model(
        algorithm, list(taxa), np.bincount(labels).tolist(), taxonomy.only(taxa), rig, used, learners
    )

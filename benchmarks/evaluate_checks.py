"""How well `evaluate` finds wrong labels and repeated specimens that are planted in the carabid table.

python -m benchmarks.evaluate_checks
"""

import tempfile

import numpy as np
import pandas as pd

import morpho
from benchmarks.identify_data import carabids, common
from morpho.evaluation.duplicates import find_individuals
from morpho.tables.schema import descriptor_columns

PLANTED = 100


def wrong_labels(rows: pd.DataFrame, rng: np.random.Generator) -> None:
    """Give specimens the name of another species from their site, as a slip at the bench would."""
    local = rows.groupby("site")["taxon"].unique()
    chosen = rng.choice(rows.index[rows["site"].map(local.map(len)) > 1], PLANTED, replace=False)
    rows = rows.loc[:, ["specimen_id", "tray", "site", "taxon", *descriptor_columns(rows.columns)]]
    for row in chosen:
        rows.loc[row, "taxon"] = rng.choice(sorted({*local[rows["site"][row]]} - {rows["taxon"][row]}))
    with tempfile.TemporaryDirectory() as out:
        listed = morpho.evaluate(rows, algorithm="auto", out=out).suspects["specimen_id"]
    planted = listed.isin(rows["specimen_id"][chosen])
    print(f"Wrong labels: {planted.sum()} of {PLANTED} are among the {len(listed)} listed.")


def repeated_specimens(rows: pd.DataFrame, rng: np.random.Generator) -> None:
    """Add copies whose every descriptor is off by a share of its spread within species."""
    linked = len(rows) - len(np.unique(find_individuals(rows, "carabids", None)))
    print(f"Near-duplicates among the {len(rows)} real rows: {linked}.")
    columns = descriptor_columns(rows.columns)
    spread = rows.groupby("taxon")[columns].transform("std")
    for share in (0.02, 0.05, 0.1, 0.2):
        chosen = rng.choice(rows.index, PLANTED, replace=False)
        copies = rows.loc[chosen].copy()
        copies[columns] = copies[columns] + share * spread.loc[chosen] * rng.normal(
            size=(PLANTED, len(columns))
        )
        codes = find_individuals(pd.concat([rows, copies], ignore_index=True), "carabids", None)
        print(f"Copies off by {share} SD: {(codes[chosen] == codes[len(rows) :]).sum()} of {PLANTED} found.")


if __name__ == "__main__":
    table = carabids()
    table = table[common(table)].reset_index(drop=True)
    repeated_specimens(table, np.random.default_rng(0))
    wrong_labels(table, np.random.default_rng(0))

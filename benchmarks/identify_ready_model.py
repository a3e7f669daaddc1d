"""Rebuild the ready model `neon-carabids`, and measure it on held-out trays.

Run: python -m benchmarks.identify_ready_model
"""

import logging
from dataclasses import replace

import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.identify_accuracy import folds, safety
from benchmarks.identify_data import carabids
from morpho.identify.classifying import READY_FOLDER
from morpho.identify.fitting import fit_model
from morpho.identify.model import Model
from morpho.identify.model_file import save_model
from morpho.identify.specimens import load_labelled
from morpho.identify.taxonomy import Taxonomy

# The mean of one or two specimens would be little other than their rows.
LEAST_SPECIMENS = 3


def fitted(rows: pd.DataFrame, taxonomy: Taxonomy) -> Model:
    enough = rows.groupby("taxon")["taxon"].transform("size") >= LEAST_SPECIMENS
    model = fit_model(rows[enough], taxonomy, features="paper")
    return replace(model, sites=replace(model.sites, foreign=True))


def main() -> None:
    logging.disable(logging.WARNING)
    labelled = load_labelled(carabids())
    rows, taxonomy, truth = labelled.rows, labelled.taxonomy, labelled.rows["taxon"]
    # The table states no resolution, but its sums over pixels give it.
    pixels = rows["red_rawintden_dorsal"] / rows["red_mean_dorsal"]
    rows["px_per_mm"] = ((pixels / rows["area_dorsal"]) ** 0.5).groupby(rows["tray"]).transform("median")
    model = fitted(rows, taxonomy)
    save_model(model, READY_FOLDER / "neon-carabids.morpho")
    print(model, model.rig)
    print(", ".join(f"{taxon} ({count})" for taxon, count in zip(model.taxa, model.counts, strict=True)))
    figures = {}
    for group in ("tray", "site"):
        models = [(fitted(training, taxonomy), test) for training, test in folds(rows, group, 0)]
        answers = pd.concat(model.predict(test) for model, test in models).sort_index()
        siteless = pd.concat(model.predict(test.drop(columns="site")) for model, test in models).sort_index()
        trained = pd.concat(test["taxon"].isin(model.taxa) for model, test in models).sort_index()
        figures[f"{group}s held out"] = {
            "species": (answers["taxon"] == truth).mean(),
            "specimens of trained taxa": trained.mean(),
            "species, among those": (answers["taxon"] == truth)[trained].mean(),
            "macro-F1": f1_score(truth, answers["taxon"], average="macro"),
            "genus": (answers["genus"] == rows["genus"]).mean(),
            **safety(answers, truth, taxonomy, "at 0.95"),
            **safety(siteless, truth, taxonomy, "site not given"),
        }
    print(pd.DataFrame(figures).round(3).to_string())


if __name__ == "__main__":
    main()

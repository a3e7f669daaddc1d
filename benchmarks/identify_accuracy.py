"""Accuracy, calibration and caution of `auto` against LDA, on NEON ground beetles.

Five folds of whole trays, mean of three seeds. Run: python -m benchmarks.identify_accuracy
"""

import logging
from collections.abc import Iterator

import click
import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.identify_data import DATA, carabids, common
from morpho.identify.fitting import fit_model
from morpho.identify.folds import group_folds
from morpho.identify.grouping import group_codes
from morpho.identify.pools import read_pool
from morpho.identify.specimens import load_labelled
from morpho.identify.taxonomy import Taxonomy

CALIBRATION_BINS = 15
# Species that are wholly left out at a time, to see how a common untrained species is treated.
LEFT_OUT_EVERY = 5


def folds(rows: pd.DataFrame, group: str, seed: int) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    numbers = group_folds(group_codes(rows["taxon"]), group_codes(rows[group]), 5, seed)
    for number in range(5):
        yield rows[numbers != number], rows[numbers == number]


def calibration_error(answers: pd.DataFrame, truth: pd.Series) -> float:
    gap = answers["probability"] - (answers["taxon"] == truth)
    bins = (answers["probability"] * CALIBRATION_BINS).clip(upper=CALIBRATION_BINS - 1).astype(int)
    return gap.groupby(bins).sum().abs().sum() / len(gap)


def safety(answers: pd.DataFrame, truth: pd.Series, taxonomy: Taxonomy, label: str) -> dict[str, float]:
    given = answers.dropna(subset="identification")
    ranks = given["identification_rank"]
    true_names = [taxonomy.lineages[t].get(r, t) for t, r in zip(truth[given.index], ranks, strict=True)]
    right = given["identification"] == true_names
    return {
        f"{label}: identifications right": right.mean(),
        f"{label}: species identifications right": right[ranks == "species"].mean(),
        f"{label}: rightly named to species": right[ranks == "species"].sum() / len(answers),
    }


def figures(rows: pd.DataFrame, taxonomy: Taxonomy, algorithm: str, seed: int) -> dict[str, float]:
    usual = rows[common(rows)]
    site_pools = read_pool(usual[["site", "taxon"]])
    real_pools = read_pool(DATA / "neon-carabids" / "site_species.csv")
    species = np.random.default_rng(seed).permutation(usual["taxon"].unique())
    options = {"algorithm": algorithm, "features": "paper" if algorithm == "lda" else "full", "seed": seed}
    runs: dict[str, list[pd.DataFrame]] = {}
    for number, (training, test) in enumerate(folds(usual, "tray", seed)):
        model = fit_model(training, taxonomy, **options)
        whole_trays = rows[rows["tray"].isin(test["tray"])]
        if number == 0:
            whole_trays = rows[rows["tray"].isin(test["tray"]) | ~rows["tray"].isin(usual["tray"])]
        shuffled = test.assign(tray=np.random.default_rng(seed).permutation(test["tray"]))
        left_out = species[number::LEFT_OUT_EVERY]
        narrower = fit_model(training[~training["taxon"].isin(left_out)], taxonomy, **options)
        for name, answers in {
            "plain": model.predict(test),
            "site pools": model.predict(test, pool=site_pools),
            "real pools": model.predict(test, pool=real_pools),
            "shuffled": model.predict(shuffled),
            "independent": model.predict(test, independent=True),
            "dorsal only": model.predict(test.drop(columns=test.filter(like="_ventral").columns)),
            "rare untrained": model.predict(whole_trays),
            "rare untrained, real pools": model.predict(whole_trays, pool=real_pools),
            "common untrained": narrower.predict(test).assign(untrained=test["taxon"].isin(left_out)),
        }.items():
            runs.setdefault(name, []).append(answers)
    runs["all 63 taxa"] = [fit_model(a, taxonomy, **options).predict(b) for a, b in folds(rows, "tray", seed)]
    answers = {name: pd.concat(parts).sort_index() for name, parts in runs.items()}

    truth = usual["taxon"]
    right = {name: found["taxon"] == rows["taxon"][found.index] for name, found in answers.items()}
    scarce = usual.groupby(["tray", "taxon"])["taxon"].transform("size") <= 2
    choice = usual.groupby("site")["taxon"].transform("nunique") > 1
    rare, hidden = answers["rare untrained"], answers["common untrained"]
    return {
        "species": right["plain"].mean(),
        "macro-F1": f1_score(truth, answers["plain"]["taxon"], average="macro"),
        "calibration error": calibration_error(answers["plain"], truth),
        "site pools (sites with 2+ species)": right["site pools"][choice].mean(),
        "1-2 on their tray": right["plain"][scarce].mean(),
        **{
            n: right[n].mean()
            for n in ("real pools", "shuffled", "independent", "dorsal only", "all 63 taxa")
        },
        "rare untrained: AUROC": roc_auc_score(~common(rows), rare["novelty"]),
        **safety(rare, rows["taxon"], taxonomy, "rare untrained"),
        **safety(answers["rare untrained, real pools"], rows["taxon"], taxonomy, "the same, real pools"),
        "common untrained: AUROC": roc_auc_score(hidden["untrained"], hidden["novelty"]),
        **safety(hidden, truth, taxonomy, "common untrained"),
        **safety(answers["shuffled"], truth, taxonomy, "shuffled"),
        "refused as unlike the training data": answers["plain"]["reason"]
        .str.contains("training data")
        .mean(),
    }


@click.command(help=__doc__)
@click.option("--algorithm", "algorithms", multiple=True, default=["lda", "auto"])
@click.option("--seed", "seeds", multiple=True, default=[0, 1, 2])
def main(algorithms: list[str], seeds: list[int]) -> None:
    logging.disable(logging.WARNING)
    labelled = load_labelled(carabids())
    means = {
        algorithm: pd.DataFrame(
            [figures(labelled.rows, labelled.taxonomy, algorithm, s) for s in seeds]
        ).mean()
        for algorithm in algorithms
    }
    print(pd.DataFrame(means).round(3).to_string())


if __name__ == "__main__":
    main()

"""Accuracy on NEON pitfall by-catch, measured from its images, with whole sampling events held out.

Run: python -m benchmarks.identify_bycatch [specimens.csv]
Without a table from an earlier `morpho extract --single`, the images are measured first.
"""

import logging
import tempfile
from pathlib import Path

import click
import pandas as pd
from sklearn.metrics import f1_score

import morpho
from benchmarks.identify_accuracy import calibration_error, folds
from benchmarks.identify_data import DATA
from morpho.identify.fitting import fit_model
from morpho.identify.specimens import load_labelled

FOLDER = DATA / "neon-bycatch"


def measured() -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as out:
        morpho.extract(FOLDER / "images", single=True, px_per_mm=27, out=out)
        return pd.read_csv(Path(out) / "specimens.csv")


@click.command(help=__doc__)
@click.argument("table", required=False)
@click.option("--seed", "seeds", multiple=True, default=[0, 1, 2])
def main(table: str | None, seeds: list[int]) -> None:
    logging.disable(logging.WARNING)
    lab = pd.read_csv(FOLDER / "specimens.csv")
    names = pd.DataFrame(
        {
            "specimen_id": lab["Label"].str.removesuffix(".jpg"),
            "event": lab["Event"],
            "taxon": lab["order_plus"],
        }
    )
    labelled = load_labelled((pd.read_csv(table) if table else measured()).merge(names))
    rows, truth = labelled.rows, labelled.rows["taxon"]
    figures = []
    for seed in seeds:
        runs: dict[str, list[pd.DataFrame]] = {"lda": [], "auto": [], "auto --independent": []}
        for training, test in folds(rows, "event", seed):
            model = fit_model(training, labelled.taxonomy, seed=seed)
            runs["lda"].append(fit_model(training, labelled.taxonomy, algorithm="lda").predict(test))
            runs["auto"].append(model.predict(test))
            runs["auto --independent"].append(model.predict(test, independent=True))
        for name, parts in runs.items():
            answers = pd.concat(parts).sort_index()
            given = answers["identification"].notna()
            figures.append(
                {
                    "model": name,
                    "accuracy": (answers["taxon"] == truth).mean(),
                    "macro-F1": f1_score(truth, answers["taxon"], average="macro"),
                    "calibration error": calibration_error(answers, truth),
                    "identified": given.mean(),
                    "of those, right": (answers["identification"] == truth)[given].mean(),
                    "unlike the training data": answers["reason"].str.contains("training data").mean(),
                }
            )
    print(pd.DataFrame(figures).groupby("model").mean().round(3).to_string())


if __name__ == "__main__":
    main()

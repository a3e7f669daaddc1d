"""What `auto` says about NEON ground beetles whose scale or colours have been falsified.

Each table is a fifth of the trays, held out. Run: python -m benchmarks.identify_rigs
"""

import logging

import pandas as pd

from benchmarks.identify_accuracy import folds
from benchmarks.identify_data import carabids, common, falsified
from morpho.identify.fitting import fit_model
from morpho.identify.specimens import load_labelled

FAULTS: dict[str, dict[str, float]] = {
    "none": {},
    **{f"scale x {factor}": {"scale": factor} for factor in (0.4, 0.7, 0.8, 0.9, 1.1, 1.2, 1.3, 1.5, 2.45)},
    **{f"exposure x {factor}": {"exposure": factor} for factor in (0.7, 0.85, 1.15, 1.3)},
    "red x 1.1": {"red": 1.1},
}


def main() -> None:
    logging.disable(logging.WARNING)
    labelled = load_labelled(carabids())
    figures = []
    for training, test in folds(labelled.rows[common(labelled.rows)], "tray", 0):
        model = fit_model(training, labelled.taxonomy)
        for name, fault in FAULTS.items():
            rows = falsified(test, **fault)
            whole = model.predict(rows)
            by_tray = pd.concat([model.predict(tray) for _, tray in rows.groupby("tray")]).loc[test.index]
            found = {"fault": name, "best taxon right": whole["taxon"] == test["taxon"]}
            for label, answers in (("table", whole), ("lone tray", by_tray)):
                named = answers["identification_rank"] == "species"
                found[f"{label}: to species"] = named
                found[f"{label}: wrongly"] = named & (answers["taxon"] != test["taxon"])
            figures.append(pd.DataFrame(found))
    print(pd.concat(figures).groupby("fault", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()

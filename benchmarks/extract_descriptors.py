"""What each family of descriptors adds on the by-catch crops: python -m benchmarks.extract_descriptors

One fixed classifier, an RBF SVM, names the group with whole pitfall events held out: five folds, three seeds.
"""

import logging
import tempfile
import warnings

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import morpho
from benchmarks.public_data import DATA
from morpho.tables.schema import DESCRIPTORS, FAMILIES, PAPER


def score(table, lab, names):
    features = table[[f"{name}_dorsal" for name in names]].to_numpy(copy=True)
    sizes = [DESCRIPTORS[name] > 0 or name.endswith("rawintden") for name in names]
    features[:, sizes] = np.log(features[:, sizes] + 1e-3)
    model = make_pipeline(SimpleImputer(), StandardScaler(), SVC(C=10))
    scores = []
    for seed in range(3):
        folds = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
        named = cross_val_predict(model, features, lab.order_plus, groups=lab.Event, cv=folds)
        scores.append(
            (accuracy_score(lab.order_plus, named), f1_score(lab.order_plus, named, average="macro"))
        )
    return len(names), *np.mean(scores, axis=0)


if __name__ == "__main__":
    logging.getLogger("morpho").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "The least populated class")
    lab = pd.read_csv(DATA / "neon-bycatch" / "specimens.csv")
    with tempfile.TemporaryDirectory() as out:
        table = morpho.extract(DATA / "neon-bycatch" / "images", out=out, single=True, px_per_mm=27).specimens
    table = table.set_index("specimen_id").reindex(lab.Label.str.removesuffix(".jpg"))
    sets = {"paper": list(PAPER), "full": list(DESCRIPTORS)}
    for family, names in FAMILIES.items():
        sets[f"paper + {family}"] = [*PAPER, *names]
        sets[f"full - {family}"] = [name for name in DESCRIPTORS if name not in names]
    results = {title: score(table, lab, names) for title, names in sets.items()}
    print(pd.DataFrame(results, ["descriptors", "accuracy", "macro_f1"]).T.round(3))

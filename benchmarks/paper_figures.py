"""Our figures under the protocol of Blair et al. (2020), beside the published ones.

python -m benchmarks.paper_figures [--mended]
"""

import argparse
import tempfile

import morpho
from benchmarks.identify_data import DATA

# What each figure is, where it stands in metrics.csv, and its value in the paper.
PUBLISHED = (
    ("LDA, species", {"model": "lda"}, "84.6%"),
    ("LDA, subfamily", {"model": "lda", "rank": "subfamily"}, "about 99%"),
    ("LDA, with pools", {"model": "lda", "study": "pool"}, "95.6%"),
    (
        "LDA, rare species counted",
        {"model": "lda", "study": "set_aside", "subset": "counted_as_errors"},
        "75.4%",
    ),
    (
        "Naive Bayes, genus of novel species",
        {"model": "nb", "study": "set_aside", "subset": "in_trained_clades", "rank": "genus"},
        "49.3%",
    ),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mended", action="store_true", help="empty the values that import finds wrong")
    mended = parser.parse_args().mended
    with tempfile.TemporaryDirectory() as out:
        morpho.import_tables(DATA / "neon-carabids" / "features.csv", keep_faults=not mended, out=out)
        result = morpho.evaluate(protocol="paper", out=out)
    for name, place, published in PUBLISHED:
        wanted = {"study": "overall", "rank": "species", "subset": "all", "metric": "accuracy"} | place
        ((value, lower, upper),) = result.select(**wanted)[["value", "lower", "upper"]].to_numpy()
        print(f"{name:38}{published:>10}{value:8.1%} ({lower:.1%} to {upper:.1%})")
    species = result.select(study="overall", rank="species")
    print(species.pivot(index="model", columns="metric", values="value").round(3).to_string())
    ranks = result.select(study=["overall", "single_level"], metric="accuracy")
    print(ranks.pivot_table("value", ["model", "study"], "rank", sort=False).round(3).to_string())


if __name__ == "__main__":
    main()

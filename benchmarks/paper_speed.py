"""Time `morpho evaluate --protocol paper` against the same grid in R, both as whole processes.

    python -m benchmarks.paper_speed --repeats 2 --cores 2

Needs Debian's r-cran-mass, r-cran-class, r-cran-e1071, r-cran-randomforest and r-cran-nnet.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.identify_data import carabids


def timed(command: list[object], cores: int) -> float:
    limits = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": str(cores)}
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, env=os.environ | limits)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2, help="random splits, the same on both sides")
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table, theirs = Path(scratch, "carabids.csv"), Path(scratch, "r.csv")
        rows = carabids()
        rows.drop(columns=rows.filter(regex="^(major|minor)_").columns).to_csv(table, index=False)
        command = ["evaluate", table, "--protocol", "paper", "--repeats", options.repeats, "--out", scratch]
        ours = timed([sys.executable, "-m", "morpho", *command, "--jobs", options.cores], options.cores)
        script = Path(__file__).with_name("paper_protocol.R")
        r = timed(["Rscript", script, table, options.repeats, options.cores, theirs], options.cores)
        metrics = pd.read_csv(Path(scratch, "metrics.csv"))
        species = metrics.query("study == 'overall' and rank == 'species' and metric == 'accuracy'")
        both = pd.read_csv(theirs, index_col="model")[["taxon", "seconds"]]
    both.columns = ["R accuracy", "R seconds per split"]
    print(both.assign(**{"morpho accuracy": species.set_index("model")["value"]}).round(3))
    print(
        f"{options.repeats} splits, {options.cores} cores: morpho {ours:.1f} s, R {r:.1f} s, {r / ours:.1f}x"
    )


if __name__ == "__main__":
    main()

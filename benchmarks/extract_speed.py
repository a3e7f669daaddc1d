"""Extraction against ImageJ on 50-megapixel TIFFs, in one run: python -m benchmarks.extract_speed

Needs Linux with Debian's imagej, xvfb and time, and the baseline macro that lies beside the public data.
Each figure is the median of several rounds in which the two programs take turns.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from benchmarks.public_data import DATA
from morpho.imaging.decoding import decode

BASELINE = DATA.parent / "imagej-baseline.ijm"
ROUNDS = 5
TRAYS = 12


def timed(command):
    """Seconds, the peak memory of its largest process in MB, and what it printed."""
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *map(str, command)], capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024, done.stdout


def imagej(macro, argument=""):
    java = ["java", "-Xmx4g", "-cp", "/usr/share/java/ij.jar", "ij.ImageJ"]
    return timed(["xvfb-run", "-a", *java, "-batch", macro, argument])


def extract(folder, *arguments):
    shutil.rmtree(folder / "out", ignore_errors=True)
    return timed([sys.executable, "-m", "morpho", "extract", "-o", folder / "out", *arguments])[:2]


def write_trays(folder):
    """Twelve different files: both composed views, each mirrored four ways, then four at a slight offset."""
    views = [decode(DATA / "composed" / f"apart_{view}.jpg").values for view in ("dorsal", "ventral")]
    turns = [np.s_[:, :], np.s_[::-1], np.s_[:, ::-1], np.s_[::-1, ::-1], np.s_[3:, 5:], np.s_[:4:-1, 7:]]
    (folder / "trays").mkdir()
    paths = [folder / "trays" / f"tray{number}.tif" for number in range(TRAYS)]
    for number, path in enumerate(paths):
        tifffile.imwrite(path, views[number % 2][turns[number // 2]])
    os.sync()
    return paths


def one_round(folder, paths):
    # All twelve in one ImageJ, so that it is as warm as it gets.
    loop = folder / "loop.ijm"
    loop.write_text(
        "".join(f'runMacro("{BASELINE}", "{path}|{folder}/ij.csv");\nclose("*");\n' for path in paths)
    )
    _, memory, printed = imagej(loop)
    in_macro = [int(ms) / 1000 for ms in re.findall(r"(\d+) ms in macro", printed)]
    assert len(in_macro) == TRAYS, printed
    calibrated = ("--chart-pitch", 15)
    return {
        ("one", "ImageJ"): imagej(BASELINE, f"{paths[0]}|{folder}/ij.csv")[:2],
        ("one", "no chart, paper"): extract(folder, paths[0], "--chart", "none", "--features", "paper"),
        ("one", "calibrated, paper"): extract(folder, paths[0], *calibrated, "--features", "paper"),
        ("one", "calibrated, full"): extract(folder, paths[0], *calibrated),
        ("twelve", "ImageJ"): (sum(in_macro), memory),
        ("twelve", "calibrated, paper"): extract(
            folder, folder / "trays", *calibrated, "--features", "paper"
        ),
        ("twelve", "calibrated, full"): extract(folder, folder / "trays", *calibrated),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        paths = write_trays(Path(name))
        rounds = [one_round(Path(name), paths) for _ in range(int(sys.argv[1]) if sys.argv[1:] else ROUNDS)]
    table = pd.DataFrame(
        {job: np.median([r[job] for r in rounds], axis=0) for job in rounds[0]}, ["seconds", "MB"]
    ).T
    table["times ImageJ"] = [table.seconds[trays, "ImageJ"] for trays, _ in table.index] / table.seconds
    print(f"{os.cpu_count()} cores\n{table.round(2)}")

"""Time and memory of whole `morpho train` and `morpho classify` processes, on NEON ground beetles.

Long tables repeat the real one under new names. Run: python -m benchmarks.identify_speed
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.identify_data import DATA, carabids

POLL_SECONDS = 0.05
RUNS = 3


def repeated(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    copies = [
        rows.assign(specimen_id=f"{copy}_" + rows["specimen_id"], tray=f"{copy}_" + rows["tray"])
        for copy in range(count // len(rows) + 1)
    ]
    return pd.concat(copies).head(count)


def run_once(folder: str, arguments: tuple[object, ...]) -> tuple[float, int]:
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "morpho", *map(str, arguments)]
    process = psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(POLL_SECONDS)
    if process.returncode:
        raise SystemExit(process.stderr.read().decode())
    return time.perf_counter() - start, peak


def timed(label: str, folder: str, *arguments: object) -> None:
    seconds, peaks = zip(*(run_once(folder, arguments) for _ in range(RUNS)), strict=True)
    times = " ".join(f"{value:5.1f}" for value in seconds)
    print(f"{label:42}{times} s{max(peaks) / 2**20:7.0f} MB", flush=True)


def main() -> None:
    rows = carabids()
    pool = (DATA / "neon-carabids" / "site_species.csv").resolve()
    with tempfile.TemporaryDirectory() as folder:
        for count in (len(rows), 10 * len(rows), 10_000, 100_000):
            repeated(rows, count).to_csv(Path(folder) / f"{count}.csv", index=False)
        for count in (10 * len(rows), len(rows)):
            timed(f"train, {count:,} rows", folder, "train", f"{count}.csv")
        for count in (10_000, 100_000):
            timed(f"classify, {count:,} rows", folder, "classify", f"{count}.csv")
        timed("classify, 100,000 rows, with site pools", folder, "classify", "100000.csv", "--pool", pool)


if __name__ == "__main__":
    main()

"""Time and memory of extraction at ten times the input: python -m benchmarks.extract_scaling"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import tifffile

from benchmarks.extract_speed import extract


def write_tray(path, width, count, length, seed=0):
    """A pale 3:2 tray with `count` dark ovals of about `length` pixels in rows."""
    rng, height = np.random.default_rng(seed), width * 2 // 3
    picture = np.full((height, width, 3), 225, np.uint8)
    across = int(np.ceil(np.sqrt(1.5 * count)))
    for index in range(count):
        centre = (
            (np.array(divmod(index, across)[::-1]) + 1.5 + rng.uniform(-0.1, 0.1, 2)) * width / (across + 4)
        )
        size = length * rng.uniform(0.8, 1.2)
        cv2.ellipse(picture, (centre.tolist(), (size, size / 2), rng.uniform(0, 180)), (80, 50, 25), -1)
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, picture, compression="zlib" if width < 2000 else None)


CASES = {
    "20 megapixels": (1, 5500, 100, 200),
    "200 megapixels": (1, 17400, 100, 630),
    "500 mites": (1, 8700, 500, 24),
    "5,000 mites": (1, 8700, 5000, 24),
    "20 small trays": (20, 1500, 20, 80),
    "200 small trays": (200, 1500, 20, 80),
}

if __name__ == "__main__":
    for title, (trays, width, count, length) in CASES.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for number in range(trays):
                write_tray(folder / "trays" / f"{number}.tif", width, count, length, number)
            seconds, memory = extract(folder, folder / "trays")
            rows = len((folder / "out" / "specimens.csv").read_text().splitlines()) - 1
            print(f"{title}: {rows} of {trays * count} found, {seconds:.1f} s, {memory:.0f} MB", flush=True)

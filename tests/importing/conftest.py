import numpy as np
import pandas as pd
import pytest

SCALE = 20


def imagej_results(count=12, seed=0, px_per_unit=SCALE):
    """A consistent Results table of upright ellipses, and one table per channel, as ImageJ saves them."""
    rng = np.random.default_rng(seed)
    pixels = rng.integers(2000, 30000, count)
    area, stretch = pixels / px_per_unit**2, rng.uniform(1.5, 3, count)
    major = np.sqrt(4 * area * stretch / np.pi)
    minor, perimeter = major / stretch, 3 * major
    shapes = {
        "X": (300 * (np.arange(count) % 4) + 200) / px_per_unit,
        "Y": (400 * (np.arange(count) // 4) + 300) / px_per_unit,
        "Perim.": perimeter,
        "Width": minor,
        "Height": major,
        "Major": major,
        "Minor": minor,
        "Circ.": 4 * np.pi * area / perimeter**2,
        "Feret": major,
        "MinFeret": minor,
        "AR": stretch,
        "Round": 1 / stretch,
        "Solidity": 0.9,
    }
    tables = {}
    for name in ("", "red", "green", "blue"):
        total = (rng.uniform(40, 90, count) * pixels).round()
        columns = {" ": np.arange(count) + 1, "Area": area, "Mean": total / pixels, "StdDev": 12.5, "Min": 9}
        columns |= {"Max": 180, "IntDen": total / px_per_unit**2, "RawIntDen": total}
        tables[name] = pd.DataFrame(columns | ({} if name else shapes)).round(3)
    return tables


@pytest.fixture
def results():
    return imagej_results


@pytest.fixture
def save(tmp_path):
    """Save the tables of one photo as STEM.csv, STEM_red.csv and so on, and give their paths."""

    def write(tables, stem="A", **options):
        paths = [tmp_path / f"{stem}{'_' * bool(name)}{name}.csv" for name in tables]
        for path, table in zip(paths, tables.values(), strict=True):
            path.parent.mkdir(exist_ok=True)
            table.to_csv(path, index=False, **options)
        return paths

    return write


@pytest.fixture
def run_import(tmp_path):
    import morpho

    return lambda tables, **options: morpho.import_tables(tables, **({"out": tmp_path / "out"} | options))

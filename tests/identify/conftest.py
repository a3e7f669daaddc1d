import numpy as np
import pandas as pd
import pytest

from benchmarks import identify_data

# Length in mm, width over length, and mean red, green and blue.
SPECIES = {
    "Amara aenea": (7.5, 0.45, 90, 80, 50),
    "Amara ovata": (9.0, 0.50, 60, 60, 60),
    "Carabus auratus": (22.0, 0.40, 70, 120, 50),
    "Nebria livida": (14.0, 0.36, 150, 110, 70),
}


def invented_table(species=SPECIES, trays=6, each=6, seed=0, prefix="t"):
    """Measurements of invented beetles, `each` of every species on every tray."""
    random = np.random.default_rng(seed)
    rows = []
    for tray in range(trays):
        light = random.normal(0, 2)
        for taxon, (length, stoutness, *colour) in species.items():
            for _ in range(each):
                row = {
                    "specimen_id": f"{prefix}{tray}_{len(rows)}",
                    "tray": f"{prefix}{tray}",
                    "taxon": taxon,
                }
                size = length * random.lognormal(0, 0.04)
                for view in ("dorsal", "ventral"):
                    feret = size * random.lognormal(0, 0.01)
                    width = size * stoutness * random.lognormal(0, 0.02)
                    row |= {f"feret_{view}": feret, f"min_feret_{view}": width}
                    row[f"area_{view}"] = 0.75 * feret * width * random.lognormal(0, 0.02)
                    row[f"solidity_{view}"] = random.normal(0.85, 0.02)
                    for channel, level in zip(("red", "green", "blue"), colour, strict=True):
                        row[f"{channel}_mean_{view}"] = level + light + random.normal(0, 3)
                rows.append(row)
    return pd.DataFrame(rows)


@pytest.fixture(scope="session")
def invent():
    return invented_table


@pytest.fixture
def table():
    return invented_table()


@pytest.fixture
def fresh():
    return invented_table(trays=2, seed=1, prefix="new")


@pytest.fixture(scope="session")
def carabids(data):
    return identify_data.carabids(data)

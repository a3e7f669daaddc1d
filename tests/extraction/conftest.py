from itertools import count

import pytest

import morpho
from tests.drawn import save


@pytest.fixture
def measure(tmp_path):
    """Extract a picture or a file into a fresh run folder."""
    runs = count()

    def run(photo, **options):
        number = next(runs)
        path = photo if hasattr(photo, "suffix") else save(tmp_path / f"photo{number}.png", photo)
        return morpho.extract(path, **{"out": tmp_path / f"run{number}", "features": "paper"} | options)

    return run

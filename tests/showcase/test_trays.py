import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morpho import UsageError
from morpho.imaging.reference import reference_srgb
from morpho.showcase.photo import draw_chart
from morpho.showcase.species import COMMON
from morpho.showcase.trays import draw_tray


def dark_objects(photo):
    """Area and centroid of each dark object, by a plain threshold halfway to the tile."""
    _, _, stats, centres = cv2.connectedComponentsWithStats((photo[..., 2] < 125).astype(np.uint8))
    large = np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] > 200) + 1
    return stats[large, cv2.CC_STAT_AREA], centres[large] + 0.5


@settings(max_examples=5)
@given(seed=st.integers(0, 1000), count=st.integers(1, 8))
def test_the_truth_describes_both_photos(seed, count):
    tray = draw_tray(seed, count, chart=False)
    for view in ("dorsal", "ventral"):
        areas, centres = dark_objects(getattr(tray, view))
        assert len(areas) == count
        offsets = tray.truth[[f"x_{view}", f"y_{view}"]].to_numpy()[:, None] - centres
        distances = np.linalg.norm(offsets, axis=2)
        assert distances.min(axis=1).max() < 2
        assert areas[distances.argmin(axis=1)] / 12**2 == pytest.approx(tray.truth[f"area_{view}"], rel=0.06)


def test_a_seed_fixes_the_tray():
    first, again, other = (draw_tray(seed, 5, px_per_mm=4, size_mm=(160, 80)) for seed in (1, 1, 2))
    assert first.dorsal.shape == (320, 640, 3)
    assert np.array_equal(first.ventral, again.ventral)
    assert not np.array_equal(first.dorsal, other.dorsal)
    assert sorted(first.truth["taxon"]) == sorted(COMMON)


def test_patches_lie_one_pitch_apart():
    card = draw_chart(50).pixels
    assert card[35::50, 35::50, :3].reshape(24, 3) == pytest.approx(reference_srgb().clip(0, 255), abs=0.01)


def test_a_blank_tray_and_a_crowded_one():
    assert draw_tray(count=0, px_per_mm=4).truth.empty
    with pytest.raises(UsageError, match="do not fit"):
        draw_tray(count=12, px_per_mm=4, size_mm=(60, 40), chart=False)

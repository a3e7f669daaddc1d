import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from roifile import roiread
from scipy import stats

import morpho
from morpho.descriptors.intensity import intensity_descriptors
from morpho.descriptors.shape import shape_descriptors
from morpho.imaging.particles import Particle, particles_in
from morpho.tables.schema import CHANNEL_STATISTICS, CHANNELS
from tests.imaging.test_outline import masks

ELLIPSE = {"major": "Major", "minor": "Minor", "aspect_ratio": "AR", "roundness": "Round"}
STATISTICS = ("Mean", "StdDev", "Min", "Max", "IntDen", "RawIntDen", "Skew", "Kurt")
NAMES = {
    **{name.lower(): name for name in ("Area", "Width", "Height", "Feret", "Solidity")},
    **{"perimeter": "Perim.", "min_feret": "MinFeret", "circularity": "Circ.", "feret_angle": "FeretAngle"},
    **ELLIPSE,
    **{
        f"{channel}_{ours}": f"{theirs}_{channel[0].upper()}"
        for channel in CHANNELS
        for ours, theirs in zip(CHANNEL_STATISTICS, STATISTICS, strict=True)
    },
}


@pytest.mark.parametrize(
    ("table", "source", "options"),
    [
        ("specimens", {"mask": "specimens_mask.png"}, {}),
        ("specimens", {"rois": "RoiSet.zip"}, {}),
        ("shapes", {"mask": "shapes_mask.png"}, {}),
        ("shapes", {"rois": "shapes_RoiSet.zip"}, {}),
        ("shapes_noholes", {"mask": "shapes_mask.png"}, {"fill_holes": False}),
        ("shapes_excludeedges", {"mask": "shapes_mask.png"}, {"exclude_edges": True}),
    ],
)
def test_every_descriptor_equals_imagej(data, tmp_path, table, source, options):
    folder, photo = data / "imagej", table.split("_")[0]
    source = {option: folder / name for option, name in source.items()}
    ours = morpho.extract(folder / f"{photo}.png", out=tmp_path, px_per_mm=27, **source, **options).specimens
    theirs = pd.read_csv(folder / f"{table}_imagej.csv")
    for name, header in NAMES.items():
        tolerance = 1e-4 if photo == "shapes" and name in ELLIPSE else 1e-6
        np.testing.assert_allclose(ours[f"{name}_dorsal"], theirs[header], tolerance, 1e-9, err_msg=name)
    np.testing.assert_allclose(ours.x_dorsal / 27, theirs.X, 1e-6)
    assert abs((ours.angle_dorsal - theirs.Angle + 90) % 180 - 90).max() < 1e-3


def test_rois_have_imagejs_vertices(data, tmp_path):
    folder = data / "imagej"
    morpho.extract(
        folder / "specimens.png", mask=folder / "specimens_mask.png", out=tmp_path, features="paper"
    )
    for ours, theirs in zip(
        roiread(tmp_path / "rois/specimens_dorsal.zip"), roiread(folder / "RoiSet.zip"), strict=True
    ):
        assert np.array_equal(ours.coordinates(), theirs.coordinates())


@pytest.mark.parametrize(
    ("mask", "perimeter", "feret_angle", "min_feret", "solidity"),
    [
        (np.ones((1, 1)), 2.8284, 135, 1, 1),
        (np.ones((1, 31)), 62.2426, 178.1524, 1, 1),
        (np.ones((31, 1)), 62.8284, 91.8476, 1, 1),
        (np.eye(2), 5.6569, 135, 1.4142, 0.6667),
        (np.ones((20, 20)), 77.6569, 135, 20, 1),
    ],
)
def test_shapes_worked_out_on_paper(mask, perimeter, feret_angle, min_feret, solidity):
    values = shape_descriptors(Particle.cut_from(mask.astype(np.uint8)))
    found = [values[name] for name in ("perimeter", "feret_angle", "min_feret", "solidity")]
    assert found == pytest.approx([perimeter, feret_angle, min_feret, solidity], abs=1e-4)


@given(masks)
def test_geometry_holds_under_quarter_turns(mask):
    for particle in particles_in(mask):
        values, turned = (
            shape_descriptors(Particle.cut_from(np.rot90(particle.mask, k).copy())) for k in (0, 1)
        )
        for name in ("area", "feret", "min_feret", "major", "minor", "solidity"):
            assert turned[name] == pytest.approx(values[name])
        assert values["min_feret"] <= min(values["width"], values["height"]) + 1e-9 <= values["feret"]
        assert math.pi / 4 * values["major"] * values["minor"] == pytest.approx(values["area"])


@given(arrays(np.uint8, (4, 5, 3)))
def test_colour_statistics(pixels):
    values, green = (
        intensity_descriptors(np.ones((4, 5), np.uint8), pixels),
        pixels[..., 1].ravel().astype(float),
    )
    assert values["green_sd"] == pytest.approx(green.std(ddof=1))
    shape = (stats.skew(green), stats.kurtosis(green)) if np.ptp(green) else (math.nan, math.nan)
    assert (values["green_skew"], values["green_kurtosis"]) == pytest.approx(shape, nan_ok=True, abs=1e-9)

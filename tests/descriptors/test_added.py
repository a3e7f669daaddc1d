import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.extract_accuracy import body_errors
from morpho.descriptors.describe import describe
from morpho.imaging.particles import Particle, particles_in
from morpho.tables.schema import ADDED, measured_names
from tests.imaging.test_outline import masks


def beetle(angle=0, scale=1.0, legs=True):
    """200 px long, with red elytra of 120 by 80, a blue pronotum of 50 by 60 and a black head."""
    picture = np.full((1600, 1600, 3), 255, np.uint8)
    for y in (640, 780, 940) if legs else ():
        cv2.polylines(
            picture, [np.array([(480, y + 90), (560, y), (1040, y), (1120, y - 90)])], False, (0,) * 3, 14
        )
    for y, axes, colour in (
        (470, (70, 70), (0, 0, 0)),
        (625, (120, 115), (0, 0, 150)),
        (950, (160, 250), (150, 0, 0)),
    ):
        cv2.ellipse(picture, (800, y), axes, 0, 0, 360, colour, -1)
    picture = cv2.warpAffine(
        picture, cv2.getRotationMatrix2D((800, 800), angle, 1), (1600, 1600), borderValue=(255,) * 3
    )
    picture = cv2.resize(picture, None, fx=scale / 4, fy=scale / 4, interpolation=cv2.INTER_AREA)
    particle = max(particles_in((picture[..., 1] < 128).astype(np.uint8)), key=lambda p: p.area)
    return describe(particle, picture[particle.box.slices], px_per_mm=scale)


@given(st.floats(0, 360), st.floats(0.6, 3), st.booleans())
def test_body_holds_under_rotation_resolution_and_legs(angle, scale, legs):
    values = beetle(angle, scale, legs)
    assert values["body_length"] == pytest.approx(200, rel=0.03)
    assert values["elytra_length"] == pytest.approx(120, rel=0.05)
    assert values["elytra_width"] == values["body_width"] == pytest.approx(80, rel=0.05)
    assert values["pronotum_width"] == pytest.approx(60, rel=0.1)
    assert values["lab_b_front"] < -20 and values["lab_a_rear"] > 45
    assert values["limb_crossings_2"] == pytest.approx(6 * legs, abs=1)


def test_every_column_is_measured_and_little_changes_with_rotation():
    upright, turned = beetle(), beetle(137)
    assert set(upright) == set(measured_names("full")) - {"x", "y"}
    # Which parts of one flat colour are darkest is left to rounding.
    for name in (name for name in ADDED if not name.startswith("dark")):
        assert turned[name] == pytest.approx(
            upright[name],
            rel=0.1,
            abs=3 if name[:3] == "lab" else 0.6 if name[:3] in ("tex", "mot", "ban") else 0.06,
        ), name


def test_an_oval_has_no_waist():
    particle = Particle.cut_from(
        cv2.ellipse(np.zeros((300, 300), np.uint8), (150, 150), (120, 60), 30, 0, 360, 1, -1)
    )
    values = describe(particle, cv2.merge([particle.mask] * 3))
    assert "elytra_length" not in values
    assert (values["body_length"], values["body_width"]) == pytest.approx((241, 121), rel=0.02)


def test_a_curled_millipede_is_measured_along_its_back():
    particle = Particle.cut_from(
        cv2.ellipse(np.zeros((300, 300), np.uint8), (150, 150), (100, 100), 0, 0, 270, 1, 30)
    )
    values = describe(particle, cv2.merge([particle.mask] * 3))
    assert (values["body_length"], values["body_width"]) == pytest.approx(
        (1.5 * np.pi * 100 + 30, 31), rel=0.07
    )


@given(masks, st.sampled_from([1, 7]), st.sampled_from([1, 300]))
def test_any_shape_gives_finite_numbers(mask, tall, wide):
    for particle in particles_in(np.kron(mask, np.ones((tall, wide), np.uint8))):
        values = describe(particle, cv2.merge([particle.mask] * 3))
        assert np.isfinite([value for name, value in values.items() if name in ADDED]).all()


def test_real_carabids(data):
    errors = body_errors()
    assert errors.body_length.median() <= 0.025
    assert errors[["elytra_length", "elytra_width"]].fillna(1).median().max() <= 0.05

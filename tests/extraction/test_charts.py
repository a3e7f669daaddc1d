import cv2
import numpy as np
import pytest

from morpho import MorphoError
from morpho.imaging import chart as charts
from morpho.imaging.colourspace import to_linear, to_srgb
from morpho.imaging.photo import read_photo
from morpho.imaging.reference import CELLS, reference_srgb
from tests.drawn import PX_PER_MM, save, tray

BROWN = np.array([90, 55, 30])
MEANS = ["red_mean_dorsal", "green_mean_dorsal", "blue_mean_dorsal"]


def scene(pitch=60, angle=0, mirrored=False, colours=None, size=(1500, 1000), exposure=0.8, chart=True):
    """Three brown ovals and a chart under warm, uneven light. Returns it with the patches' centres."""
    colours = reference_srgb() if colours is None else colours
    picture = np.full((*size[::-1], 3), 235, np.uint8)
    turn = np.exp(1j * np.radians(angle))
    place = lambda z: size[0] * 0.22 + size[1] * 0.35j + (z.conj() if mirrored else z) * pitch * turn  # noqa: E731
    centres, square = CELLS @ (1, 1j) - (2.5 + 1.5j), np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    shapes = [
        (square.real * 3.3 + 2.3j * square.imag, (25, 25, 25)),
        *zip(centres[:, None] + 0.42 * square, colours.tolist(), strict=True),
    ]
    for corners, colour in shapes if chart else ():
        points = place(corners).view(float).reshape(-1, 2)
        cv2.fillPoly(picture, [np.round(points * 16).astype(np.int32)], colour, cv2.LINE_AA, 4)
    for x, y in ((0.55, 0.5), (0.9, 0.15), (0.9, 0.85)):
        cv2.ellipse(picture, (int(x * size[0]), int(y * size[1])), (60, 30), 30, 0, 360, BROWN.tolist(), -1)
    y, x = np.ogrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    light = (1 - 0.15 * x * x - 0.1 * y * y - 0.1 * x)[..., None] * np.array([1, 0.85, 0.6]) * exposure
    return to_srgb(to_linear(np.arange(256))[picture] * light).round().astype(np.uint8), place(centres).view(
        float
    ).reshape(-1, 2)


def assert_true_colours(result):
    assert len(result.specimens) == 3
    assert abs(result.specimens[MEANS].to_numpy() - BROWN).max() <= 3


@pytest.mark.parametrize(
    "pose",
    [
        {},
        {"angle": 90},
        {"angle": 180},
        {"angle": 33},
        {"angle": 225, "mirrored": True},
        {"pitch": 14.5, "size": (2400, 1600)},
    ],
)
def test_chart_gives_colour_and_scale(measure, pose):
    result = measure(scene(**pose)[0], chart_pitch=15)
    assert_true_colours(result)
    fit = result.trays.iloc[0]
    assert fit.px_per_mm == pytest.approx(pose.get("pitch", 60) / 15, rel=0.005 if "pitch" in pose else 0.003)
    assert fit.delta_e_after < 1.5 and fit.delta_e_before > 5 and fit.lighting == "evened"


def test_an_unnamed_chart_gives_no_scale(measure, caplog):
    assert set(measure(scene()[0]).specimens.unit) == {"px"}
    assert "--chart-pitch" in caplog.text
    assert measure(scene()[0], chart="classic").specimens.px_per_mm[0] == pytest.approx(60 / 45.7, rel=0.003)


def test_covered_and_clipped_patches_are_dropped(measure):
    picture, centres = scene(exposure=1.3)
    for patch, radius in ((6, 30), (15, 12)):
        cv2.circle(picture, centres[patch].astype(int).tolist(), radius, (40, 30, 20), -1)
    result = measure(picture)
    assert {"7", "16", "19"} <= set(result.trays.patches_dropped[0].split())
    assert abs(result.specimens[MEANS].to_numpy() - BROWN).max() <= 9  # the burnt-out tray hides the light


def test_a_faded_chart_leaves_colours_alone(measure):
    picture = scene(
        colours=np.clip(reference_srgb() + np.random.default_rng(0).normal(0, 22, (24, 3)), 0, 255)
    )[0]
    result = measure(picture)
    assert (result.trays.chart[0], result.trays.colour[0]) == ("refused", "stored")
    assert abs(result.specimens[MEANS].to_numpy()[1] - picture[500, 825]).max() < 1.5


def test_a_chart_under_glare_is_refused(measure):
    result = measure(scene(colours=to_srgb(0.9 * to_linear(reference_srgb()) + 0.08))[0])
    assert result.trays.colour[0] == "stored" and "glare" in result.trays.notes[0]


def test_a_hidden_column_is_dropped(measure):
    colours = reference_srgb()
    colours[5::6] = (200, 150, 120)
    result = measure(scene(colours=colours)[0])
    assert result.trays.patches_dropped[0] == "6 12 18 24"
    assert_true_colours(result)


def test_other_squares_are_no_chart(measure):
    picture = scene(colours=np.random.default_rng(0).permutation(reference_srgb()))[0]
    result = measure(picture)
    assert result.trays.chart[0] == "none" and len(result.specimens) == 3
    with pytest.raises(MorphoError, match="no ColorChecker was found"):
        measure(picture, chart_pitch=15)


@pytest.mark.parametrize("portrait", [False, True])
def test_the_detector_takes_over_where_the_quick_look_fails(tmp_path, monkeypatch, portrait):
    picture, centres = scene(angle=20)
    if portrait:
        picture, centres = picture.transpose(1, 0, 2), centres[:, ::-1]
    monkeypatch.setattr(charts, "flat_squares", lambda *_: np.empty((0, 4)))
    found = charts.find_chart(read_photo(save(tmp_path / "a.png", picture)), expected=True)
    assert abs(found.centres - centres - 0.5).max() < 1


def test_corners_by_hand_in_any_order(measure):
    picture, centres = scene(angle=10)
    result = measure(
        picture, chart_corners=centres[[23, 0, 5, 18]] + [(4, -3), (-5, 2), (3, 3), (0, 4)], chart_pitch=15
    )
    assert_true_colours(result)
    assert result.trays.px_per_mm[0] == pytest.approx(4, rel=0.003)
    with pytest.raises(MorphoError, match="no ColorChecker at --chart-corners"):
        measure(picture, chart_corners="900,500,1200,500,1200,700,900,700")


def test_one_chart_for_a_batch(measure, tmp_path):
    chart = save(tmp_path / "chart.png", scene()[0])
    result = measure(scene(chart=False)[0], chart_image=chart, chart_pitch=15)
    assert_true_colours(result)
    assert (result.trays.chart[0], result.trays.px_per_mm[0]) == ("shared", pytest.approx(4, rel=0.003))
    with pytest.raises(MorphoError, match="not the size of"):
        measure(scene(chart=False, size=(900, 600))[0], chart_image=chart, chart_pitch=15)


def test_the_right_edition_fits_best(measure):
    picture = scene(colours=reference_srgb("before-2014"))[0]
    old, new = (
        measure(picture, chart_edition=edition).trays.delta_e_after[0]
        for edition in ("before-2014", "after-2014")
    )
    assert old < new


def test_a_slanted_chart_gives_no_scale(measure):
    with pytest.raises(MorphoError, match="slant"):
        measure(cv2.resize(scene()[0], None, fx=1, fy=0.9), chart_pitch=15)


def test_a_row_never_mixes_corrected_and_stored_colours(measure, tmp_path):
    result = measure(scene()[0], ventral=save(tmp_path / "under.png", scene(chart=False)[0]))
    assert set(result.trays.colour) == {"stored"}
    assert np.allclose(result.specimens.red_mean_dorsal, result.specimens.red_mean_ventral, atol=0.5)


def test_scale_from_a_ruler(measure):
    assert measure(tray().dorsal, ruler="100,100,400,500,50").specimens.px_per_mm[0] == PX_PER_MM

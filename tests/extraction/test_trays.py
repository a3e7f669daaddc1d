"""Finding the specimens on one tray, on drawn pictures whose contents are known."""

import cv2
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from morpho import MorphoError
from morpho.imaging.photo import read_photo
from tests.drawn import PX_PER_MM, nearest, save, tray

BLACK, BROWN = (20, 20, 20), (80, 50, 25)


def roomy(count=8, margin=300):
    """A drawn tray with empty room below its beetles, and the first row of that room."""
    picture = tray(count=count).dorsal
    return cv2.copyMakeBorder(picture, 0, margin, 0, 0, cv2.BORDER_REPLICATE), len(picture)


def ovals(places, colour=BROWN, ground=(230, 230, 225), axes=(45, 22), size=(1200, 900)):
    picture = np.full((*size[::-1], 3), ground, np.uint8)
    for x, y, angle in places:
        cv2.ellipse(picture, (x, y), axes, angle, 0, 360, colour, -1, cv2.LINE_AA)
    return picture


SIX = [(400 + 200 * (i % 3), 350 + 200 * (i // 3), 30 * i) for i in range(6)]


def test_a_pair_of_photos(tmp_path, cli):
    drawn = tray(count=12, chart=True)
    save(tmp_path / "photos/WOOD_12_DORSAL.png", drawn.dorsal)
    save(tmp_path / "photos/wood_12_Ventral.png", drawn.ventral)
    assert cli("extract", "photos", "--chart-pitch", 10).exit_code == 0
    out = tmp_path / "morpho-out"
    found = pd.read_csv(out / "specimens.csv")
    rows = nearest(found, drawn.truth)
    assert (
        list(found.specimen_id) == [f"WOOD_12_{n:03}" for n in range(1, 13)] and found["flags"].isna().all()
    )
    assert np.allclose(rows[["x_ventral", "y_ventral"]], drawn.truth[["x_ventral", "y_ventral"]], atol=3)
    assert np.allclose(rows.area_dorsal, drawn.truth.area_dorsal, rtol=0.1)
    assert np.allclose(rows.body_length_dorsal, drawn.truth.body_length, rtol=0.06)
    assert list(pd.read_csv(out / "labels.csv")) == ["specimen_id", "tray", "number", "taxon"]
    assert [len(list((out / kind).rglob("*.*"))) for kind in ("overlays", "rois", "crops")] == [2, 2, 24]


def test_numbers_follow_sloping_rows(measure):
    places = [
        (200 + 200 * column, 200 + 200 * row - 12 * column, 90) for row in range(3) for column in range(5)
    ]
    found = measure(ovals(places)).specimens
    assert np.allclose(found[["x_dorsal", "y_dorsal"]], np.array(places)[:, :2], atol=2)


def test_a_specimen_with_no_partner_keeps_its_row(measure, tmp_path):
    dorsal, ventral = ovals(SIX), ovals([*SIX[1:], (1000, 150, 0)])
    found = measure(dorsal, ventral=save(tmp_path / "under.png", ventral)).specimens
    assert list(found["flags"].fillna("")) == ["no_ventral", "", "", "", "", "", "no_dorsal"]


@pytest.mark.parametrize("size", [14, 30, 70])
@pytest.mark.parametrize("font", ["DejaVu Sans", "DejaVu Serif", "DejaVu Sans:bold"])
def test_a_printed_label(measure, font, size):
    picture, top = roomy()
    image = Image.fromarray(picture)
    face = ImageFont.truetype(font_manager.findfont(font), size)
    ImageDraw.Draw(image).text((60, top + 30), "WOOD_004.E Plot 17\n14 June 2016", BLACK, face)
    result = measure(np.asarray(image))
    assert len(result.specimens) == 8 and "label" in set(result.rejected.reason)


@pytest.mark.parametrize("body", [None, (250, 250, 250), (200, 170, 90), (120, 120, 125)])
def test_a_ruler(measure, body):
    picture, top = roomy()
    if body:
        cv2.rectangle(picture, (80, top + 60), (900, top + 200), body, -1)
    for mm in range(80):
        cv2.line(picture, (90 + 10 * mm, top + 62), (90 + 10 * mm, top + (90 if mm % 5 else 115)), BLACK, 2)
        if mm % 10 == 0:
            cv2.putText(
                picture, str(mm // 10), (82 + 10 * mm, top + 155), cv2.FONT_HERSHEY_SIMPLEX, 1, BLACK, 2
            )
    result = measure(picture)
    assert len(result.specimens) == 8 and "ruler" in set(result.rejected.reason)


def test_a_card_grit_and_a_shadow(measure):
    picture, top = roomy()
    cv2.fillPoly(
        picture, [cv2.boxPoints(((200, top + 150), (220, 130), 20)).astype(np.int32)], (60, 110, 190)
    )
    shade = cv2.GaussianBlur(
        cv2.circle(np.ones(picture.shape), (600, top + 150), 50, (0.75,) * 3, -1), (0, 0), 12
    )
    rng = np.random.default_rng(0)
    for x, y in rng.integers((750, top), (picture.shape[1] - 10, top + 280), (40, 2)).tolist():
        cv2.circle(picture, (x, y), int(1 + rng.exponential(0.8)), (60, 50, 40), -1)
    result = measure((picture * shade).astype(np.uint8))
    assert len(result.specimens) == 8 and {"card", "dust"} <= set(result.rejected.reason)


@pytest.mark.parametrize("table", [(30, 30, 35), (150, 100, 60), (250, 250, 250)])
def test_a_tile_on_a_cluttered_table(measure, table):
    picture = ovals([(80, 80, 0), (1100, 800, 0)], (200, 30, 30), table)
    picture[230:680, 280:920] = ovals(SIX, ground=(205, 205, 200))[230:680, 280:920]
    assert len(measure(picture).specimens) == 6


def test_a_cast_shadow_hides_nothing(measure):
    picture = ovals(SIX)
    shade = cv2.GaussianBlur(np.where(np.arange(1200) > 700, 0.7, 1)[None], (0, 0), 6)[..., None]
    assert len(measure((picture * shade).astype(np.uint8)).specimens) == 6


def test_specimens_on_another_surface_are_reported(measure, caplog):
    picture = ovals(SIX)
    picture[:, 700:] = ovals(SIX, ground=(120, 190, 230))[:, 700:]
    result = measure(picture)
    assert (len(result.specimens), list(result.rejected.reason).count("outside the tray")) == (4, 2)
    assert "outside the tray" in caplog.text
    assert len(measure(picture, region="700,0,500,900").specimens) == 2


def test_graph_paper(measure):
    picture = ovals(SIX)
    picture[::50], picture[:, ::50] = np.minimum(picture[::50], 150), np.minimum(picture[:, ::50], 150)
    found = measure(picture).specimens
    assert list(found["flags"]) == ["on_line"] * 6 and np.allclose(
        found.area_dorsal, np.pi * 45.5 * 22.5, rtol=0.1
    )


@pytest.mark.parametrize("clutter", ["dish", "card"])
def test_one_specimen_among_larger_things(measure, clutter):
    picture = ovals([(600, 450, 20)])
    if clutter == "dish":
        picture[cv2.circle(np.zeros((900, 1200), np.uint8), (600, 450), 400, 1, -1) == 0] = 40
    else:
        cv2.rectangle(picture, (100, 100), (500, 250), (220, 190, 40), -1)
    assert list(measure(picture, single=True).specimens.x_dorsal) == pytest.approx([600.5], abs=1)


def test_flags_survive_a_trip_through_imagej(measure):
    picture = ovals([*SIX, (150, 150, 0), (200, 190, 90)])
    first = measure(picture)
    again = measure(picture, rois=next((first.out / "rois").iterdir()))
    assert list(again.specimens["flags"].dropna()) == ["split", "split"]


def test_a_dish_with_a_dark_rim(measure):
    picture = cv2.circle(ovals([*SIX, (70, 70, 0)]), (600, 450), 400, (90, 90, 90), 9)
    assert len(measure(picture).specimens) == 6


@pytest.mark.parametrize(
    ("animal", "ground"),
    [
        ((225, 205, 160), (235, 235, 235)),
        ((190, 190, 185), (235, 235, 235)),
        ((220, 200, 150), (15, 15, 20)),
        ((110, 70, 35), (15, 15, 20)),
        ((235, 225, 200), (110, 110, 110)),
        (BROWN, (70, 130, 200)),
    ],
)
def test_pale_animals_and_dark_trays(measure, animal, ground):
    found = measure(ovals(SIX, animal, ground)).specimens
    assert len(found) == 6 and np.allclose(found.area_dorsal, np.pi * 45.5 * 22.5, rtol=0.06)


def test_mites_beside_beetles(measure):
    picture, top = roomy()
    for index in range(30):
        cv2.ellipse(
            picture,
            (60 + 30 * index, top + 60 + 50 * (index % 4)),
            (6 + index % 2, 4),
            20 * index,
            0,
            360,
            BROWN,
            -1,
        )
    assert len(measure(picture).specimens) == 38
    shorter = measure(picture, min_length=3, px_per_mm=PX_PER_MM)
    assert len(shorter.specimens) == 8 and (shorter.rejected.reason == "too short").sum() >= 30


def test_touching_edge_and_blurred_are_flagged(measure):
    picture = ovals([*SIX, (150, 150, 0), (200, 190, 90), (1180, 450, 0), (200, 750, 0)])
    picture[650:850, 100:300] = cv2.GaussianBlur(picture[650:850, 100:300], (0, 0), 4)
    found = measure(picture).specimens
    assert (
        found["flags"].value_counts().to_dict() == {"split": 2, "edge": 1, "blurred": 1} and len(found) == 10
    )
    assert len(measure(picture, split=False, exclude_edges=True).specimens) == 8


def test_region_and_expected_count(measure, caplog):
    assert len(measure(ovals(SIX), region="300,250,400,400", expected_count=5).specimens) == 4
    assert "4 specimens were found, but 5 were expected" in caplog.text
    with pytest.raises(MorphoError, match="outside this photo"):
        measure(ovals(SIX), region=(5000, 0, 10, 10))


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (600, 900)])
@pytest.mark.parametrize("level", [0, 240])
@pytest.mark.parametrize("single", [False, True])
def test_a_blank_photo_has_no_specimens(measure, shape, level, single):
    result = measure(np.full((*shape, 3), level, np.uint8), single=single)
    assert result.specimens.empty and "No specimen" in result.trays.notes[0]


def test_a_tight_crop(measure, tmp_path):
    crop = ovals([(100, 100, 0)], size=(200, 200))[78:123, 55:146]
    found = measure(save(tmp_path / "TRAY_A.17.png", crop), single=True).specimens
    assert found[["specimen_id", "tray", "number"]].to_numpy().tolist() == [["TRAY_A.17", "TRAY_A", 17]]
    assert found.area_dorsal[0] == pytest.approx(np.pi * 45.5 * 22.5, rel=0.05)


def test_a_fixed_threshold_with_and_without_holes(measure):
    picture = np.full((200, 200, 3), 200, np.uint8)
    picture[50:150, 50:150], picture[90:110, 90:110] = (250, 250, 120), (0, 0, 121)
    assert measure(picture, threshold="Blue:120").specimens.area_dorsal[0] == 10_000
    assert measure(picture, threshold="blue:120", fill_holes=False).specimens.area_dorsal[0] == 9_600
    assert measure(picture, threshold="grey:40-40").specimens.area_dorsal[0] == 400


def test_resampling_makes_two_cameras_agree(measure):
    fine = cv2.resize(tray().dorsal, None, fx=2.7, fy=2.7, interpolation=cv2.INTER_CUBIC)
    coarse = measure(tray().dorsal, px_per_mm=PX_PER_MM).specimens
    found = measure(fine, px_per_mm=2.7 * PX_PER_MM, resample=PX_PER_MM).specimens
    assert set(found.px_per_mm) == {PX_PER_MM} and np.allclose(found.x_dorsal, 2.7 * coarse.x_dorsal, atol=3)
    for name in ("area", "perimeter", "red_rawintden", "red_sd"):
        assert (found[f"{name}_dorsal"] / coarse[f"{name}_dorsal"]).median() == pytest.approx(1, abs=0.1)


def test_the_overlay_shows_what_was_rejected(measure):
    result = measure(cv2.rectangle(ovals(SIX), (50, 50), (250, 180), BLACK, -1))
    overlay = read_photo(next((result.out / "overlays").iterdir())).preview.astype(int)
    red, green, blue = overlay[100:170, 248:254].reshape(-1, 3).T
    assert (np.minimum(red, blue) - green).max() > 40

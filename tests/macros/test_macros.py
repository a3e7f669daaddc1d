"""Both macros, run in the real ImageJ."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import morpho
from morpho.showcase.trays import draw_tray
from morpho.tables.schema import descriptor_columns

MACROS = Path(__file__).parents[2] / "macros"
JAR = Path(os.environ.get("IMAGEJ_JAR", "/usr/share/java/ij.jar"))


@pytest.fixture
def imagej(need, tmp_path):
    """Run the text of a macro, and give what it printed."""
    need(JAR.exists() and shutil.which("xvfb-run") and shutil.which("java"), "ImageJ and xvfb")

    def run(text):
        (driver := tmp_path / "driver.ijm").write_text(text)
        java = ["java", f"-Duser.home={tmp_path}", "-cp", JAR, "ij.ImageJ", "-batch", driver]
        # An error in a macro opens a dialog, which would wait for ever.
        return subprocess.run(
            ["xvfb-run", "-a", "timeout", "40", *java], capture_output=True, text=True, check=True
        ).stdout

    return run


def call(macro, *arguments):
    return f'runMacro("{MACROS / macro}", "{"|".join(map(str, arguments))}");\n'


def with_answers(macro, **answers):
    """The macro as a person runs it, with each call that would wait for them replaced by their action."""
    text = (MACROS / macro).read_text()
    for function, actions in answers.items():
        for action in actions:
            text, found = re.subn(
                rf"[\w.]*{function}\(.*?\);\n", action + ";\n", text, count=1, flags=re.DOTALL
            )
            assert found
    return text


@pytest.fixture(scope="module")
def tray():
    return draw_tray(3, 6, chart=False)


def test_measured_tables_import_and_agree_with_extract(imagej, tray, tmp_path):
    photos = [tmp_path / f"plot 1, A_{view}.tif" for view in ("DORSAL", "VENTRAL")]
    for path, pixels in zip(photos, tray, strict=False):
        Image.fromarray(pixels).save(path, dpi=(300, 300))
    printed = imagej(
        "".join(call("measure_tray.ijm", f"image={path}", "px_per_mm=12", "threshold=120") for path in photos)
        + call("measure_tray.ijm", f"image={photos[0]}", f"table={tmp_path / 'px.csv'}")
    )
    assert printed.count("Wrote 6 specimens") == 3, printed

    imported = morpho.import_tables(sorted(tmp_path.glob("*_morpho.csv")), out=tmp_path / "imported")
    extracted = morpho.extract(
        photos,
        px_per_mm=12,
        threshold="blue:120",
        chart="none",
        features="paper",
        jobs=1,
        out=tmp_path / "ours",
    )
    theirs, ours = (rows.specimens.sort_values("area_dorsal") for rows in (imported, extracted))
    columns = [*descriptor_columns(ours, "paper"), "x_dorsal", "y_ventral", "px_per_mm"]
    assert imported.faults.empty and len(columns) == 71
    assert theirs[columns].to_numpy() == pytest.approx(ours[columns].to_numpy(), rel=2e-6)
    assert (
        theirs[["tray", "unit", "colour"]].to_numpy().tolist()
        == ours[["tray", "unit", "colour"]].to_numpy().tolist()
    )

    # The dpi tag is no scale, and the automatic threshold finds the same beetles.
    in_pixels = morpho.import_tables(tmp_path / "px.csv", out=tmp_path / "px").specimens
    assert set(in_pixels["unit"]) == {"px"}
    assert sorted(in_pixels["area_dorsal"]) == pytest.approx(sorted(tray.truth["area_dorsal"] * 144), rel=0.1)


def test_measuring_through_the_dialog(imagej, tray, tmp_path):
    Image.fromarray(tray.dorsal).save(photo := tmp_path / "A.png")
    imagej(with_answers("measure_tray.ijm", openDialog=[f'"{photo}"'], show=[""]))
    rows = morpho.import_tables(tmp_path / "A_morpho.csv", px_per_mm=12, out=tmp_path / "out").specimens
    assert sorted(rows["area_dorsal"]) == pytest.approx(sorted(tray.truth["area_dorsal"]), rel=0.1)


def test_measuring_refuses_bad_settings_and_overwrites_nothing(imagej, tray, tmp_path):
    Image.fromarray(tray.dorsal).save(photo := tmp_path / "A.png")
    (taken := tmp_path / "taken.csv").write_text("mine")
    cases = {
        "px_per_mm=12,5": "px_per_mm must be a number",
        "scale=12": "'scale=12' is not a setting",
        f"table={taken}": "exists already",
        "threshold=1": "No specimen was found",
    }
    printed = imagej("".join(call("measure_tray.ijm", f"image={photo}", case) for case in cases))
    assert all(message in printed for message in cases.values()), printed
    assert list(tmp_path.glob("*.csv")) == [taken] and taken.read_text() == "mine"


def tagged(pixels, path, orientation):
    if path.suffix == ".tif":  # in the other byte order than Pillow's
        tifffile.imwrite(path, pixels, byteorder="<", extratags=[(274, "H", 1, orientation, True)])
        return
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(pixels).save(path, exif=exif, quality=95, subsampling=0)


def test_edited_outlines_come_back(imagej, tray, tmp_path):
    tagged(np.rot90(tray.dorsal), photo := tmp_path / "A.jpg", 6)
    options = {"px_per_mm": 12, "chart": "none", "features": "paper", "jobs": 1}
    before = morpho.extract(photo, out=tmp_path / "out", **options).specimens
    (earlier := tmp_path / "A_edited.zip").write_text("yesterday's work")
    edits = """
        roiManager("select", 0); print("mean " + getValue("Mean"));
        roiManager("select", 1); roiManager("delete");
        makeRectangle(5, 5, 24, 36); roiManager("add"); roiManager("select", 2)"""
    files = [f'"{path}"' for path in (photo, tmp_path / "out" / "rois" / "A_dorsal.zip")]
    printed = imagej(with_answers("edit_rois.ijm", openDialog=files, waitForUser=[edits]))
    edited = tmp_path / "A_edited_2.zip"
    assert f'--rois "{edited}"' in printed and earlier.read_text() == "yesterday's work"
    on_beetle = before.loc[0, ["red_mean_dorsal", "green_mean_dorsal", "blue_mean_dorsal"]].mean()
    assert float(printed.split("mean ")[1].split()[0]) == pytest.approx(on_beetle, abs=1)
    after = morpho.extract(photo, rois=edited, out=tmp_path / "again", **options).specimens
    assert sorted(after["area_dorsal"]) == pytest.approx(sorted([6, *before["area_dorsal"].drop(1)]))


def test_every_orientation_is_turned_upright(imagej, tmp_path):
    from roifile import ImagejRoi, roiwrite

    roiwrite(rois := tmp_path / "rois.zip", [ImagejRoi.frompoints([[1, 1], [5, 1], [5, 5]], name="1")])
    pixels = np.kron(np.random.default_rng(0).integers(256, size=(2, 3, 3)), np.ones((16, 16, 1))).astype(
        np.uint8
    )
    cases = [(".jpg", tag) for tag in range(1, 9)] + [(".tif", 6), (".png", 8)]
    text = ""
    for number, (suffix, tag) in enumerate(cases):
        tagged(pixels, photo := tmp_path / f"in {number}{suffix}", tag)
        text += call("edit_rois.ijm", photo, rois)
        text += f'saveAs("Tiff", "{tmp_path}/{number}.tif"); close(); roiManager("reset");\n'
    imagej(text)
    for number, (_, tag) in enumerate(cases):
        (stored := Image.fromarray(pixels)).getexif()[274] = tag
        upright = np.asarray(ImageOps.exif_transpose(stored), float)
        assert tifffile.imread(tmp_path / f"{number}.tif") == pytest.approx(upright, abs=3), cases[number]

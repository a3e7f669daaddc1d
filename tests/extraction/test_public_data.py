import pytest

from benchmarks.extract_accuracy import bycatch_area_error, composed


def test_composed_tray_pair(data, tmp_path):
    found = composed("apart", tmp_path)
    assert found["rows"] == 120
    assert found["scale_error"] <= 0.003 and found["area_error"] <= 0.02 and found["colour_error"] <= 2
    assert found["paired"] >= 0.99


def test_touching_beetles(data, tmp_path):
    found = composed("touching", tmp_path)
    assert found["touching_right"] >= 0.9 and found["others_right"] >= 0.99


@pytest.mark.parametrize(
    ("name", "counts", "reasons"),
    [
        ("beans_chart.jpg", {10}, set()),
        ("bark_beetles_a.JPG", {19, 20}, set()),
        ("bark_beetles_label.JPG", {19, 20}, {"label"}),
        ("tub_isopods.jpg", {20}, {"card", "label", "dust"}),
    ],
)
def test_real_trays(data, measure, name, counts, reasons):
    result = measure(data / "trays" / name)
    assert len(result.specimens) in counts
    assert reasons <= set(result.rejected.reason)
    assert (result.trays.chart[0] == "found") == ("chart" in name)


@pytest.mark.parametrize(
    "name",
    [
        "trays/beans_chart.jpg",
        "charts/below_fishbox.jpg",
        "charts/img-colorchecker.jpg",
        "charts/colorchart.dng",
    ],
)
def test_real_charts(data, measure, name):
    fit = measure(data / name).trays.iloc[0]
    assert fit.colour == "corrected"
    assert fit.delta_e_after <= min(fit.delta_e_before / 2, 4 if name.endswith("dng") else 99)


def test_crops_match_the_labs_areas(data, tmp_path):
    assert bycatch_area_error(tmp_path, every=5) <= 0.015

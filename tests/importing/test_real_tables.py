import pandas as pd
import pytest

from morpho.tables.schema import descriptor_columns


def test_imagej_results_with_channel_files(data, run_import):
    imported = run_import(sorted((data / "imagej").glob("Results*.csv")), unit="mm")
    exact = run_import(data / "imagej" / "specimens_imagej.csv", unit="mm").specimens
    columns = descriptor_columns(exact, "paper")
    assert len(columns) == 34 and imported.faults.empty
    assert imported.specimens[columns].to_numpy() == pytest.approx(exact[columns].to_numpy(), abs=6e-4)
    assert set(imported.specimens["px_per_mm"]) == {27}


@pytest.mark.parametrize("name", ["shapes", "shapes_noholes"])
def test_awkward_shapes_are_not_faults(data, run_import, name):
    faults = run_import(data / "imagej" / f"{name}_imagej.csv", unit="mm").faults
    assert faults[faults["action"] != "kept"].empty, faults[["line", "columns"]]


def test_neon_carabids(data, run_import):
    rows = run_import(data / "neon-carabids" / "features.csv").specimens
    assert (len(rows), rows["tray"].nunique(), rows["site"].nunique(), rows["taxon"].nunique()) == (
        3130,
        104,
        18,
        63,
    )
    assert len(descriptor_columns(rows, "paper")) == 68
    assert set(rows["unit"]) == {"mm"} and set(rows["px_per_mm"]) == {11}
    whole = rows.dropna(subset="red_mean_dorsal")
    assert len(whole) > 3120
    assert list(whole["red_intden_dorsal"]) == pytest.approx(list(whole["red_rawintden_dorsal"] / 121))


def test_neon_bycatch(data, run_import):
    path = data / "neon-bycatch" / "specimens.csv"
    rows = run_import(path, unit="mm", map="taxon=order_plus").specimens.set_index("image_dorsal")
    raw = pd.read_csv(path, index_col="Label").loc[rows.index]
    foreign = (raw["rawIntDensGreen"] / raw["meanGreen"] / raw["rawIntDensRed"] * raw["meanRed"] - 1).abs()
    assert rows["tray"].nunique() == 33 and set(rows["px_per_mm"]) == {27}
    assert rows["red_mean_dorsal"].notna().all()
    assert rows["green_mean_dorsal"][foreign > 1e-3].isna().all()
    assert rows["green_mean_dorsal"][foreign < 1e-5].notna().all()

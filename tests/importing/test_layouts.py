"""The ways in which labs lay out and name their tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morpho import MorphoError
from morpho.importing.headers import meaning
from morpho.tables.reading import column_name
from morpho.tables.schema import DESCRIPTORS, VIEWS


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Perim.", ("perimeter", None, None, None)),
        ("Area_SQ_mm_Dorsal", ("area", None, "dorsal", "mm")),
        ("Area (mm²)", ("area", None, None, "mm")),
        ("rawIntDensGreen", ("rawintden", "green", None, None)),
        ("Kurt_B", ("kurtosis", "blue", None, None)),
        ("ventral red stddev", ("sd", "red", "ventral", None)),
        *((header, None) for header in ("FeretX", "BX", "latitude", "meanPrecip", "MaxTemperature")),
    ],
)
def test_headers(header, expected):
    assert meaning(column_name(header)) == expected


@given(st.sampled_from(list(DESCRIPTORS)), st.sampled_from(VIEWS))
def test_our_own_headers_mean_themselves(name, view):
    found = meaning(f"{name}_{view}")
    assert ("_".join(filter(None, (found.channel, found.name))), found.view) == (name, view)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "encoding": "utf-16"}])
def test_channel_files_join_their_results(results, save, run_import, options):
    tables = results()
    tables["green"] = tables["green"][::-1]  # sorted in a spreadsheet; the row numbers still hold
    imported = run_import(save(tables, **options)[::-1], unit="mm", site="WOOD")
    rows = imported.specimens
    assert imported.faults.empty
    assert list(rows["specimen_id"][:2]) == ["A_001", "A_002"]
    assert list(rows["green_mean_dorsal"]) == pytest.approx(list(tables["green"]["Mean"][::-1]))
    assert list(rows["x_dorsal"][:2]) == pytest.approx([200, 500])
    assert rows[["unit", "px_per_mm", "site"]].drop_duplicates().to_numpy().tolist() == [["mm", 20, "WOOD"]]


def test_one_table_of_several_photos_and_channels(results, run_import):
    parts = [
        table.assign(Label=f"{photo}.tif{f' ({name})' if name else ''}:0001-0002")
        for seed, photo in enumerate(("B_1", "B_2"))
        for name, table in results(3, seed).items()
    ]
    rows = run_import(pd.concat(parts).drop(columns=" "), unit="mm").specimens
    assert list(rows["specimen_id"]) == [f"B_{tray}_00{n}" for tray in (1, 2) for n in (1, 2, 3)]
    assert list(rows["blue_mean_dorsal"][3:]) == list(results(3, 1)["blue"]["Mean"])


def test_a_bare_results_file_is_named_after_its_folder(results, save, run_import):
    paths = save(results(), "plot1/Results") + save(results(seed=1), "plot2/Results")
    assert run_import(paths, unit="mm").specimens["tray"].value_counts().to_dict() == {
        "plot1": 12,
        "plot2": 12,
    }


def test_views_are_paired_by_place_and_not_by_row(results, save, run_import):
    order = np.random.default_rng(0).permutation(12)[1:]
    below = {name: table.iloc[order].assign(**{" ": range(1, 12)}) for name, table in results().items()}
    below[""] = below[""].assign(X=below[""]["X"] + 2)
    rows = run_import(save(results(), "W_DORSAL") + save(below, "W_ventral"), unit="mm").specimens
    paired = rows.dropna(subset="area_ventral")
    assert len(rows) == 12 and set(rows["tray"]) == {"W"}
    assert list(paired["red_mean_ventral"]) == list(paired["red_mean_dorsal"])
    assert list(rows["flags"].dropna()) == ["no_ventral"]


def test_views_without_places_need_a_shared_number(results, save, run_import):
    table = {"": results()[""].drop(columns=["X", "Y"]).assign(Pin=range(21, 33))}
    paths = save(table, "W_dorsal") + save(table, "W_ventral")
    with pytest.raises(MorphoError, match="--map number=COLUMN"):
        run_import(paths, unit="mm")
    rows = run_import(paths, unit="mm", map="number=Pin").specimens
    assert rows["specimen_id"][0] == "W_021" and rows["area_dorsal"].equals(rows["area_ventral"])


def test_map_renames_and_other_columns_stay(results, run_import):
    table = results()[""].rename(columns={"Area": "Surface"}).assign(Species="indet.", Name="=A b", Box="T")
    table["Latitude"] = "47,25"
    rows = run_import(table, unit="mm", map=["area=Surface", "taxon=Name", "tray=Box"]).specimens
    assert list(rows["area_dorsal"]) == list(table["Surface"])
    assert rows.loc[0, ["tray", "taxon", "latitude"]].tolist() == ["T", "=A b", 47.25]


def test_files_that_do_not_correspond_are_refused(results, save, run_import):
    tables = results()
    with pytest.raises(MorphoError, match="row 12 is not in all of them"):
        run_import(save(tables | {"red": tables["red"][:-1]}), unit="mm")
    twins = [results(seed=seed)[""].assign(Label="A.tif") for seed in (0, 1)]
    with pytest.raises(MorphoError, match="has other values in each"):
        run_import(save({"": twins[0]}, "one") + save({"": twins[1]}, "two"), unit="mm")


@pytest.mark.parametrize(
    ("content", "options", "status", "message"),
    [
        ("a,b\n1,2\n", [], 1, "no measurements that morpho knows"),
        ("Area,Perim.\n", [], 1, "has no rows"),
        ("Area,Perim.\n3,9\n", [], 1, "Add --unit mm"),
        ("Area,Perim.\n3,nine\n", [], 1, "'nine' is not a number"),
        ("Area,Perim.,Perimeter\n3,9,9\n", [], 1, "--map perimeter="),
        ("Area_mm2,Perim_px\n3,9\n", [], 1, "mixes mm and px"),
        ("Area,Unit\n3,ell\n", [], 1, "the unit ell"),
        ("Area,Tray\n3,A\n4,\n", [], 1, "line 3 names no tray"),
        ("Area,Number\n3,1\n4,2b\n", [], 1, "whole numbers"),
        ("Area\n3\n", ["--map", "tray=Box"], 1, "no column 'box'"),
        ("Area\n3\n", ["--map", "tray"], 2, "--map takes"),
        ("Area\n3\n", ["--px-per-mm", "0"], 2, "above 0"),
    ],
)
def test_bad_input_gets_one_message(cli, tmp_path, content, options, status, message):
    (tmp_path / "t.csv").write_text(content)
    result = cli("import", "t.csv", *options)
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
    assert not (tmp_path / "morpho-out").exists()


def test_a_row_of_units_and_imagejs_summary_are_no_specimens(results, run_import):
    table = results()[""]
    summary = table.agg(["mean", "std", "min", "max"]).assign(Label=["Mean", "SD", "Min", "Max"])
    padded = pd.concat([pd.DataFrame({"Label": ["(name)"]}), table, summary])
    rows = run_import(padded[[*table, "Label"]], unit="mm").specimens
    assert list(rows["number"]) == list(table[" "]) and list(rows["area_dorsal"]) == list(table["Area"])

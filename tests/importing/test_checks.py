"""Units, scales, and rows that contradict themselves."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from morpho import MorphoError


@pytest.mark.parametrize(
    ("px_per_unit", "options", "unit", "area_factor"),
    [
        (20, {}, "px", 400),  # calibrated, but nothing says in what
        (20, {"unit": "mm"}, "mm", 1),
        (20, {"px_per_mm": 20}, "mm", 1),
        (200, {"unit": "cm"}, "mm", 100),
        (300, {"px_per_mm": 20}, "mm", 225),  # ImageJ took the camera's dpi for a scale
        (1, {}, "px", 1),
        (1, {"px_per_mm": 20}, "mm", 1 / 400),
    ],
)
def test_the_unit_is_never_guessed(results, save, run_import, px_per_unit, options, unit, area_factor):
    tables = results(px_per_unit=px_per_unit)
    imported = run_import(save(tables), **options)
    rows = imported.specimens
    assert set(rows["unit"]) == {unit} and imported.faults.empty
    assert list(rows["area_dorsal"]) == pytest.approx(list(tables[""]["Area"] * area_factor), rel=1e-3)
    assert list(rows["px_per_mm"]) == pytest.approx(
        [20 if unit == "mm" else np.nan] * 12, rel=1e-3, nan_ok=True
    )
    assert rows["x_dorsal"][0] == pytest.approx(200, abs=0.2)


@pytest.mark.parametrize(
    ("px_per_unit", "options", "message"),
    [
        (1, {"unit": "mm"}, "are in pixels, not mm"),
        (20, {"unit": "px"}, "not in pixels"),
        (20, {"unit": "mm", "px_per_mm": 27}, "give 20 px/mm, but 27"),
    ],
)
def test_a_unit_that_the_table_contradicts(results, save, run_import, px_per_unit, options, message):
    with pytest.raises(MorphoError, match=message):
        run_import(save(results(px_per_unit=px_per_unit)), **options)


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 99), scale=st.floats(2, 400), decimals=st.integers(2, 3))
def test_rounding_is_never_a_fault(results, save, run_import, seed, scale, decimals):
    tables = {name: table.round(decimals) for name, table in results(30, seed, scale).items()}
    assert run_import(save(tables), unit="mm").faults.empty


def test_swapped_colours_are_emptied_and_the_rest_kept(results, save, run_import):
    tables = results()
    tables["green"].loc[[2, 5], " "] = [6, 3]
    imported = run_import(save(tables), unit="mm")
    rows = imported.specimens
    assert list(rows.index[rows["green_sd_dorsal"].isna()]) == [2, 5]
    assert list(rows.index[rows["flags"] == "import_fault"]) == [2, 5]
    assert rows[["red_mean_dorsal", "blue_mean_dorsal", "area_dorsal"]].notna().all(axis=None)
    assert imported.faults[["line", "columns", "action"]].to_numpy().tolist() == [
        [4, "green_*", "emptied"],
        [7, "green_*", "emptied"],
    ]
    kept = run_import(save(tables), unit="mm", keep_faults=True)
    assert kept.specimens["green_sd_dorsal"].notna().all() and list(kept.faults["action"]) == ["kept"] * 2


def test_holes_may_add_pixels_unless_the_count_is_a_neighbours(results, save, run_import):
    tables = results()
    holed = {
        name: t.assign(RawIntDen=(t["RawIntDen"] * 1.05).round(), IntDen=t["IntDen"] * 1.05)
        for name, t in tables.items()
    }
    assert run_import(save(holed), unit="mm").faults.empty
    one_holed = {name: pd.concat([holed[name][:1], t[1:]]) for name, t in tables.items()}
    assert run_import(save(one_holed), unit="mm").faults.empty
    tables[""] = tables[""].assign(Solidity=0.05)  # any larger count now fits the hull
    for name in ("red", "green", "blue"):
        tables[name][" "] = np.roll(tables[name][" "], 1)
    assert run_import(save(tables), unit="mm").faults["action"].tolist() == ["emptied"] * 12


def test_intden_on_another_scale_is_recomputed(results, save, run_import):
    tables = results()
    wrong = {name: table.assign(IntDen=table["RawIntDen"] / 27**2) for name, table in tables.items()}
    imported = run_import(save(wrong), unit="mm")
    assert set(imported.specimens["px_per_mm"]) == {20} and set(imported.faults["action"]) == {"recomputed"}
    assert list(imported.specimens["red_intden_dorsal"]) == pytest.approx(
        list(tables["red"]["IntDen"]), abs=1e-3
    )


@pytest.mark.parametrize(
    ("table", "column", "factor", "emptied"),
    [
        ("", "Feret", 10, ["feret", "width", "height"]),
        ("", "Solidity", 100, ["solidity"]),
        ("", "Width", -1, ["width"]),
        ("", "Perim.", 10, ["perimeter", "circularity"]),  # either may be the wrong one
        ("", "AR", 10, []),  # follows from the axes
        ("red", "Max", 0.1, [f"red_{name}" for name in ("mean", "sd", "min", "max", "intden", "rawintden")]),
    ],
)
def test_a_slip_empties_only_what_it_puts_in_doubt(results, save, run_import, table, column, factor, emptied):
    tables = results()
    clean = run_import(save(tables), unit="mm").specimens.filter(like="_dorsal")
    tables[table][column] = tables[table][column] * np.where(np.arange(12) == 3, factor, 1)
    imported = run_import(save(tables), unit="mm")
    expected = clean.copy()
    expected.loc[3, [f"{name}_dorsal" for name in emptied]] = np.nan
    assert set(imported.faults["specimen_id"]) == {"A_004"}
    assert imported.specimens[clean.columns].to_numpy() == pytest.approx(
        expected.to_numpy(), rel=2e-3, nan_ok=True
    )


def test_missing_ratios_are_derived(results, run_import):
    table = results()[""]
    rows = run_import(table.drop(columns=["Circ.", "AR", "Round"]), unit="mm").specimens
    derived = rows[["circularity_dorsal", "aspect_ratio_dorsal", "roundness_dorsal"]].to_numpy()
    assert derived == pytest.approx(table[["Circ.", "AR", "Round"]].to_numpy(), abs=2e-3)


def test_intden_that_cannot_be_mended_is_emptied(results, run_import):
    table = (
        results()["red"].drop(columns="RawIntDen").rename(columns={"Mean": "Mean_R", "IntDen": "IntDen_R"})
    )
    table.loc[0, "IntDen_R"] /= 6
    rows = run_import(table, unit="mm").specimens
    assert list(rows.index[rows["red_intden_dorsal"].isna()]) == [0] and rows["px_per_mm"].isna().all()

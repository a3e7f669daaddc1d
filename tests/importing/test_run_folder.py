import pandas as pd
import pytest

from morpho import MorphoError, UsageError
from morpho.tables.run import RunFolder


def test_trays_add_up_and_labels_survive(results, save, run_import, tmp_path):
    run = RunFolder(tmp_path / "out")
    run_import(save(results(), "A"))
    run.labels.write_text(run.labels.read_text().replace("A_002,A,2,", "A_002,A,2,Amara aenea"))
    run_import(save(results(seed=1), "B"), unit="mm")
    run_import(save(results(), "A"), unit="mm")  # the same beetles, now in mm
    rows, labels = pd.read_csv(run.specimens), pd.read_csv(run.labels)
    assert len(rows) == len(labels) == 24 and set(rows["unit"]) == {"mm"}
    assert labels.dropna()["specimen_id"].tolist() == ["A_002"]

    before = run.specimens.read_bytes()
    with pytest.raises(MorphoError, match="other specimens under that tray's name"):
        run_import(save(results(seed=2), "A"), unit="mm")
    assert run.specimens.read_bytes() == before


def test_our_own_table_comes_back_unchanged(results, save, run_import, tmp_path):
    run_import(save(results(), "A_dorsal") + save(results(), "A_ventral"), unit="mm")
    ours = tmp_path / "out" / "specimens.csv"
    run_import(ours, out=tmp_path / "again")
    assert (tmp_path / "again" / "specimens.csv").read_text() == ours.read_text()
    with pytest.raises(UsageError, match="written over itself"):
        run_import(ours)


def test_an_extracted_run_is_left_alone(results, save, run_import, tmp_path):
    run = RunFolder(tmp_path / "out")
    run.hand_to("extract")
    run.specimens.write_text("specimen_id\n1\n")
    with pytest.raises(MorphoError, match="came from 'morpho extract'"):
        run_import(save(results()))

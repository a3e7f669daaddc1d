import logging

import numpy as np
import pandas as pd
import pytest

import morpho
from morpho import MorphoError, UsageError
from morpho.tables.schema import DESCRIPTORS, descriptor_columns


@pytest.fixture
def train(tmp_path):
    return lambda table, **options: morpho.train(table, out=tmp_path, **options)


def named(model, rows):
    return (model.predict(rows)["identification"] == rows["taxon"]).mean()


def test_a_run_folder_goes_from_labels_to_predictions(cli, table, tmp_path):
    (run := tmp_path / "morpho-out").mkdir()
    table.drop(columns="taxon").to_csv(run / "specimens.csv", index=False)
    labels = table[["specimen_id", "tray", "taxon"]].copy()
    labels.loc[labels["tray"] == "t5", "taxon"] = None
    labels.loc[0, "taxon"] = " amara_AENEA"
    labels.loc[len(labels)] = "gone_1", "gone", "Nebria livida"
    labels.to_csv(run / "labels.csv", index=False)
    trained = cli("train")
    assert "4 taxa, learned from 120 specimens" in trained.stderr
    assert "gone_1" in trained.stderr
    assert cli("classify").exit_code == 0
    assert (pd.read_csv(run / "predictions.csv")["identification"] == table["taxon"]).mean() > 0.95


def test_a_tables_own_names_are_not_overruled_by_another_runs_labels(train, table, tmp_path):
    table.assign(taxon="Other beetle")[["specimen_id", "taxon"]].to_csv(tmp_path / "labels.csv")
    assert len(train(table, algorithm="lda").taxa) == 4


def test_labels_can_be_given_by_tray_and_number(train, table):
    table["number"] = table.groupby("tray").cumcount() + 1
    labels = table[["tray", "number", "taxon"]].iloc[::-1]
    assert named(train(table.drop(columns="taxon"), labels=labels, algorithm="lda"), table) > 0.9


@pytest.mark.parametrize(("trays", "each"), [(1, 8), (2, 3), (3, 5)])
def test_a_few_small_wide_trays_give_sure_answers(train, invent, trays, each):
    def widened(rows, seed):
        columns = [f"{name}_dorsal" for name in DESCRIPTORS if f"{name}_dorsal" not in rows]
        traits = np.random.default_rng(9).normal(20, 1, (4, len(columns)))[pd.factorize(rows["taxon"])[0]]
        values = np.random.default_rng(seed).normal(traits)
        values[:, 0], values[::3, 1], values[:, 2] = 5, np.nan, np.nan
        return pd.concat([rows, pd.DataFrame(values, columns=columns)], axis=1)

    model = train(widened(invent(trays=trays, each=each), 0))
    assert named(model, widened(invent(trays=2, seed=1), 1)) > 0.9


def test_one_tray_for_each_species_will_do(train, table, fresh, caplog):
    assert named(train(table.assign(tray=table["taxon"])), fresh) > 0.9
    assert "one tray only" in caplog.text


def test_a_species_is_learned_from_two_specimens(train, table, fresh):
    rows = table.drop(table.index[table["taxon"] == "Nebria livida"][2:])
    assert (train(rows).predict(fresh)["taxon"] == fresh["taxon"]).all()
    assert "Nebria livida" not in train(rows, min_specimens=3, algorithm="lda").taxa


def test_labels_that_stop_at_genus_do_not_rival_their_species(train, table, fresh):
    vague = table["taxon"].str.startswith("Amara") & (table.index % 2 == 0)
    model = train(table.assign(taxon=table["taxon"].mask(vague, "Amara sp.")))
    assert named(model, fresh) > 0.9
    assert sum(model.counts) > 0.95 * len(table)


def test_a_genus_label_unlike_its_named_species_is_a_taxon_of_its_own(train, table, fresh):
    answers = train(table.replace("Nebria livida", "Amara sp.")).predict(fresh)
    found = answers[fresh["taxon"] == "Nebria livida"]
    assert {*zip(found["identification"], found["identification_rank"], strict=True)} == {("Amara", "genus")}


def test_a_species_photographed_only_from_above_is_still_known(train, table, fresh):
    table.loc[table["taxon"] == "Nebria livida", table.filter(like="_ventral").columns] = np.nan
    assert named(train(table), fresh) > 0.9


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("date", ("2024-04-20", "2023-09-20")),
        ("Habitat", ("bog", "Heath")),
        ("elevation", ("200,5", "900,5")),
    ],
)
def test_only_a_named_covariate_tells_twins_apart(train, invent, column, values):
    def twins(seed):
        rows = invent({"Amara aenea": (8, 0.4, 90, 80, 50)}, trays=12, each=8, seed=seed)
        second = pd.factorize(rows["tray"])[0] % 2
        return rows.assign(
            taxon=np.array(["Amara aenea", "Amara ovata"])[second], **{column: np.array(values)[second]}
        )

    def accuracy(**options):
        rows = twins(1)
        model = train(twins(0), **options)
        return (model.predict(rows.rename(columns=str.lower))["taxon"] == rows["taxon"]).mean()

    assert accuracy(covariates=column) > 0.9
    assert accuracy() < 0.8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(taxon="Amara aenea"), "only one named taxon"),
        (lambda t: t.assign(taxon=None), "No specimen .* has a name"),
        (lambda t: t.drop_duplicates("taxon"), "only one specimen of each"),
        (lambda t: t.assign(specimen_id="a"), "'a' more than once"),
        (lambda t: t.drop(columns="tray"), "no column tray"),
        (lambda t: t[["specimen_id", "tray", "taxon"]], "no descriptor columns"),
        (lambda t: t.assign(**dict.fromkeys(descriptor_columns(t), 1.0)), "No descriptor .* differs"),
        (lambda t: t.assign(unit=np.where(t["tray"] == "t2", "px", None)), r"'mm' with 'px' \(tray t2\)"),
        (lambda t: t.assign(colour=np.where(t["tray"] == "t2", "stored", "corrected")), "mixes colour"),
        (lambda t: t.assign(unit="cm"), "must hold mm or px"),
    ],
)
def test_an_unusable_table_is_refused(train, table, tmp_path, change, message):
    with pytest.raises(MorphoError, match=message):
        train(change(table))
    assert not (tmp_path / "model.morpho").exists()


def test_conflicting_labels_are_refused(train, table):
    labels = pd.DataFrame({"specimen_id": "t0_0", "taxon": ["Amara aenea", "amara aenea", "Amara ovata"]})
    with pytest.raises(MorphoError, match=r"both Amara aenea \(line 1\) and Amara ovata \(line 3\)"):
        train(table, labels=labels)


@pytest.mark.parametrize("options", [{"covariates": "genus"}, {"algorithm": "svm"}, {"min_specimens": 0}])
def test_wrong_options_are_refused(train, table, options):
    with pytest.raises(UsageError):
        train(table, **options)


def test_a_slip_in_a_name_is_reported_and_not_merged(train, table, caplog):
    table.loc[table.index[-1], "taxon"] = "Nebria livda"
    with caplog.at_level(logging.WARNING):
        assert len(train(table, algorithm="lda").taxa) == 5
    assert "'Nebria livda' and 'Nebria livida'" in caplog.text

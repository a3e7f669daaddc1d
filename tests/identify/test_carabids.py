"""One seed of the goals on real beetles. benchmarks/identify_accuracy.py has the full figures."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import morpho
from benchmarks.identify_accuracy import calibration_error, folds, safety
from benchmarks.identify_data import common, falsified
from morpho.identify.classifying import READY_MODELS
from morpho.identify.fitting import fit_model
from morpho.identify.model_file import load_model
from morpho.identify.pools import read_pool
from morpho.identify.specimens import load_labelled


@pytest.fixture(scope="module")
def labelled(carabids):
    return load_labelled(carabids)


@pytest.fixture(scope="module")
def fitted(labelled):
    splits = list(folds(labelled.rows[common(labelled.rows)], "tray", 0))
    return {
        algorithm: [
            (fit_model(a, labelled.taxonomy, algorithm=algorithm, features="paper"), b) for a, b in splits
        ]
        for algorithm in ("lda", "auto")
    }


def answers(models, change=lambda rows: rows, **options):
    found = [
        model.predict(change(test), **options).assign(truth=change(test)["taxon"]) for model, test in models
    ]
    return pd.concat(found).assign(right=lambda table: table["taxon"] == table["truth"])


def test_auto_has_under_half_the_error_of_lda_and_is_calibrated(fitted):
    lda, auto = answers(fitted["lda"]), answers(fitted["auto"])
    assert lda["right"].mean() == pytest.approx(0.827, abs=0.015)
    assert 1 - auto["right"].mean() < (1 - lda["right"].mean()) / 2
    assert calibration_error(auto, auto["truth"]) < 0.03


def test_site_pools_help(fitted, labelled):
    assert answers(fitted["auto"], pool=read_pool(labelled.rows))["right"].mean() > 0.97


def test_meaningless_tray_mates_do_no_harm(fitted):
    jumbled = answers(
        fitted["auto"], lambda t: t.assign(tray=np.random.default_rng(0).permutation(t["tray"]))
    )
    assert jumbled["right"].mean() > answers(fitted["lda"])["right"].mean()


def test_untrained_species_are_noticed(fitted, labelled):
    rows = labelled.rows
    found = answers(fitted["auto"], lambda test: rows[rows["tray"].isin(test["tray"])])
    assert roc_auc_score(~common(rows)[found.index], found["novelty"]) > 0.8
    assert safety(found, rows["taxon"], labelled.taxonomy, "")[": identifications right"] > 0.95


def test_a_wrong_scale_yields_no_species(fitted):
    assert answers(fitted["auto"], lambda test: falsified(test, scale=1.3))["identification"].isna().all()


@pytest.mark.parametrize(
    ("pool", "site"),
    [("site_species.csv", None), ("NIWO_bet_sorting.csv", "NIWO"), ("taxon_table.csv", None)],
)
def test_the_ready_model_works_with_neons_tables_as_pools(carabids, data, tmp_path, pool, site):
    rows = carabids[carabids["site"] == site] if site else carabids
    found = morpho.classify(rows, model="neon-carabids", pool=data / "neon-carabids" / pool, out=tmp_path)
    assert (found["taxon"] == rows["taxon"].to_numpy()).mean() > 0.9


def test_the_ready_model_takes_no_site_for_a_new_one(carabids, tmp_path):
    rows = carabids[carabids["site"] == "WOOD"]
    unnamed, elsewhere, known = (
        morpho.classify(table, model="neon-carabids", out=tmp_path)["novelty"]
        for table in (rows.drop(columns="site"), rows.assign(site="Elsewhere"), rows)
    )
    assert np.allclose(unnamed, elsewhere) and unnamed.mean() > known.mean()


def test_an_order_takes_no_family_from_its_specimens(carabids):
    rows = carabids.drop(columns=["group", "genus", "subtribe", "supertribe"]).head(400)
    lineages = load_labelled(rows.assign(taxon=rows["subfamily"])).taxonomy.lineages
    assert lineages["Harpalinae"] == {"subfamily": "Harpalinae", "family": "Carabidae"}


def test_neons_taxon_table_serves_as_a_taxonomy(carabids, data):
    bare = carabids.drop(columns=["group", "genus", "subtribe", "tribe", "supertribe", "subfamily", "family"])
    lineages = load_labelled(bare, taxonomy=data / "neon-carabids" / "taxon_table.csv").taxonomy.lineages
    assert lineages["Pterostichus melanarius melanarius"]["tribe"] == "Pterostichini"
    assert {lineage["family"] for lineage in lineages.values()} == {"Carabidae"}


def test_the_ready_model_holds_no_specimen(carabids):
    model = load_model(READY_MODELS["neon-carabids"])
    assert min(model.counts) >= 3
    for learner in model.learners:
        points = learner.experts.space.place(model.features.matrix(carabids, learner.views))
        assert np.linalg.norm(points[:, None] - learner.experts.space.means, axis=2).min() > 1

import numpy as np
import pandas as pd
import pytest

import morpho
from benchmarks.identify_data import falsified
from morpho import MorphoError

STRANGER = {"Amara plebeja": (11.0, 0.42, 110, 60, 90)}


@pytest.fixture(scope="module")
def model(invent, tmp_path_factory):
    rows = invent().assign(unit="mm", px_per_mm=20.0, colour="corrected")
    return morpho.train(rows, out=tmp_path_factory.mktemp("model"))


@pytest.fixture
def classify(model, tmp_path):
    return lambda rows, **options: morpho.classify(rows, model=model, out=tmp_path, **options)


def test_predictions_have_the_documented_columns(classify, fresh, tmp_path):
    answers = classify(fresh)
    assert list(pd.read_csv(tmp_path / "predictions.csv")) == [
        *("specimen_id", "tray", "site", "taxon", "probability", "taxon_2", "probability_2", "taxon_3"),
        *("probability_3", "genus", "genus_probability", "taxon_unrestricted", "novelty"),
        *("identification", "identification_rank", "reason"),
    ]
    assert (answers["identification"] == fresh["taxon"]).mean() > 0.95
    assert (answers["genus"] == fresh["taxon"].str.split().str[0]).all()


@pytest.mark.parametrize("lost", ["_dorsal", "_ventral"])
def test_one_view_is_enough(classify, fresh, lost):
    columns = fresh.filter(like=lost).columns
    without = classify(fresh.drop(columns=columns))
    fresh.loc[::2, columns] = np.nan
    for answers in (without, classify(fresh)):
        assert (answers["identification"] == fresh["taxon"]).mean() > 0.9


def test_a_row_with_hardly_any_measurements_keeps_its_place_and_gets_no_name(classify, fresh):
    fresh.loc[3, fresh.filter(regex="_dorsal|_ventral").columns[1:]] = np.nan
    row = classify(fresh, pool=pd.DataFrame({"taxon": fresh["taxon"]})).loc[3]
    assert row.dropna().to_dict() == {
        "specimen_id": "new0_3",
        "tray": "new0",
        "reason": "no usable measurements",
    }


def test_an_answer_depends_on_its_tray_at_most(classify, fresh):
    fresh = fresh.sample(frac=1, random_state=0).reset_index(drop=True)
    own = (fresh["tray"] == "new1").to_numpy()
    pd.testing.assert_frame_equal(classify(fresh)[own].reset_index(drop=True), classify(fresh[own]))
    alone = classify(fresh[:1], independent=True)
    pd.testing.assert_frame_equal(classify(fresh, independent=True)[:1], alone, check_dtype=False)


def test_tray_mates_settle_look_alikes(invent, tmp_path):
    kinds = {"Amara aenea": (8.0, 0.45, 90, 80, 50), "Amara ovata": (8.5, 0.45, 90, 80, 50)}

    def catches(seed):
        parts = [invent({k: kinds[k]}, 10, 15, seed + n, prefix=k) for n, k in enumerate(kinds)]
        return pd.concat(parts, ignore_index=True)

    model, rows = morpho.train(catches(0), out=tmp_path), catches(5)
    together, alone = ((model.predict(rows, independent=i)["taxon"] == rows["taxon"]).mean() for i in (0, 1))
    assert together > 0.95 > 0.85 > alone


def test_an_untrained_species_is_novel_and_not_named(classify, fresh, invent):
    strangers = invent(STRANGER, trays=1, each=4, prefix="odd").assign(tray="new0")
    answers = classify(pd.concat([fresh, strangers]))
    assert answers["novelty"][-4:].min() > 0.5 > answers["novelty"][:-4].max()
    assert not (answers["identification_rank"][-4:] == "species").any()


@pytest.mark.parametrize("fault", [{"scale": 1.4}, {"scale": 0.4}, {"exposure": 1.3}])
def test_a_table_from_another_rig_is_not_identified(classify, invent, fault, caplog):
    answers = classify(falsified(invent(seed=2), **fault))
    assert answers["identification"].isna().all()
    assert "unlike the training data" in caplog.text


def test_one_odd_tray_does_not_spoil_the_others(classify, invent):
    rows = invent(seed=2)
    odd = rows["tray"] == "t3"
    rows[odd] = falsified(rows[odd], scale=1.5)
    answers = classify(rows)
    assert set(answers["reason"][odd]) == {"tray unlike the training data"}
    assert (answers["identification"] == rows["taxon"])[~odd].mean() > 0.95


def test_strong_evidence_outside_the_pool_is_a_possible_new_record(classify, fresh, tmp_path):
    (pool := tmp_path / "pool.txt").write_text("amara aenea\nAmara_ovata\nNebria livida\n")
    answers = classify(fresh, pool=pool)
    outside = fresh["taxon"] == "Carabus auratus"
    assert not (answers[["taxon", "taxon_2", "taxon_3"]] == "Carabus auratus").any(axis=None)
    assert (answers["taxon_unrestricted"] == fresh["taxon"]).all()
    assert answers["reason"][outside].str.contains("new record").all()
    assert answers["identification"][outside].isna().all()
    assert (answers["identification"] == fresh["taxon"])[~outside].mean() > 0.95


def test_untrained_species_in_the_pool_are_reported_and_raise_novelty(classify, model, fresh, caplog):
    plain = classify(fresh, pool=pd.DataFrame({"taxon": model.taxa}))
    wary = classify(fresh, pool=pd.DataFrame({"taxon": [*model.taxa, "Amara plebeja"]}))
    rise = (wary["novelty"] / plain["novelty"]).groupby(fresh["taxon"]).mean()
    assert rise["Amara aenea"] > rise["Nebria livida"] > 1
    assert "Amara plebeja" in caplog.text


def test_site_chooses_the_pool(classify, fresh):
    pool = pd.DataFrame({"site": ["A", "B"], "taxon": ["Amara aenea", "Amara ovata"]})
    assert set(classify(fresh, pool=pool, site="b")["taxon"]) == {"Amara ovata"}
    assert set(classify(fresh.assign(site="A"), pool=pool)["taxon"]) == {"Amara aenea"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(unit="px"), "unit 'px' .* trained on 'mm'"),
        (lambda t: t.assign(colour="stored"), "colour 'stored' .* trained on 'corrected'"),
        (lambda t: t.assign(px_per_mm=40), "40 px/mm .* trained at 20 px/mm"),
        (lambda t: t.drop(columns="feret_ventral"), "lacks 1 of the model's columns: feret_ventral"),
        (lambda t: t.assign(area_dorsal=np.nan).filter(regex="_id|tray|area_d"), "lacks 13"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(classify, fresh, change, message):
    with pytest.raises(MorphoError, match=message):
        classify(change(fresh))


def test_without_a_model_the_message_says_how_to_get_one(cli):
    result = cli("classify")
    assert result.exit_code == 1
    assert "morpho train" in result.stderr
    assert cli("classify", "--confidence", 95).exit_code == 2


def test_strangers_do_not_spoil_their_tray_mates(classify, fresh, invent):
    spiders = invent({"Pardosa amentata": (6, 0.9, 170, 140, 150)}, trays=2, each=10, prefix="new")
    answers = classify(pd.concat([fresh, spiders.assign(specimen_id="s" + spiders["specimen_id"])]))
    assert (answers["identification"][: len(fresh)] == fresh["taxon"]).mean() > 0.95
    assert set(answers["reason"][len(fresh) :]) == {"unlike any trained taxon"}


def test_a_new_site_raises_novelty_where_taxa_are_local(table, fresh, tmp_path):
    model = morpho.train(table.assign(site=table["taxon"].str[0]), algorithm="lda", out=tmp_path)

    def novelty(site, **options):
        return morpho.classify(fresh.assign(site=site), model=model, out=tmp_path, **options)["novelty"]

    assert (novelty("elsewhere") > 10 * novelty("a")).all()
    assert novelty("elsewhere", pool=table[["taxon"]]).tolist() == pytest.approx(novelty(None).tolist())

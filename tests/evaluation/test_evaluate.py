import numpy as np
import pandas as pd
import pytest

import morpho
from morpho import MorphoError


def test_random_splits_flatter_where_trays_differ(survey, evaluate):
    rows = survey(apart=0, tray_effect=3, trays=12)
    assert evaluate(rows, algorithm="knn", protocol="paper", repeats=2, min_specimens=1).value() > 0.8
    assert evaluate(rows, algorithm="knn").value() < 0.45  # nothing but the tray tells the taxa apart


def test_the_papers_studies(survey, evaluate):
    rows = survey(each=6)
    rows = rows[(rows["taxon"] != "Aus duo") | (rows.index % 2 == 0)]  # 24 specimens: set aside
    rows = rows[(rows["site"] != "S0") | (rows["taxon"] == "Cus unus")]  # a site with one species
    result = evaluate(rows, protocol="paper", algorithm="lda,nb", repeats=3)
    assert set(result.confusion.index) == {"Aus unus", "Bus unus", "Cus unus"}
    assert result.value() > 0.9 and result.value(model="commonest") == pytest.approx(0.4, abs=0.1)
    answers = result.answers.query("model == 'lda'")
    assert result.value(study="set_aside", subset="counted_as_errors") == pytest.approx(
        answers["right"].mean()
    )
    strangers = answers[~answers["scored"]]
    at_genus = result.value(study="set_aside", subset="in_trained_clades", rank="genus")
    assert at_genus == pytest.approx((strangers["taxon"] == "Aus unus").mean())
    assert set(result.select(study="pool_by_site")["subset"]) == {"S1", "S2", "S3"}
    assert set(result.select(study="single_level")["rank"]) == {"genus", "tribe"}
    gain = result.value() - result.value(model="nb")
    assert result.value(study="difference", subset="nb") == pytest.approx(gain)
    losses = result.select(study="importance").set_index("subset")["value"]
    assert set(losses.nlargest(3).index) == {"red_mean", "red_skew", "red_kurtosis"}


def test_pools_and_covariates_separate_twins_of_different_sites(survey, evaluate):
    rows = survey(trays=16)
    north = rows["site"].isin(["S0", "S1"])
    rows.loc[north & (rows["taxon"] == "Cus unus"), "taxon"] = "Cus borealis"
    rows["latitude"] = np.where(north, 60, 40)
    result = evaluate(rows, covariates="latitude")
    off = "lda, no covariates"
    assert result.value(study="pool", model=off) > result.value(study="no_pool", model=off) + 0.07
    assert (
        result.select(study="difference", subset=off, rank="species", metric="accuracy")["lower"].item() > 0
    )

    everything = pd.DataFrame({"taxon": rows["taxon"].unique()})
    wide = evaluate(rows, pool=everything, protocol="paper", repeats=1, min_specimens=1)
    assert wide.value(study="pool") == wide.value(study="no_pool")


def test_wrong_labels_are_listed(survey, evaluate):
    rows = survey(apart=7, each=10).drop(columns="tribe")
    rows.loc[[0, 41, 82], "taxon"] = "Cus unus"
    suspects = evaluate(rows, folds=4).suspects
    assert sorted(suspects["specimen_id"]) == ["0-0", "0-41", "0-82"] and set(suspects["taxon"]) == {
        "Aus unus"
    }


def test_another_data_set_is_scored_over_shared_taxa(survey, evaluate):
    training = survey(apart=7)
    other = survey(apart=7, seed=1).drop(columns=["tribe", "site"])
    other["taxon"] = other["taxon"].replace({"Aus unus": "aus_unus", "Cus unus": "Dus renamed"})
    result = evaluate(training, test=pd.concat([other, training[:10]]))  # with copies of training rows
    overall = result.select(study="overall", model="lda", rank="species", metric="accuracy")
    assert overall["specimens"].item() == 120 and result.value() > 0.97
    assert result.value(rank="tribe") > 0.97  # from the training table's lineages

    mapped = evaluate(training, test=other, label_map=pd.DataFrame({"from": ["Dus"], "to": ["Cus unus"]}))
    assert mapped.value(study="label_map", subset="strict") == pytest.approx(0.75, abs=0.03)
    assert mapped.value(study="label_map", subset="like_for_like") > 0.97

    with pytest.raises(MorphoError, match="also in the training table"):
        evaluate(training, test=training)
    with pytest.raises(MorphoError, match="none of the trained taxa"):
        evaluate(training, test=other.assign(taxon="Eus alius"))


@pytest.mark.parametrize("protocol", ["trays", "paper"])
def test_a_test_table_that_does_not_fit_is_refused(survey, evaluate, protocol):
    other = survey(seed=1)
    with pytest.raises(MorphoError, match=r"px|pixels"):
        evaluate(survey(), test=other.assign(unit="px"), protocol=protocol)
    with pytest.raises(MorphoError, match="red_sd_dorsal"):
        evaluate(survey(), test=other.drop(columns="red_sd_dorsal"), protocol=protocol)


def test_saved_models_give_what_classify_gives(survey, evaluate, tmp_path):
    rows = survey(apart=2.5, seed=1)
    models = [tmp_path / name for name in ("lda", "nb")]
    for folder in models:
        morpho.train(survey(apart=2.5), algorithm=folder.name, out=folder)
    result = evaluate(rows, saved_model=models, algorithm=None)
    predictions = morpho.classify(rows, out=models[0])
    assert result.value() == pytest.approx((predictions["taxon"] == rows["taxon"].to_numpy()).mean())
    exact = (predictions["identification"] == rows["taxon"].to_numpy()).mean()
    assert result.value("named_exactly", study="identification", rank="any") == pytest.approx(exact)
    assert set(result.select(study="difference")["subset"]) == {str(models[1])}


def test_labels_that_stop_at_genus(survey, evaluate):
    rows = survey(apart=7)
    rows.loc[rows["taxon"] == "Cus unus", "taxon"] = "Cus sp."
    result = evaluate(rows)
    counts = result.select(study="overall", model="lda", metric="accuracy").set_index("rank")["specimens"]
    assert result.rank == "taxon" and counts.to_dict() == {
        "taxon": 160,
        "species": 120,
        "genus": 160,
        "tribe": 160,
    }


def test_results_do_not_depend_on_jobs(survey, tmp_path):
    options = {"protocol": "paper", "algorithm": "lda", "repeats": 2, "out": tmp_path}
    one, two = (morpho.evaluate(survey(apart=2), jobs=jobs, **options).metrics for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)


def test_the_command_writes_a_self_contained_report(survey, cli, tmp_path):
    odd = "=Cus <b>$x^$ 虫"
    survey().replace({"Cus unus": odd}).to_csv(tmp_path / "t.csv", index=False)
    result = cli("evaluate", "t.csv", "--folds", 2, "--learning-curve")
    assert result.exit_code == 0 and "Next: open evaluation.html" in result.stderr
    page = (tmp_path / "morpho-out" / "evaluation.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "&lt;b&gt;" in page and "http" not in page.replace("http-equiv", "")
    assert page.count('<img src="data:image/svg+xml') == 10
    metrics = pd.read_csv(tmp_path / "morpho-out" / "metrics.csv")
    assert set(metrics["model"]) == {"auto", "lda", "commonest"}
    bounded = metrics.dropna()
    assert (
        len(bounded)
        and (bounded["lower"] <= bounded["value"]).all()
        and (bounded["value"] <= bounded["upper"]).all()
    )
    assert f"'{odd}" in (tmp_path / "morpho-out" / "evaluation" / "confusion.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--algorithm", "svm"], 2, "--algorithm takes one or more of auto, lda"),
        (["--folds", "1"], 2, "--folds must be 2 or more"),
        (["--test-labels", "t.csv"], 2, "needs --test"),
        (["--group", "plot"], 1, "no values in a column 'plot'"),
        (["--covariates", "tribe"], 2, "gives the answer away"),
        (["--min-specimens", "500"], 1, "lower --min-specimens"),
        (["--label-map", "t.csv"], 1, "has no column to"),
    ],
)
def test_bad_options(survey, cli, tmp_path, options, status, message):
    survey().to_csv(tmp_path / "t.csv", index=False)
    result = cli("evaluate", "t.csv", *options)
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr


def test_the_papers_lda_on_the_real_table(data, evaluate, tmp_path):
    rows = morpho.import_tables(
        data / "neon-carabids" / "features.csv", keep_faults=True, out=tmp_path
    ).specimens
    result = evaluate(rows, protocol="paper", repeats=5, jobs=1)
    assert len(result.confusion) == 25 and result.select(study="pool_by_site")["subset"].nunique() == 14
    assert result.value() == pytest.approx(0.89, abs=0.015)
    assert result.value(rank="subfamily") == pytest.approx(0.99, abs=0.01)
    assert result.value(study="pool") == pytest.approx(0.961, abs=0.015)

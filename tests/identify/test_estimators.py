import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.identify_data import common
from morpho.identify.estimators import ALGORITHMS
from morpho.tables.schema import descriptor_columns

QUICK = {"rf": {"trees": 30, "max_features": (1, 3)}, "mlp": {"units": (1, 6)}}


@pytest.fixture(params=ALGORITHMS)
def estimator(request):
    return ALGORITHMS[request.param](**QUICK.get(request.param, {}))


def xy(table):
    return table[descriptor_columns(table)].to_numpy(copy=True), table["taxon"].to_numpy()


def test_names_new_specimens_with_proper_probabilities(estimator, table, fresh):
    estimator.fit(*xy(table), groups=table["tray"])
    X, y = xy(fresh)
    chances = estimator.predict_proba(X)
    assert estimator.score(X, y) == 1
    assert list(estimator.classes_) == sorted(set(y))
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(estimator.predict_proba(X[3:4]), chances[3:4], atol=1e-6)


def test_tuned_settings_give_the_same_fit_again(estimator, table, fresh):
    estimator.fit(*xy(table))
    again = clone(estimator).set_params(**estimator.tuned()).fit(*xy(table))
    np.testing.assert_allclose(again.predict_proba(xy(fresh)[0]), estimator.predict_proba(xy(fresh)[0]))


def test_works_in_a_pipeline(estimator, table):
    assert cross_val_score(make_pipeline(StandardScaler(), estimator), *xy(table), cv=2).min() > 0.95


def test_takes_gaps_constant_columns_and_a_class_of_one(estimator, table, fresh):
    X, y = xy(table)
    X[::7, 2], X[:, 3], X[:, 4] = np.nan, 0.1, np.nan
    y = np.array(["Lone one", *y[1:]])
    new, truth = xy(fresh)
    new[::5, 1] = np.nan
    assert estimator.fit(X, y).score(new, truth) > 0.85
    assert np.isfinite(estimator.predict_proba(new)).all()


def test_takes_more_columns_than_rows(estimator):
    random = np.random.default_rng(0)
    y = np.arange(60) % 3
    X = random.normal(size=(3, 200))[y] + random.normal(size=(60, 200))
    assert estimator.fit(X[:15], y[:15]).score(X[15:], y[15:]) > 0.85


def test_refuses_other_columns(estimator, table):
    X, y = xy(table)
    with pytest.raises(ValueError, match="14 features"):
        estimator.fit(X, y).predict(X[:, :3])


@pytest.mark.parametrize("name", ["knn", "rf", "mlp"])
def test_learns_what_no_line_separates(name):
    X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    y = X[:, 0] * X[:, 1] > 0
    assert ALGORITHMS[name](**QUICK.get(name, {})).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.88


def test_lda_gives_the_posteriors_of_mass(carabids, need, tmp_path):
    need(shutil.which("Rscript"), "R with MASS")
    rows = carabids[common(carabids)]
    rows = rows[["taxon", *descriptor_columns(rows, "paper")]]
    held = np.arange(len(rows)) % 3 == 0
    rows[~held].to_csv(tmp_path / "train.csv", index=False)
    rows[held].to_csv(tmp_path / "test.csv", index=False)
    script = """fit <- MASS::lda(taxon ~ ., read.csv("train.csv"))
    write.csv(predict(fit, read.csv("test.csv"))$posterior, "posterior.csv", row.names = FALSE)"""
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True, capture_output=True)
    ours = ALGORITHMS["lda"]().fit(*xy(rows[~held]))
    theirs = pd.read_csv(tmp_path / "posterior.csv")[ours.classes_]
    np.testing.assert_allclose(ours.predict_proba(xy(rows[held])[0]), theirs, atol=1e-6)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from morpho.evaluation.levels import Levels
from morpho.evaluation.metrics import Resampler, interval
from morpho.identify.taxonomy import Taxonomy


def resampler(groups):
    return Resampler(np.asarray(groups), np.ones(len(groups), bool), seed=0)


def answers_of(truth, answer):
    right = np.equal(truth, answer)
    return pd.DataFrame(
        {
            "row": range(len(truth)),
            "repeat": 0,
            "truth": truth,
            "answer": answer,
            "right": right,
            "top3": right,
        }
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-1, 5)), min_size=1, max_size=40))
def test_scores_are_scikit_learns(pairs):
    truth, answer = map(list, zip(*pairs, strict=True))
    ours = resampler(range(len(truth))).classification(answers_of(truth, answer))
    macro = reference.precision_recall_fscore_support(
        truth, answer, labels=sorted(set(truth)), average="macro", zero_division=0
    )
    expected = [
        reference.accuracy_score(truth, answer),
        *macro[:3],
        reference.matthews_corrcoef(truth, answer),
    ]
    names = ["accuracy", "macro_precision", "macro_recall", "macro_f1", "mcc"]
    assert [ours[name][0] for name in names] == pytest.approx(expected)


def test_auroc_and_calibration_error():
    rng = np.random.default_rng(0)
    positive = pd.Series(rng.random(3000) < 0.1)
    scores = (positive + rng.normal(size=3000)).clip(lower=0)  # with many ties
    rows = pd.DataFrame({"row": range(3000)})
    found = resampler(range(3000)).auroc(rows, scores, positive)[0]
    assert found == pytest.approx(reference.roc_auc_score(positive, scores), abs=1e-3)

    stated = answers_of([1] * 4, [1, 0, 1, 1]).assign(probability=[0.9, 1.0, 0.55, 0.55])
    assert resampler(range(4)).calibration_error(stated)[0] == pytest.approx((0.9 + 0.9) / 4)


def test_intervals_cover_when_trays_fail_together():
    rng = np.random.default_rng(0)
    trays, rows = np.repeat(np.arange(40), 20), pd.DataFrame({"row": range(800)})
    covered = {"by tray": 0, "by row": 0}
    scorers = {"by tray": resampler(trays), "by row": resampler(range(800))}
    for _ in range(200):
        right = pd.Series(rng.random(800) < rng.beta(1.5, 0.5, 40)[trays])
        for name, scorer in scorers.items():
            low, high = interval(scorer.mean(rows, right), 0, 1)
            covered[name] += low <= 0.75 <= high
    assert 180 <= covered["by tray"] <= 198 and covered["by row"] < 140


def test_roll_up_on_a_toy_taxonomy():
    lineages = {
        "Aus a": {"species": "Aus a", "group": "x", "genus": "Aus"},
        "Aus b": {"species": "Aus b", "genus": "Aus"},
        "Bus a": {"species": "Bus a", "group": "x", "genus": "Bus"},  # another group of the same name
        "Cus a": {"species": "Cus a", "genus": "Cus"},
        "Dus a": {"species": "Dus a", "genus": "Dus"},
    }
    levels = Levels(Taxonomy({name: lineage | {"family": "Fidae"} for name, lineage in lineages.items()}))
    assert levels.ranks == ["species", "group", "genus"]
    found = pd.DataFrame([[0.3, 0.25, 0.4, 0.05]] * 3 + [[0, 0, 0, 0]], columns=list(lineages)[:4])
    truth = pd.Series(["Aus a", "Cus a", "Dus a", "Aus a"])
    species, group, genus = (levels.answers(found, truth, rank) for rank in levels.ranks)
    assert list(species["top3"]) == [True, False, False, False]
    assert list(species["trained"]) == [True, True, False, True]
    assert list(group["row"]) == [0, 3] and not group["right"].any()
    assert list(genus["truth_probability"]) == pytest.approx([0.55, 0.05, 0, 0])
    assert not genus["right"].any()
    assert list(levels.answers(found, truth, "genus", by_sum=True)["right"]) == [True, False, False, False]

"""Scores with their spread under resampling of whole groups.

Each score is an array: its value on the data, followed by its value on each resample. All scores share
one set of resamples, so the difference of two arrays is a paired comparison.
"""

import warnings

import numpy as np
import pandas as pd

RESAMPLES = 1000
CALIBRATION_BINS = 10
LEAST_GROUPS = 5  # fewer give no interval worth the name
_MOST_GROUPS = 500  # more are bundled at random, which keeps each of them whole
_RANKING_BINS = 512


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), otherwise, float), where=bottom > 0)


def probability_bins(probabilities: pd.Series) -> np.ndarray:
    """Which of the equal steps from 0 to 1 each probability is in."""
    return np.minimum((probabilities.to_numpy() * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)


class Resampler:
    """Scores tables of answers, whose `row` says which specimen each is about."""

    def __init__(self, groups: np.ndarray, tested: np.ndarray, seed: int) -> None:
        rng = np.random.default_rng(seed)
        distinct, codes = np.unique(groups[tested], return_inverse=True)
        count = min(len(distinct), _MOST_GROUPS)
        self._groups = np.zeros(len(groups), int)
        self._groups[tested] = rng.permutation(len(distinct))[codes] % count
        self._weights = np.vstack([np.ones(count), rng.multinomial(count, np.ones(count) / count, RESAMPLES)])

    def groups_in(self, answers: pd.DataFrame) -> int:
        """How many groups the answers come from."""
        return len(np.unique(self._groups[answers["row"]]))

    def _totals(self, answers: pd.DataFrame, values: object, bins: np.ndarray | int = 0) -> np.ndarray:
        """(1 + resamples, bins): the sum of the values in each bin."""
        shape = self._weights.shape[1], int(np.max(bins, initial=0)) + 1
        weights = np.broadcast_to(np.asarray(values, dtype=float), len(answers))
        cells = np.bincount(self._groups[answers["row"]] * shape[1] + bins, weights, shape[0] * shape[1])
        return self._weights @ cells.reshape(shape)

    def mean(self, answers: pd.DataFrame, values: pd.Series) -> np.ndarray:
        """The mean of one value per answer."""
        return _ratio(self._totals(answers, values), self._totals(answers, 1))[:, 0]

    def calibration_error(self, answers: pd.DataFrame) -> np.ndarray:
        """The mean gap between the answers' probability and their accuracy, over steps of probability."""
        gaps = answers["probability"] - answers["right"]
        binned = self._totals(answers, gaps, probability_bins(answers["probability"]))
        return _ratio(np.abs(binned).sum(axis=1), self._totals(answers, 1)[:, 0])

    def auroc(self, answers: pd.DataFrame, scores: pd.Series, positive: pd.Series) -> np.ndarray:
        """The chance that a positive row outscores a negative one. Nearly equal scores count as ties."""
        bins = (scores.rank(method="min", pct=True).to_numpy() * _RANKING_BINS).astype(int)
        positives, negatives = (self._totals(answers, kind, bins) for kind in (positive, ~positive))
        wins = (positives * (negatives.cumsum(axis=1) - negatives / 2)).sum(axis=1)
        return _ratio(wins, positives.sum(axis=1) * negatives.sum(axis=1))

    def classification(self, answers: pd.DataFrame) -> dict[str, np.ndarray]:
        """Accuracy, macro scores and MCC, worked out for each repeat and then averaged."""
        repeats = [self._one_repeat(part) for _, part in answers.groupby("repeat")]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a resample may be empty
            return {name: np.nanmean([scores[name] for scores in repeats], axis=0) for name in repeats[0]}

    def _one_repeat(self, answers: pd.DataFrame) -> dict[str, np.ndarray]:
        classes = np.unique(answers[["truth", "answer"]].to_numpy().T, return_inverse=True)[1].reshape(2, -1)
        both = pd.concat([answers[["row"]]] * 2)
        none, every = np.zeros(len(answers)), np.ones(len(answers))
        hits, true, called = (
            self._totals(both, np.concatenate(values), classes.ravel())
            for values in ((answers["right"], none), (every, none), (none, every))
        )
        total, right = true.sum(axis=1), hits.sum(axis=1)

        def macro(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
            # Over the taxa that are present. One that is never called has a precision of 0.
            return _ratio((_ratio(top, bottom, 0) * (true > 0)).sum(axis=1), (true > 0).sum(axis=1))

        spread = np.sqrt((total**2 - (called**2).sum(axis=1)) * (total**2 - (true**2).sum(axis=1)))
        mcc = _ratio(right * total - (true * called).sum(axis=1), spread, 0)
        return {
            "accuracy": _ratio(right, total),
            "top3_accuracy": self.mean(answers, answers["top3"]),
            "macro_precision": macro(hits, called),
            "macro_recall": macro(hits, true),
            "macro_f1": macro(2 * hits, true + called),
            "mcc": np.where(total > 0, mcc, np.nan),
        }


def interval(score: np.ndarray, lowest: float, highest: float) -> tuple[float, float]:
    """The middle 95% of the resamples, moved so that their median lies on the value.

    Resamples lose rare taxa, which would otherwise shift a macro score's interval off its value.
    """
    resamples = score[1:][np.isfinite(score[1:])]
    if len(np.unique(resamples.round(12))) < 2:
        return np.nan, np.nan
    low, middle, high = np.percentile(resamples, [2.5, 50, 97.5])
    return max(score[0] + low - middle, lowest), min(score[0] + high - middle, highest)

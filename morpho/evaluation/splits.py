"""Which rows are trained on and which are held out."""

import warnings
from typing import NamedTuple

import numpy as np

from morpho.errors import MorphoError
from morpho.evaluation.data import Data
from morpho.identify.grouping import group_codes

PAPER_TEST_SHARE = 0.3
_FEWEST_PER_TAXON, _CURVE_STEP = 3, 10**0.5


class Split(NamedTuple):
    """Row numbers. Within one repeat, no row is tested twice."""

    repeat: int
    train: np.ndarray
    test: np.ndarray


def _split(data: Data, repeat: int, held: np.ndarray) -> Split:
    train = np.flatnonzero(data.learned & ~held)
    if data.learned.any() and data.rows["taxon"].iloc[train].nunique() < 2:
        raise MorphoError(
            f"{data.name} has too few groups: holding some out leaves fewer than two taxa to learn from. "
            "Name specimens on more trays."
        )
    return Split(repeat, train, np.flatnonzero(data.tested & held))


def grouped_folds(data: Data, groups: np.ndarray, folds: int, repeats: int, seed: int) -> list[Split]:
    """Folds of whole groups, with each taxon spread over them as evenly as the groups allow."""
    from sklearn.model_selection import StratifiedGroupKFold

    taxa = group_codes(data.rows["taxon"])
    folds = min(folds, len(np.unique(groups)), np.bincount(taxa).max())
    if folds < 2:
        raise MorphoError(f"{data.name} has one specimen of each taxon, so none can be tested. Name more.")
    splits = []
    for repeat in range(repeats):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that some taxa are rare
            tests = list(
                StratifiedGroupKFold(folds, shuffle=True, random_state=seed + repeat).split(
                    taxa, taxa, groups
                )
            )
        splits += [
            _split(data, repeat, np.isin(np.arange(len(taxa)), test)) for _, test in tests if len(test)
        ]
    return splits


def random_splits(data: Data, individuals: np.ndarray, repeats: int, seed: int) -> list[Split]:
    """The paper's splits: 30% of the individuals at random, whatever their tray."""
    count = individuals.max() + 1
    orders = (np.random.default_rng([seed, repeat]).permutation(count) for repeat in range(repeats))
    return [
        _split(data, repeat, order[individuals] < round(PAPER_TEST_SHARE * count))
        for repeat, order in enumerate(orders)
    ]


def given_split(data: Data, individuals: np.ndarray) -> Split:
    """The training table against the test table, less the test rows that the training table has too."""
    held = data.tested & ~np.isin(individuals, individuals[data.learned])
    if not (held & data.scored).any():
        raise MorphoError(
            f"Every specimen of {data.name} with a trained taxon is also in the training table. "
            "Give --test other specimens, or leave it out."
        )
    return _split(data, 0, held)


def smaller_splits(data: Data, splits: list[Split], seed: int) -> dict[tuple[str, int], list[Split]]:
    """Ever larger parts of the training rows, by (sampling, most specimens per taxon when balanced).

    Proportional sampling takes as many rows as balanced sampling does, in the taxa's own proportions.
    """
    taxa = group_codes(data.rows["taxon"])
    largest = max(np.bincount(taxa[split.train]).max() for split in splits)
    steps = np.arange(np.log(largest / _FEWEST_PER_TAXON) / np.log(_CURVE_STEP))
    caps = [round(_FEWEST_PER_TAXON * _CURVE_STEP**step) for step in steps]
    rng = np.random.default_rng(seed)
    parts: dict[tuple[str, int], list[Split]] = {}
    for split in splits:
        order = split.train[np.lexsort((rng.random(len(split.train)), taxa[split.train]))]
        kinds = taxa[order]
        place = np.arange(len(order)) - np.searchsorted(kinds, kinds)
        # Each taxon's first specimen comes first, so that no taxon is lost.
        by_share = order[np.argsort(place / np.bincount(kinds)[kinds], kind="stable")]
        for cap in caps:
            balanced = order[place < cap]
            for sampling, train in (("balanced", balanced), ("proportional", by_share[: len(balanced)])):
                parts.setdefault((sampling, cap), []).append(split._replace(train=np.sort(train)))
    return parts

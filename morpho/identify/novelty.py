"""The chance that a specimen belongs to no taxon that the model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morpho.identify.evidence import Evidence
from morpho.identify.grouping import group_means, lot_codes
from morpho.identify.minimising import fit_logistic

# Untrained taxa are expected as often as a held-out tray brought one, within these limits.
_LEAST_SHARE, _MOST_SHARE = 0.006, 0.1
# The signs of an untrained taxon, in the order of `Fit.signs`: each coefficient before fitting, and its
# bounds. They hold where `_MOST_SHARE` of specimens are untrained.
_SIGNS = {
    "far in its taxon's own shape": (1.5, (0, 20)),
    "its lot is, on average": (1.5, (0, 20)),
    "its lot is far on all axes": (1.0, (0, 20)),
    "its lot is far on the leading axes": (1.0, (0, 20)),
    "the centre of its lot is far": (1.0, (0, 20)),
    "its best taxon is in doubt": (0.0, (0, 1)),
    "its lot is large": (0.0, (-0.7, 0)),
    "constant": (-4.0, (-12, 0)),
}
_HOLD = 1.0
_SURE = 1e-3
# A new species differs most in the ways in which the known ones differ.
_LEADING_AXES = 6
# Times the usual squared distance. A stranger forms a lot apart from the taxon it is put with, so as
# not to cast doubt on that. An alien may be anything at all.
_STRANGER = 5
_ALIEN = 10
_ALIEN_LOG_ODDS = 3.0


@dataclass(frozen=True)
class Fit:
    """How well specimens fit their best taxon.

    distances: (specimens, 3), squared: in the taxon's own shape, on all axes, and on the leading ones.
    offsets: (specimens, axes), from the taxon's mean, and `shared` the part of their variance that a
        lot has in common.
    """

    distances: np.ndarray
    offsets: np.ndarray
    shared: np.ndarray
    probability: np.ndarray
    lots: np.ndarray

    @classmethod
    def of(cls, evidence: Evidence, chances: np.ndarray, *, alone: bool) -> "Fit":
        """Specimens given the same taxon on the same tray form a lot, unless they are judged alone."""
        space = evidence.experts.space
        rows, taxa = best = np.arange(len(chances)), chances.argmax(axis=1)
        offsets = evidence.points @ space.axes - (space.means @ space.axes)[taxa]
        leading = (offsets[:, :_LEADING_AXES] ** 2).sum(axis=1)
        distances = np.column_stack([evidence.own_distances[best], evidence.distances[best], leading])
        lots = rows if alone else lot_codes(evidence.trays, taxa)
        return cls(distances, offsets, space.lot_variance @ space.axes**2, chances[best], lots)

    def signs(self, usual_distances: np.ndarray) -> np.ndarray:
        """(specimens, signs). A distance counts 0 where it is as usual."""
        ratios = self.distances / usual_distances
        lots = lot_codes(self.lots, 1 * (ratios[:, 0] > _STRANGER))
        sizes = np.bincount(lots)[:, None]
        expected = (self.shared + (1 - self.shared) / sizes) * usual_distances[0]
        centre = (group_means(self.offsets, lots) ** 2 / expected).sum(axis=1, keepdims=True)
        far = np.log((np.hstack([ratios, centre[lots]]) + 1) / 2)
        doubt = np.log1p((1 - self.probability) / _SURE)
        return np.column_stack(
            [far[:, 0], group_means(far, lots)[lots], doubt, np.log(sizes)[lots], np.ones(len(far))]
        )


@dataclass(frozen=True)
class Novelty:
    """A logistic model of being untrained, where `share` of all specimens are."""

    usual_distances: np.ndarray
    coefficients: np.ndarray
    share: float = _LEAST_SHARE

    @classmethod
    def of(
        cls, trained: Sequence[tuple[Fit, np.ndarray]], untrained: Sequence[tuple[Fit, np.ndarray]]
    ) -> "Novelty":
        """Learn from held-out specimens. Each fit comes with the weight that each row has as an example."""
        known, novel = (np.concatenate([weights for _, weights in fits]) for fits in (trained, untrained))
        distances = np.vstack([fit.distances for fit, _ in trained])[known > 0]
        usual = np.maximum(np.median(distances, axis=0), 1)
        start, bounds = zip(*_SIGNS.values(), strict=True)
        coefficients = fit_logistic(
            np.vstack([fit.signs(usual) for fit, _ in (*trained, *untrained)]),
            np.arange(len(known) + len(novel)) >= len(known),
            np.concatenate([known, novel * _MOST_SHARE * known.sum() / max(novel.sum(), 1)]),
            np.array(start),
            _HOLD,
            bounds,
        )
        share = float(np.clip(1 - known.mean(), _LEAST_SHARE, _MOST_SHARE))
        coefficients[-1] += np.log(share / _MOST_SHARE)
        return cls(usual, coefficients, share)

    def log_odds(self, fit: Fit) -> np.ndarray:
        """For each specimen, the log-odds of being untrained."""
        odds = fit.signs(self.usual_distances) @ self.coefficients
        return np.where(self.alien(fit), np.maximum(odds, _ALIEN_LOG_ODDS), odds)

    def alien(self, fit: Fit) -> np.ndarray:
        """Which specimens are too strange even for a higher rank."""
        return fit.distances[:, 1] > _ALIEN * self.usual_distances[1]

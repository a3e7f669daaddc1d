"""The chance that a specimen belongs to no taxon that the model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morpho.identify.evidence import Evidence
from morpho.identify.grouping import group_means, lot_codes
from morpho.identify.minimising import fit_logistic

# Untrained taxa are expected as often as a held-out tray brought one, within these limits.
_UNTRAINED_SHARE = (0.01, 0.1)
# For each of `signs`, and then a constant: the coefficient before fitting, and its bounds.
_USUAL = np.array([1.5, 3.0, 1.0, 1.0, 0.0, 0.0, -6.0])
_BOUNDS = [(0, 20), (0, 20), (0, 20), (0, 20), (0, 1), (-0.5, 0), (-12, 0)]
_HOLD = 0.3
_SURE = 1e-3
# So many times further than usual from its best taxon, a specimen may be anything at all.
_ALIEN_DISTANCE = 10
_STRANGER_DISTANCE = 5


@dataclass(frozen=True)
class Fit:
    """How well specimens fit their best taxon: one value each."""

    own_distance: np.ndarray
    distance: np.ndarray
    probability: np.ndarray
    lots: np.ndarray

    @classmethod
    def of(cls, evidence: Evidence, chances: np.ndarray, *, alone: bool) -> "Fit":
        """Specimens given the same taxon on the same tray form a lot, unless they are judged alone."""
        best = np.arange(len(chances)), chances.argmax(axis=1)
        lots = best[0] if alone else lot_codes(evidence.trays, best[1])
        return cls(evidence.own_distances[best], evidence.distances[best], chances[best], lots)

    def signs(self, usual_distances: Sequence[float]) -> np.ndarray:
        """(specimens, 7): what speaks for an untrained taxon, and a constant."""
        far = np.log((np.column_stack([self.own_distance, self.distance]) / usual_distances + 1) / 2)
        # Plain strangers form a lot of their own, so as not to cast doubt on the taxon they are put with.
        lots = lot_codes(self.lots, 1 * (self.own_distance > _STRANGER_DISTANCE * usual_distances[0]))
        far_lot = group_means(far, lots)[lots]
        doubt = np.log1p((1 - self.probability) / _SURE)
        company = np.log(np.bincount(lots)[lots])
        return np.column_stack(
            [far[:, 0], far_lot[:, 0], far[:, 1], far_lot[:, 1], doubt, company, np.ones(len(far))]
        )


@dataclass(frozen=True)
class Novelty:
    """A logistic model of being untrained."""

    usual_distances: Sequence[float]
    coefficients: np.ndarray

    @classmethod
    def of(
        cls,
        trained: Sequence[tuple[Fit, np.ndarray]],
        untrained: Sequence[tuple[Fit, np.ndarray]],
        usual: Sequence[float],
    ) -> "Novelty":
        """Learn from held-out specimens. Each fit comes with the weight of each of its rows."""
        if not trained or not untrained:
            return cls(usual, _USUAL)
        signs = np.vstack([fit.signs(usual) for fit, _ in (*trained, *untrained)])
        known, novel = (np.concatenate([w for _, w in fits]) for fits in (trained, untrained))
        share = np.clip(1 - known.mean(), *_UNTRAINED_SHARE)
        weights = np.concatenate([known, novel * share * known.sum() / max(novel.sum(), 1e-9)])
        is_novel = np.arange(len(weights)) >= len(known)
        return cls(usual, fit_logistic(signs, is_novel, weights, _USUAL, _HOLD, _BOUNDS))

    def log_odds(self, fit: Fit) -> np.ndarray:
        """For each specimen, the log-odds of being untrained."""
        return fit.signs(self.usual_distances) @ self.coefficients

    def alien(self, fit: Fit) -> np.ndarray:
        """Which specimens are too strange even for a higher rank."""
        return fit.distance > _ALIEN_DISTANCE * self.usual_distances[1]

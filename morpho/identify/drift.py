"""Whether trays were imaged like the training trays: same rig, scale and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morpho.identify.evidence import Evidence
from morpho.identify.grouping import group_medians

# Factors by which a wrong scale or exposure is tried out. Beyond them nothing fits at all.
_SCALES = (0.4, 0.55, 0.7, 0.83, 1.2, 1.45, 1.8, 2.5)
_EXPOSURES = (0.7, 0.85, 1.18, 1.4)
_LEAST_SPECIMENS = 5
# Misfits are logarithms of ratios of squared distances. A set of trays is unlike the training trays
# when its median misfit passes a margin plus so many standard errors.
_MARGINS = np.array([0.3, *[0.03] * (len(_SCALES) + len(_EXPOSURES))])
_STANDARD_ERRORS = 2.5
_LEAST_SPREADS = np.array([0.25, *[0.05] * (len(_SCALES) + len(_EXPOSURES))])


def misfits(evidence: Evidence, responses: np.ndarray) -> np.ndarray:
    """(specimens, checks): the distance to the nearest taxon, then how much each correction cuts it."""
    space = evidence.experts.space
    width = responses.shape[1]
    moves = responses / space.standardiser.scale[:width] @ space.whitening[:width]
    nearest = evidence.distances.min(axis=1)
    corrected = []
    for move, factors in zip(moves, (_SCALES, _EXPOSURES), strict=True):
        of_points, of_means = evidence.points @ move, space.means @ move
        for step in np.log(factors):
            closest = (evidence.distances + 2 * step * of_means).min(axis=1)
            corrected.append(closest - 2 * step * of_points + step**2 * move @ move)
    found = np.log1p(np.maximum(np.column_stack([nearest, *corrected]), 0))
    found[:, 1:] = found[:, :1] - found[:, 1:]
    return found


@dataclass(frozen=True)
class Drift:
    """The usual misfit of a held-out tray, and its spread, for each check."""

    usual: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, trays: np.ndarray) -> "Drift":
        """Learn from (trays, checks): the median misfits of held-out trays."""
        usual = np.median(trays, axis=0)
        # However badly a correction suits the training trays, only an improvement counts as a sign.
        usual[1:] = np.maximum(usual[1:], 0)
        spread = np.sqrt((np.maximum(trays - usual, 0) ** 2).mean(axis=0) * 2)
        return cls(usual, np.maximum(spread, _LEAST_SPREADS))

    def excess(self, found: np.ndarray) -> np.ndarray:
        """Misfits as spreads beyond the margin."""
        return (found - self.usual - _MARGINS) / self.spread


def unlike_trays(excess: np.ndarray, trays: np.ndarray) -> np.ndarray:
    """For each specimen, whether its tray is unlike the training trays."""
    unlike = group_medians(excess, trays).max(axis=1) > _STANDARD_ERRORS
    return (unlike & (np.bincount(trays) >= _LEAST_SPECIMENS))[trays]


def unlike_table(excess: np.ndarray, trays: np.ndarray) -> str | None:
    """How most trays of a table differ from the training trays, if they do."""
    by_tray = group_medians(excess, trays)[np.bincount(trays) > 0]
    typical = np.median(by_tray, axis=0) * np.sqrt(len(by_tray))
    if len(excess) < _LEAST_SPECIMENS or typical.max() <= _STANDARD_ERRORS:
        return None
    hints: Sequence[str] = [
        *(f"its specimens look too {'small' if factor < 1 else 'large'}" for factor in _SCALES),
        *(f"its specimens look too {'dark' if factor < 1 else 'bright'}" for factor in _EXPOSURES),
    ]
    explained = typical[1:].max() > _STANDARD_ERRORS
    return hints[typical[1:].argmax()] if explained else "its specimens fit no trained taxon well"

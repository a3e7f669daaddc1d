"""A Gaussian model of how taxa, trays and individuals differ.

A specimen is its taxon's mean, plus an offset that its whole tray shares (lighting, preservation),
plus one that its taxon has on that tray (a population, a season), plus its own deviation. A *lot* is
the specimens of one taxon on one tray.
"""

from dataclasses import dataclass

import numpy as np

from morpho.identify.estimators.standardising import Standardiser
from morpho.identify.grouping import group_codes, group_means, group_sums, lot_codes, sum_of_mates
from morpho.identify.probability import squared_distances

# Variances are in units of the variance between individuals.
_LEAST_LOT_VARIANCE = 0.05
_TYPICAL_LOT_VARIANCE = 0.5
_LEAST_SHRINKAGE = 1e-3
# In standard deviations of the whole training table.
_LEAST_SPREAD = 0.01
# A place or date is the same for a whole lot, and must not be taken for an exact mark of its taxon.
_LEAST_COVARIATE_SPREAD = 1.0
_MOST_DEVIATION = 8
# Each taxon gets a shape of its own on the axes that best separate the taxa. It borrows this many
# specimens' worth from taxa that look like it, within this share of the median squared distance.
_SHAPE_AXES = 24
_BORROWED_SPECIMENS = 300
_NEIGHBOURHOOD = 0.2
_POOLED_SPECIMENS = 20
# Student's t, since damaged and oddly posed specimens are common.
_SHARED_FREEDOM = 30
_OWN_FREEDOM = 20
# Times the expected squared distance.
_STRANGE = 2.5


@dataclass(frozen=True)
class Space:
    """Coordinates in which a specimen on a new tray lies about its taxon's mean with unit variance."""

    standardiser: Standardiser
    whitening: np.ndarray  # (features, features)
    means: np.ndarray  # (taxa, features)
    lot_variance: np.ndarray  # per coordinate: the part that a lot shares,
    tray_variance: np.ndarray  # and the part of that which its whole tray shares
    axes: np.ndarray  # (features, axes)
    shapes: np.ndarray  # (taxa, axes, axes): whitens each taxon on those axes

    @classmethod
    def of(cls, values: np.ndarray, labels: np.ndarray, trays: np.ndarray, covariates: int) -> "Space":
        """Fit to (specimens, features) that end in so many covariates, with label and tray codes from 0."""
        standardiser = Standardiser.of(values)
        X = _bounded(standardiser(values))
        lots = lot_codes(trays, labels)
        sizes = np.bincount(lots)
        first = np.unique(lots, return_index=True)[1]
        taxon, tray = labels[first], trays[first]
        # Where most lots are single specimens, individuals cannot be told from lots.
        within = labels if len(X) < 2 * len(sizes) else lots
        least = np.repeat([_LEAST_SPREAD, _LEAST_COVARIATE_SPREAD], [X.shape[1] - covariates, covariates])
        whitening = _whitening(X - group_means(X, within)[within], len(X) - within.max() - 1, least)

        # A big lot is little more evidence about its taxon than a small one.
        weights = 1 / (1 / sizes + _TYPICAL_LOT_VARIANCE)
        centres = group_means(X, lots) @ whitening
        evidence = np.bincount(taxon, weights)
        means = group_sums(centres * weights[:, None], taxon) / evidence[:, None]
        axes, lot_variance, tray_variance = _variances(
            centres - means[taxon], weights, 1 - weights / evidence[taxon], sizes, group_codes(tray)
        )
        total = 1 + lot_variance
        whitening, means = whitening @ axes / np.sqrt(total), means @ axes / np.sqrt(total)
        means, axes = _shrunk(means, 1 / evidence / (1 + _TYPICAL_LOT_VARIANCE))
        axes = axes[:, :_SHAPE_AXES]
        shapes = _shapes((X @ whitening - means[labels]) @ axes, labels, means @ axes)
        return cls(standardiser, whitening, means, lot_variance / total, tray_variance / total, axes, shapes)

    def place(self, values: np.ndarray) -> np.ndarray:
        """(specimens, features): the coordinates of specimens."""
        return _bounded(self.standardiser(values)) @ self.whitening

    def shared_scores(self, distances: np.ndarray) -> np.ndarray:
        """Log-likelihoods from squared distances, with one shape for all taxa."""
        return -(_SHARED_FREEDOM + len(self.whitening)) / 2 * np.log(_SHARED_FREEDOM + distances)

    def own_distances(self, points: np.ndarray) -> np.ndarray:
        """(specimens, taxa): squared distances in each taxon's own shape."""
        on_axes, centres = points @ self.axes, self.means @ self.axes
        precisions = self.shapes @ self.shapes.transpose(0, 2, 1)
        pulls = np.einsum("kij,kj->ki", precisions, centres)
        first, second = np.triu_indices(self.axes.shape[1])
        products = precisions[:, first, second] * np.where(first == second, 1, 2)
        squares = (on_axes.T[first] * on_axes.T[second]).T @ products.T
        return np.maximum(squares - 2 * on_axes @ pulls.T + (pulls * centres).sum(axis=1), 0)

    def own_scores(self, distances: np.ndarray) -> np.ndarray:
        """Log-likelihoods from `own_distances`."""
        volumes = np.log(np.diagonal(self.shapes, axis1=1, axis2=2)).sum(axis=1)
        return volumes - (_OWN_FREEDOM + self.axes.shape[1]) / 2 * np.log(_OWN_FREEDOM + distances)

    def distances_on_tray(self, points: np.ndarray, trays: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
        """(specimens, taxa): squared distances once the offset that tray-mates show is taken off."""
        individual = 1 - self.lot_variance / 2
        doubt = 1 / (1 / self.tray_variance + (np.bincount(trays)[:, None] - 1) / individual)
        residuals = points - beliefs @ self.means
        # A stranger on the tray says little about its offset.
        lengths = np.einsum("ij,ij->i", residuals, residuals)[:, None]
        residuals *= np.minimum(_STRANGE * points.shape[1] / np.maximum(lengths, 1), 1)
        moved = points - sum_of_mates(residuals, trays) * (doubt / individual)[trays]
        precision = 1 / (individual + doubt)
        weighted = moved * precision[trays]
        lengths = np.einsum("ij,ij->i", weighted, moved)[:, None] + (precision @ self.means.T**2)[trays]
        return np.maximum(lengths - 2 * weighted @ self.means.T, 0)


def _bounded(standardised: np.ndarray) -> np.ndarray:
    return np.clip(standardised, -_MOST_DEVIATION, _MOST_DEVIATION)


def _whitening(residuals: np.ndarray, freedom: int, least_spread: np.ndarray) -> np.ndarray:
    """Whiten with correlations shrunk as in Ledoit and Wolf (2004)."""
    count, width = residuals.shape
    variances = (residuals**2).sum(axis=0) / max(freedom, 1)
    # A few specimens can agree by chance, so each variance leans a little on the typical one.
    typical = np.median(variances) if freedom else 1.0
    spread = np.sqrt(np.maximum((freedom * variances + typical) / (freedom + 1), least_spread**2))
    scaled = residuals / np.maximum(residuals.std(axis=0), least_spread)
    correlation = scaled.T @ scaled / count
    noise = (((scaled**2).sum(axis=1) ** 2).mean() - (correlation**2).sum()) / max(freedom, 1)
    signal = (correlation**2).sum() - (np.diag(correlation) ** 2).sum()
    shrinkage = np.clip(noise / (signal + 1e-12), 1 / (freedom + 1), 1)
    correlation *= 1 - shrinkage
    np.fill_diagonal(correlation, 1)
    sizes, axes = np.linalg.eigh(correlation + _LEAST_SHRINKAGE * np.eye(width))
    return axes / np.sqrt(sizes) / spread[:, None]


def _variances(
    deviations: np.ndarray, weights: np.ndarray, freedom: np.ndarray, sizes: np.ndarray, trays: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The axes on which lots vary, their variance along each, and the part common to a tray."""
    weighted = deviations * weights[:, None]
    sampling = (weights * freedom / sizes).sum() * np.eye(deviations.shape[1])
    variances, axes = np.linalg.eigh((weighted.T @ deviations - sampling) / (weights @ freedom + 1))
    variances = np.maximum(variances, 0) + _LEAST_LOT_VARIANCE
    weighted = weighted @ axes
    shares = (weights * np.sqrt(np.maximum(freedom, 0)))[:, None]
    common = (weighted * sum_of_mates(weighted, trays)).sum(axis=0)
    common /= (shares * sum_of_mates(shares, trays)).sum() + 1
    return axes, variances, np.clip(common, 0.05 * variances, 0.95 * variances)


def _shrunk(means: np.ndarray, doubts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pull doubtful means towards the way in which taxa usually differ; and give those axes, best first."""
    weights = 1 / (doubts + np.median(doubts))
    weights /= weights.sum()
    centred = means - (middle := weights @ means)
    variances, axes = np.linalg.eigh((centred * weights[:, None]).T @ centred)
    variances, axes = np.maximum(variances[::-1], 0), axes[:, ::-1]
    return middle + (centred @ axes * variances / (variances + doubts[:, None])) @ axes.T, axes


def _shapes(residuals: np.ndarray, labels: np.ndarray, means: np.ndarray) -> np.ndarray:
    counts = np.bincount(labels)
    scatter = np.array([residuals[labels == k].T @ residuals[labels == k] for k in range(len(counts))])
    apart = squared_distances(means, means)
    likeness = np.exp(-apart / (_NEIGHBOURHOOD * np.median(apart) + 1e-9))
    nearby = np.tensordot(likeness, scatter, 1) + _POOLED_SPECIMENS * np.eye(means.shape[1])
    nearby /= (likeness @ counts + _POOLED_SPECIMENS)[:, None, None]
    covariances = (scatter + _BORROWED_SPECIMENS * nearby) / (counts + _BORROWED_SPECIMENS)[:, None, None]
    return np.linalg.cholesky(np.linalg.inv(covariances))

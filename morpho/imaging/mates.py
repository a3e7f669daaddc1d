"""What the other objects on a tray say about the size of one animal."""

import math
from dataclasses import dataclass

import numpy as np

from morpho.imaging.particles import Particle

MOST_SUPPORT = 20.0  # the largest factor on the odds of a split
_FEWEST_MATES = 5
_LEAST_SHARE = 0.3  # of the area of the tray's smaller specimens
# On a tray of one kind, even a clump is at most this many times as large as a small specimen.
_ONE_KIND = 6.0


@dataclass(frozen=True)
class TrayMates:
    """usual, spread: of log area and log length, where the tray holds one kind of animal."""

    least_area: float = 0
    usual: np.ndarray | None = None
    spread: np.ndarray | None = None

    @classmethod
    def of(cls, particles: list[Particle]) -> "TrayMates":
        if len(particles) < _FEWEST_MATES:
            return cls()
        sizes = np.log([(particle.area, particle.length) for particle in particles])
        small, low, middle, high, large = np.percentile(sizes, (15, 25, 50, 75, 97), axis=0)
        least_area = _LEAST_SHARE * math.exp(small[0])
        if large[0] - small[0] > math.log(_ONE_KIND):
            return cls(least_area)
        return cls(least_area, middle, np.maximum((high - low) / 1.35, (0.1, 0.05)))

    def is_oversized(self, particle: Particle) -> bool:
        """Whether it is as large as two on a tray of one kind."""
        if self.usual is None or self.spread is None:
            return False
        return bool(math.log(particle.area) - self.usual[0] > max(math.log(1.8), 2 * self.spread[0]))

    def support(self, whole: Particle, halves: list[Particle]) -> float:
        """A factor on the odds of a split: over 1 if the halves are of usual size, under if the whole is."""
        if self.usual is None:
            return 1
        sizes = np.log([(particle.area, particle.length) for particle in (whole, *halves)])
        oddness = (((sizes - self.usual) / self.spread) ** 2).mean(axis=1)
        evidence = oddness[0] - oddness[1:].mean()
        if evidence > 0 and oddness[1:].max() > 4:
            return 1  # a larger animal, whose halves are no more usual than itself
        limit = math.log(MOST_SUPPORT)
        return math.exp(np.clip(evidence, -limit * (oddness[0] < 2), limit))

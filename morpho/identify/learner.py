"""The fitted and calibrated model of one set of views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from morpho.identify.blending import Blend
from morpho.identify.drift import Drift
from morpho.identify.evidence import Experts
from morpho.identify.novelty import Novelty


@dataclass(frozen=True)
class Learner:
    """`novelty_on_tray` is None for the paper's algorithms, which judge each specimen alone.

    kinship: for each rank, the chance that an untrained taxon is placed in its right clade.
    held_out: the share of held-out training specimens that was named rightly, and whether "trays"
        or single "specimens" were held out.
    """

    views: Sequence[str]
    experts: Experts
    blend: Blend
    novelty_alone: Novelty
    novelty_on_tray: Novelty | None
    drift: Drift
    kinship: Mapping[str, float]
    held_out: tuple[float, str] | None

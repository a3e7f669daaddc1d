"""Invented ground beetles, and how their individuals vary."""

from dataclasses import dataclass, replace

import numpy as np

Colour = tuple[float, float, float]  # sRGB, 0-255

LENGTH_SPREAD = 0.06
SHAPE_SPREAD = 0.03
LIGHTNESS_SPREAD = 0.1
HUE_SPREAD = 0.04


@dataclass(frozen=True)
class Form:
    """The look of a species or of one beetle. `length` is in mm; other sizes are shares of it."""

    name: str
    tribe: str
    length: float
    elytra_width: float
    pronotum_width: float
    pronotum_base: float  # width of the hind edge, as a share of the pronotum's width
    head_width: float
    leg_length: float
    elytra: Colour
    forebody: Colour
    limbs: Colour
    underside: Colour
    metallic: float = 0.0
    striae: int = 8
    spots: Colour | None = None

    def individual(self, rng: np.random.Generator) -> "Form":
        """One beetle of this species."""
        tint = rng.lognormal(0, LIGHTNESS_SPREAD) * rng.lognormal(0, HUE_SPREAD, 3)
        spreads = {"length": LENGTH_SPREAD} | dict.fromkeys(
            ("elytra_width", "pronotum_width", "head_width", "leg_length"), SHAPE_SPREAD
        )
        changes = {name: getattr(self, name) * rng.lognormal(0, spread) for name, spread in spreads.items()}
        for name in ("elytra", "forebody", "limbs", "underside"):
            changes[name] = tuple(np.minimum(tint * getattr(self, name), 235))
        return replace(self, **changes)


# fmt: off
_FORMS = (
    Form("Fictus niger", "Fictini", 14.0, 0.37, 0.30, 0.72, 0.19, 0.62,
         (40, 37, 40), (36, 34, 38), (48, 36, 32), (48, 40, 38)),
    Form("Fictus similis", "Fictini", 13.0, 0.38, 0.30, 0.78, 0.19, 0.60,
         (48, 39, 37), (41, 36, 37), (84, 47, 30), (62, 44, 36)),
    Form("Inventus regalis", "Fictini", 18.0, 0.42, 0.27, 0.70, 0.16, 0.66,
         (42, 84, 46), (86, 70, 36), (52, 36, 30), (38, 44, 40), metallic=0.8, striae=5),
    Form("Somnia aenea", "Somniini", 9.5, 0.46, 0.40, 0.98, 0.20, 0.50,
         (108, 76, 44), (92, 70, 44), (104, 60, 32), (52, 42, 36), metallic=0.7),
    Form("Somnia bicolor", "Somniini", 10.0, 0.42, 0.21, 0.68, 0.18, 0.58,
         (28, 50, 84), (158, 80, 34), (152, 88, 42), (120, 68, 38), metallic=0.4),
    Form("Rarissima maculata", "Rarissimini", 11.5, 0.40, 0.29, 0.58, 0.15, 0.58,
         (34, 30, 32), (38, 32, 32), (150, 92, 44), (70, 46, 34), spots=(196, 84, 32)),
)
# fmt: on
SPECIES = {form.name: form for form in _FORMS}
# The demo's model never sees this one, to show what happens to a stranger.
RARE = "Rarissima maculata"
COMMON = tuple(name for name in SPECIES if name != RARE)

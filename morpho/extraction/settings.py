"""The options that decide what is measured in a photo. A tray is measured again when they change."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from morpho.errors import UsageError
from morpho.tables.schema import FeatureSet

CHOICES = {
    "chart": ("auto", "none", "classic", "mini", "passport"),
    "chart_edition": ("after-2014", "before-2014"),
    "background": ("auto", "light", "dark"),
    "features": ("full", "paper"),
}
LISTS = {"region": "X,Y,WIDTH,HEIGHT", "ruler": "X1,Y1,X2,Y2,MM", "chart_corners": "X1,Y1,X2,Y2,X3,Y3,X4,Y4"}

Numbers = str | Sequence[float] | Sequence[Sequence[float]]


def option_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def number_list(name: str, given: Numbers | None) -> tuple[float, ...] | None:
    """One of the `LISTS` options, from text or from numbers or pairs of numbers."""
    if given is None:
        return None
    words = re.findall(r"[^\s,;()\[\]]+", given) if isinstance(given, str) else given
    try:
        numbers = tuple(
            float(n)
            for word in words
            for n in ([word] if isinstance(word, str) or not hasattr(word, "__iter__") else word)
        )
    except ValueError:
        numbers = ()
    if len(numbers) != LISTS[name].count(",") + 1 or not all(0 <= n < 1e9 for n in numbers):
        raise UsageError(
            f"{option_flag(name)} takes the numbers {LISTS[name]}, in pixels from the top left; got {given}."
        )
    return numbers


@dataclass(frozen=True)
class Settings:
    """See `morpho.extract` for each."""

    px_per_mm: float | None = None
    ruler: tuple[float, ...] | None = None
    chart: str = "auto"
    chart_pitch: float | None = None
    chart_corners: tuple[float, ...] | None = None
    chart_edition: str = "after-2014"
    threshold: str | None = None
    fill_holes: bool | None = None
    exclude_edges: bool = False
    single: bool = False
    split: bool = True
    background: str = "auto"
    region: tuple[float, ...] | None = None
    min_length: float | None = None
    resample: float | None = None
    features: FeatureSet = "full"

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise UsageError(
                    f"{option_flag(name)} is one of {', '.join(choices)}; got {getattr(self, name)}."
                )
        for name in ("px_per_mm", "chart_pitch", "resample"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"{option_flag(name)} must be above 0; got {value}.")
        if self.min_length is not None and not self.min_length >= 0:
            raise UsageError(f"--min-length must be 0 or more; got {self.min_length}.")
        if self.ruler and (self.ruler[:2] == self.ruler[2:4] or not self.ruler[4]):
            raise UsageError("--ruler needs two different points and the millimetres between them.")
        scales = [option_flag(name) for name in ("px_per_mm", "ruler", "chart_pitch") if getattr(self, name)]
        if len(scales) > 1:
            raise UsageError(
                f"{' and '.join(scales)} each set the scale. Give only one, here and in morpho.toml."
            )
        if self.chart == "none" and (self.chart_pitch or self.chart_corners):
            raise UsageError(
                "--chart none leaves no chart for --chart-pitch or --chart-corners. Drop one of them."
            )

    @property
    def expects_chart(self) -> bool:
        return self.chart not in ("auto", "none") or self.chart_pitch is not None

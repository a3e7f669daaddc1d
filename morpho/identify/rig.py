"""How a table was measured, and whether two tables were measured alike."""

from dataclasses import dataclass

import pandas as pd

from morpho.errors import MorphoError, some_of

# Outlines get longer and colours more varied as resolution rises. Within this ratio they hardly do.
RESOLUTION_RATIO = 1.25

_CHOICES = {"unit": ("mm", "px"), "colour": ("corrected", "stored")}
_CURES = {
    "unit": "Extract them all with a scale (--px-per-mm, --chart-pitch or --chart).",
    "colour": "Photograph every tray with a chart, or extract them all with --chart none.",
}


@dataclass(frozen=True)
class Rig:
    """The unit, the kind of colours and the range of px/mm. None where a table does not say."""

    unit: str
    colour: str | None
    resolution: tuple[float, float] | None

    @classmethod
    def of(cls, rows: pd.DataFrame, name: str) -> "Rig":
        """The rig of training rows, which must share one unit and one kind of colours."""
        found = {}
        for column in _CHOICES:
            values = _stated(rows, column, name)
            counts = values.value_counts()
            if len(counts) > 1:
                odd = counts.index[-1]
                raise MorphoError(
                    f"{name} mixes {column} '{counts.index[0]}' with '{odd}' ({_trays(rows, values == odd)})"
                    f", and one model cannot use both. {_CURES[column]}"
                )
            found[column] = str(counts.index[0]) if len(counts) else None
        scales = _scales(rows).dropna()
        resolution = (float(scales.min()), float(scales.max())) if len(scales) else None
        return cls(found["unit"] or "mm", found["colour"], resolution)

    def check(self, rows: pd.DataFrame, name: str) -> None:
        """Refuse rows that were measured in another way."""
        for column, ours in (("unit", self.unit), ("colour", self.colour)):
            values = _stated(rows, column, name)
            if ours and (odd := values.notna() & (values != ours)).any():
                raise MorphoError(
                    f"{name} has {column} '{values[odd].iloc[0]}' ({_trays(rows, odd)}) but the model was "
                    f"trained on '{ours}'. Extract them as the training trays were, or train a new model."
                )
        if self.resolution:
            low, high = self.resolution
            scales = _scales(rows)
            if (odd := (scales < low / RESOLUTION_RATIO) | (scales > high * RESOLUTION_RATIO)).any():
                trained = " to ".join(dict.fromkeys(f"{scale:.3g}" for scale in self.resolution))
                raise MorphoError(
                    f"{name} has a resolution of {scales[odd].iloc[0]:.3g} px/mm ({_trays(rows, odd)}) but "
                    f"the model was trained at {trained} px/mm, and outlines and colour spread depend on it. "
                    "Resize the photos to match, or train a model that includes photos like these."
                )


def _stated(rows: pd.DataFrame, column: str, name: str) -> pd.Series:
    cells = rows[column] if column in rows else pd.Series(index=rows.index, dtype=object)
    spellings = {cell: str(cell).casefold() for cell in cells.dropna().unique()}
    if odd := [cell for cell, value in spellings.items() if value not in _CHOICES[column]]:
        raise MorphoError(
            f"{name} has '{odd[0]}' in its {column} column, which must hold "
            f"{' or '.join(_CHOICES[column])}. Correct it, or rename the column if it means something else."
        )
    values = cells.map(spellings).astype(object)
    return values.fillna("mm") if column == "unit" else values


def _scales(rows: pd.DataFrame) -> pd.Series:
    scales = rows["px_per_mm"] if "px_per_mm" in rows else pd.Series(index=rows.index, dtype=float)
    return scales.where(scales > 0)


def _trays(rows: pd.DataFrame, where: pd.Series) -> str:
    return f"tray {some_of(rows['tray'][where].unique(), 3)}"

"""Turning typed numbers into floats, whichever decimal mark the table uses."""

import pandas as pd

from morpho.errors import MorphoError

_GROUP_SPACE = "(?<=\\d)[ '\u00a0\u202f\u2019](?=\\d{3})"
_BLANK = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "#div/0!")


def _spelling(decimal: str, group: str) -> str:
    return rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)(?:[{decimal}]\d*)?(?:[eE][+-]?\d+)?"


def parse_numbers(cells: pd.DataFrame, name: str) -> pd.DataFrame:
    """Convert text cells to floats. The cells together decide between decimal point and comma."""
    text = pd.Series(cells.to_numpy(dtype=object).ravel(), dtype=object).dropna().astype(str)
    text = text.str.strip().str.replace(_GROUP_SPACE, "", regex=True).str.replace("\u2212", "-")
    text = text[~text.str.lower().isin(_BLANK)]

    def first(where: "pd.Series[bool]") -> str:
        position = text.index[int(where.argmax())]
        row, column = divmod(position, cells.shape[1])
        return f"line {cells.index[row]}, column {cells.columns[column]}: '{text[position]}'"

    has_digit = text.str.contains(r"\d")
    point = has_digit & text.str.fullmatch(_spelling(".", ","))
    comma = has_digit & text.str.fullmatch(_spelling(",", "."))
    if not (point | comma).all():
        raise MorphoError(f"{name}, {first(~point & ~comma)} is not a number. Correct it or leave it empty.")
    if not point.all() and not comma.all():
        raise MorphoError(
            f"{name} mixes decimal commas ({first(~point)}) with decimal points ({first(~comma)}). "
            "Use one of them throughout."
        )
    if point.all() and comma.all() and (unclear := text.str.contains(",")).any():
        raise MorphoError(
            f"{name}, {first(unclear)} could be a decimal or a number of thousands. "
            "Save the table with decimal points and no thousands separators."
        )
    text = text.str.replace(",", "") if point.all() else text.str.replace(".", "").str.replace(",", ".")
    values = pd.to_numeric(text, errors="coerce").reindex(range(cells.size)).to_numpy(dtype=float)
    return pd.DataFrame(values.reshape(cells.shape), index=cells.index, columns=cells.columns)

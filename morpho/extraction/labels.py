"""labels.csv: a row to fill in for each specimen. What a person has typed there is never dropped."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from morpho.errors import some_of
from morpho.tables.writing import write_rows

log = logging.getLogger(__name__)

_OURS = ["specimen_id", "tray", "number"]


@dataclass(frozen=True)
class LabelSheet:
    """The columns of labels.csv, every specimen it lists, and the rows in which something was typed."""

    columns: list[str]
    listed: set[str]
    typed: list[dict[str, str]]

    def labelled(self) -> set[str]:
        """The specimens with something typed."""
        return {row["specimen_id"] for row in self.typed if "specimen_id" in row}


def read_sheet(path: Path) -> LabelSheet:
    """The sheet as a person has saved it, or an empty one."""
    if not path.exists():
        return LabelSheet([*_OURS, "taxon"], set(), [])
    from morpho.tables.reading import read_table

    table = read_table(path, numeric=lambda _: False, keep_headers=True)
    table.require("specimen_id")
    rows = [
        {str(k): v for k, v in row.items() if isinstance(v, str)} for row in table.rows.to_dict("records")
    ]
    columns = list(dict.fromkeys([*_OURS, *table.rows.columns, "taxon"]))
    listed = {row["specimen_id"] for row in rows if "specimen_id" in row}
    return LabelSheet(columns, listed, [row for row in rows if row.keys() - set(_OURS)])


def update_sheet(path: Path, specimens: Iterable[tuple[str, str, int]]) -> None:
    """List these specimens, each as its id, tray and number. The file is left alone if it already does."""
    sheet, current = read_sheet(path), {specimen[0]: specimen for specimen in specimens}
    typed: dict[str, list[dict[str, str]]] = {}
    for row in sheet.typed:
        typed.setdefault(row.get("specimen_id", ""), []).append(row)
    gone = [identifier for identifier in typed if identifier not in current]
    if any(gone):
        log.warning(
            f"{path} keeps the labels of specimens that are no longer found: {some_of(filter(None, gone))}."
        )
    if path.exists() and sheet.listed - set(gone) == current.keys():
        return
    rows = [
        row | dict(zip(_OURS, map(str, ours), strict=True))
        for name, ours in current.items()
        for row in typed.get(name, [{}])
    ]
    rows += [row for identifier in gone for row in typed[identifier]]
    write_rows(path, sheet.columns, (map(row.get, sheet.columns) for row in rows))

"""Site, sample, date and whatever else a user's table says about each tray."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from morpho.errors import MorphoError
from morpho.extraction.finding import name_and_view
from morpho.extraction.records import Record
from morpho.imaging.decoding import SUFFIXES
from morpho.tables.dates import iso_dates
from morpho.tables.reading import ALIASES, TableSource, read_table
from morpho.tables.schema import IDENTITY, split_view

_SPELLINGS = {
    "tray": (*ALIASES["tray"], "image", "file", "filename", "file_name", "photo", "imagelabel", "label"),
    "site": ALIASES["site"],
    "sample": ALIASES["sample"],
    "date": ("collectdate", "collect_date", "collection_date", "eventdate", "coldate"),
    "expected_count": ("expected",),
}
_MEASURED = set(IDENTITY) - {"site", "sample", "date"}


def _key(name: str) -> str:
    """One key for a tray's name and for the file names of both its views."""
    file = Path(PureWindowsPath(name).name)
    return name_and_view(file if file.suffix.lower() in SUFFIXES else Path(f"{file}.tif"))[0].casefold()


@dataclass(frozen=True)
class Metadata:
    """A table's filled cells by tray."""

    name: str
    trays: dict[str, dict[str, str]]

    def about(self, record: Record) -> dict[str, str] | None:
        """What the table says of a tray, or None if it has no row for it."""
        names = [record.name, record.tray, *(Path(photo["path"]).name for photo in record.photos.values())]
        # Once two trays of one file name have been told apart, that name says nothing about either.
        if _key(record.name) != _key(names[2]):
            names = names[:2]
        return next((self.trays[key] for key in map(_key, names) if key in self.trays), None)


def read_metadata(source: TableSource) -> Metadata:
    """Read a table with a row for each tray or photo."""
    table = read_table(source, "metadata", numeric=lambda _: False, aliases=_SPELLINGS)
    table.require("tray")
    rows = table.rows.dropna(subset="tray")
    if "date" in rows:
        rows = rows.assign(date=iso_dates(rows["date"], table.name))
    columns = [
        c
        for c in rows.columns
        if c not in _MEASURED and not split_view(c)[1] and not c.startswith("unnamed_")
    ]
    trays: dict[str, dict[str, str]] = {}
    for line, row in zip(rows.index, rows.to_dict("records"), strict=True):
        about = trays.setdefault(_key(row["tray"]), {})
        for column in columns:
            if isinstance(value := row[column], str) and about.setdefault(column, value) != value:
                raise MorphoError(
                    f"{table.name}, line {line}: {row['tray']} has {column} '{value}' here and "
                    f"'{about[column]}' above. Keep one row for each tray."
                )
        if not about.get("expected_count", "0").isdecimal():
            raise MorphoError(f"{table.name}, line {line}: expected_count must be a whole number.")
    return Metadata(table.name, trays)

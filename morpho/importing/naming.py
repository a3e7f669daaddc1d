"""Which tray, view and channel a row is about, from ImageJ's labels and from the names of the files."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from morpho.extraction.finding import name_and_view
from morpho.tables.schema import CHANNELS, VIEWS

_CHANNEL = "|".join(CHANNELS)
# "tray.tif (red):0001-0233" after Split Channels, and "tray.tif:0001-0233:Red" in an RGB stack.
_LABEL_CHANNEL = rf"(?i)(?:\(|:)({_CHANNEL})(?:\)|$)"
_FILE_CHANNEL = re.compile(rf"(?i)(?:^|[\W_]+)({_CHANNEL})\)?$")
_SAYS_NOTHING = re.compile(r"(?i)^results(?: of )?(?:[\W_]+|$)|[\W_]+results$")
_PHOTO = re.compile(r"(?i)\.(?:tiff?|jpe?g|png|bmp)$")


class FileHint(NamedTuple):
    """What a table's file, and those saved with it, say about its rows.

    name: the tray and view, unless `several` photos share the table.
    """

    name: str
    channel: str | None
    several: bool


def split_labels(labels: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The image and the channel in each of ImageJ's labels."""
    labels = labels.astype("string")
    images = labels.str.replace(rf"(?i)( \(({_CHANNEL})\))?(:[^\\].*)?$", "", regex=True)
    return images.astype(object).where(images.notna()), labels.str.extract(_LABEL_CHANNEL)[
        0
    ].str.lower().astype(object)


def file_hints(paths: Sequence[Path | None], images: Sequence[pd.Series]) -> list[FileHint]:
    """Hints for tables with these images in their labels. Results.csv and Results_red.csv are one tray."""
    families, channels = [], []
    for position, path in enumerate(paths):
        path = path.resolve() if path else Path(f"table_{position + 1}")
        channels.append(match[1].lower() if (match := _FILE_CHANNEL.search(path.stem)) else None)
        families.append((path.parent, _SAYS_NOTHING.sub("", _FILE_CHANNEL.sub("", path.stem))))
    sizes = Counter(families)
    photos: dict[tuple[Path, str], str] = {}
    for position in sorted(range(len(paths)), key=lambda position: channels[position] is not None):
        for image in images[position].dropna()[:1]:
            if _PHOTO.search(image):
                photos.setdefault(families[position], image)
    hints = []
    for path, family, channel, labelled in zip(paths, families, channels, images, strict=True):
        folder, stem = family
        if path and sizes[family] == 1 and channel:  # plot_green.csv, alone, is about a plot
            stem, channel = path.stem, None
        name = photos.get(family, stem or folder.name)
        tray, view = name_and_view(folder / f"{_PHOTO.sub('', name).replace('/', '_')}.tif")
        view = view or name_and_view(folder / f"{stem}.csv")[1]
        hints.append(FileHint(f"{tray}_{view}" if view else tray, channel, labelled.nunique() > 1))
    return hints


@lru_cache(maxsize=4096)
def _tray_and_view(name: str) -> tuple[str, str | None]:
    stem = _PHOTO.sub("", name)
    tray, view = name_and_view(Path(f"{stem}.tif"))
    return tray if view else stem, view


def trays_and_views(rows: pd.DataFrame, images: pd.Series, hint: FileHint) -> tuple[pd.Series, pd.Series]:
    """The tray and view of each row. WOOD_12_DORSAL.tif is the dorsal view of tray WOOD_12."""
    names = images if hint.several else pd.Series(hint.name, rows.index, object)
    if hint.several and "number" in rows:
        # The crops of one tray are called TRAY.NUMBER.jpg.
        crops = names.astype("string").str.extract(r"^(.+)\.(\d+)\.\w+$")
        names = crops[0].astype(object) if (crops[1] == rows["number"]).fillna(False).all() else names
    stated = rows.get("tray", names)
    views = stated.where(stated.map(lambda name: bool(_tray_and_view(str(name))[1])), names)
    if "view" in rows:
        views = rows["view"].where(rows["view"].astype("string").str.lower().isin(VIEWS), views)
    return (
        stated.map(lambda name: _tray_and_view(name)[0], na_action="ignore"),
        views.map(lambda name: _tray_and_view(name)[1], na_action="ignore").fillna(VIEWS[0]),
    )

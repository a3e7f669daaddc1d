"""From the paths that a user gives to photos, grouped into trays by their names."""

import glob
import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from morpho.errors import MorphoError, UsageError, some_of
from morpho.imaging.decoding import RAW_SUFFIXES, SUFFIXES
from morpho.tables.run import PathLike

log = logging.getLogger(__name__)

_VIEW = re.compile(r"[ _.-]*(dorsal|ventral)(?![a-z])", re.IGNORECASE)


@dataclass
class Shoot:
    """The photos of one tray, by view, and the name that they share."""

    name: str
    photos: dict[str, Path]

    @property
    def first(self) -> Path:
        return self.photos[min(self.photos)]


def name_and_view(path: Path) -> tuple[str, str | None]:
    """A file's name without the word dorsal or ventral, and that word, which may be its folder's name."""
    if matches := list(_VIEW.finditer(path.stem)):
        last = matches[-1]
        name = (path.stem[: last.start()] + path.stem[last.end() :]).strip(" _.-")
        return name or path.absolute().parent.name, last[1].lower()
    in_folder = _VIEW.fullmatch(path.parent.name)
    return path.stem, in_folder[1].lower() if in_folder else None


def pairing_key(path: Path) -> tuple[str, str]:
    """Equal for the two views of one tray."""
    folder = path.parent.parent if _VIEW.fullmatch(path.parent.name) else path.parent
    return str(folder), name_and_view(path)[0].casefold()


def _in_folder(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        # A run folder's overlays and crops are not trays.
        ours = ("overlays", "crops") if "run.json" in files else ()
        folders[:] = [name for name in folders if not name.startswith(".") and name not in ours]
        yield from (Path(parent, name) for name in files)


def _expanded(given: Path) -> list[Path]:
    if given.is_file():
        return [given]
    # Windows shells leave patterns to the program.
    matches = [given] if given.is_dir() else map(Path, glob.glob(str(given), recursive=True))  # noqa: PTH207
    files = [file for match in matches for file in (_in_folder(match) if match.is_dir() else [match])]
    return [file for file in files if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]


def find_photos(images: Sequence[PathLike]) -> tuple[list[Path], dict[str, str]]:
    """The photos in files, folders and patterns, and a message for each of those that gave none."""
    photos: set[Path] = set()
    missing = {}
    for given in map(Path, images):
        if not (found := _expanded(given)):
            cause = "holds no TIFF, JPEG, PNG or RAW photo" if given.is_dir() else "does not exist"
            missing[str(given)] = f"{given} {cause}. Check the path."
        photos.update(Path(os.path.abspath(path)) for path in found)  # noqa: PTH100 - links keep their names
    raw = {path.with_suffix("") for path in photos if path.suffix.lower() in RAW_SUFFIXES}
    twins = sorted(p for p in photos if p.suffix.lower() in (".jpg", ".jpeg") and p.with_suffix("") in raw)
    if twins:
        log.info(f"Using the RAW file, not the JPEG of the same shot: {some_of(p.name for p in twins)}.")
    return sorted(photos - set(twins)), missing


def without_aids(photos: list[Path], chart_image: PathLike | None, mask: PathLike | None) -> list[Path]:
    """Leave out the chart's photo and the masks, which a folder of trays may also hold."""
    for aid in (Path(path).resolve() for path in (chart_image, mask) if path):
        others = [photo for photo in photos if not photo.resolve().is_relative_to(aid)]
        photos = others or [photo for photo in photos if not photo.stem.casefold().endswith("_mask")]
    return photos


def group_views(photos: list[Path], ventral: PathLike | None) -> list[Shoot]:
    """Pair photos by their names, or the only one with `ventral`. A photo that names no view is dorsal."""
    if ventral is not None:
        other = Path(os.path.abspath(ventral))  # noqa: PTH100
        if len(photos) != 1 or other in photos:
            raise UsageError(
                "--ventral goes with one other photo, the dorsal one. "
                "For many trays, name the files like WOOD_12_DORSAL.tif and WOOD_12_VENTRAL.tif."
            )
        if not other.is_file():
            raise MorphoError(f"{ventral} does not exist. Check the path.")
        return [Shoot(name_and_view(photos[0])[0], {"dorsal": photos[0], "ventral": other})]
    groups: dict[tuple[str, ...], list[Path]] = {}
    for path in photos:
        groups.setdefault(pairing_key(path), []).append(path)
    shoots = []
    for paths in groups.values():
        # Two exports of one tray, such as TIFF and JPEG, each pair with their own kind.
        crowded = len({name_and_view(path)[1] or "dorsal" for path in paths}) < len(paths)
        begun: list[Shoot] = []
        for path in paths:
            name, view = name_and_view(path)
            view = view or "dorsal"
            mates = [
                s
                for s in begun
                if view not in s.photos and (not crowded or s.first.suffix.lower() == path.suffix.lower())
            ]
            if not mates:
                begun.append(Shoot(name, {}))
            shoot = mates[0] if mates else begun[-1]
            shoot.photos[view] = path
            shoot.name = name_and_view(shoot.first)[0]
        shoots += begun
    return shoots

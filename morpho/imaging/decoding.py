"""Image files to arrays of their stored values, with what each header says about them."""

import logging
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from morpho.errors import MorphoError

MAX_MEGAPIXELS = 500
RAW_SUFFIXES = {
    ".3fr",
    ".arw",
    ".cr2",
    ".cr3",
    ".dng",
    ".iiq",
    ".nef",
    ".nrw",
    ".orf",
    ".pef",
    ".raf",
    ".rw2",
    ".srw",
}
SUFFIXES = {".tif", ".tiff", ".btf", ".tf8", ".jpg", ".jpeg", ".png", *RAW_SUFFIXES}

# Inches are left out: ImageJ saves a camera's dpi tag as a calibration in inches.
_MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1e3, "meter": 1e3, "nm": 1e-6} | dict.fromkeys(
    ("micron", "microns", "um", "\u00b5m", "\u03bcm", "\\u00b5m"), 1e-3
)
_USUAL_DPI = np.array([72, 96, 150, 180, 200, 240, 300, 350, 600])
_ORIENTATION, _INTEROPERABILITY = 274, 40965


@dataclass(frozen=True)
class Decoded:
    """Stored values, uint8 or uint16, of shape (height, width, channels): grey, RGB or CMYK."""

    values: np.ndarray
    alpha: np.ndarray | None = None
    premultiplied: bool = False
    profile: bytes | None = None
    orientation: int = 1
    px_per_mm: float | None = None


def decode(path: Path) -> Decoded:
    """Read a TIFF, JPEG, PNG or camera RAW file."""
    try:
        with path.open("rb") as file:
            is_tiff = file.read(2) in (b"II", b"MM")
    except OSError as error:
        raise MorphoError(f"{path}: {error.strerror}. Check the path.") from error
    try:
        if path.suffix.lower() in RAW_SUFFIXES:
            return _raw(path)
        return _tiff(path) if is_tiff else _jpeg_or_png(path)
    # Each codec fails in its own way on a damaged file.
    except (OSError, ValueError, RuntimeError, LookupError, ArithmeticError, TypeError, SyntaxError,
            struct.error, zlib.error, cv2.error) as error:  # fmt: skip
        raise _unreadable(path) from error


def _unreadable(path: Path) -> MorphoError:
    return MorphoError(
        f"{path} is damaged, incomplete, or not a TIFF, JPEG, PNG or camera RAW image. "
        "Copy or export it again."
    )


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise MorphoError(
            f"{path} has {width * height / 1e6:,.0f} megapixels; the limit is {MAX_MEGAPIXELS}. "
            "Cut it into parts or reduce it."
        )


def _raw(path: Path) -> Decoded:
    import rawpy

    try:
        with path.open("rb") as file, rawpy.imread(file) as raw:
            _check_size(path, raw.sizes.width, raw.sizes.height)
            # No automatic brightening, so that one rig gives one exposure. LibRaw turns it upright.
            return Decoded(raw.postprocess(use_camera_wb=True, no_auto_bright=True, gamma=(2.4, 12.92)))
    except rawpy.LibRawError as error:
        raise _unreadable(path) from error


def _jpeg_or_png(path: Path) -> Decoded:
    from PIL import Image, JpegImagePlugin, PngImagePlugin

    content = np.fromfile(path, np.uint8)
    # Image.open would apply Pillow's own size limit, which is lower than ours.
    kind = (
        PngImagePlugin.PngImageFile if content[:4].tobytes() == b"\x89PNG" else JpegImagePlugin.JpegImageFile
    )
    with kind(path) as image:
        _check_size(path, *image.size)
        exif = Image.Image.getexif(image)  # the PNG plugin's own method decodes every pixel
        profile = image.info.get("icc_profile")
        # Cameras set to Adobe RGB say so with this code and embed no profile.
        if (
            not profile
            and _INTEROPERABILITY in exif.get_ifd(34665)
            and exif.get_ifd(_INTEROPERABILITY).get(1) == "R03"
        ):
            import imagecodecs

            profile = imagecodecs.cms_profile("adobergb")
        facts: dict[str, Any] = {"profile": profile, "orientation": exif.get(_ORIENTATION, 1)}
        if image.mode == "CMYK":
            return Decoded(np.asarray(image), **facts)
        is_grey = image.mode in ("1", "L", "LA", "I;16")
    values = cv2.imdecode(content, cv2.IMREAD_UNCHANGED)
    if values is None:
        raise _unreadable(path)
    values = np.atleast_3d(values)
    alpha = values[..., 3] if values.shape[2] == 4 else None
    if is_grey:
        return Decoded(values[..., :1], alpha, **facts)
    return Decoded(cv2.cvtColor(values, cv2.COLOR_BGR2RGB, values if alpha is None else None), alpha, **facts)


def _tiff(path: Path) -> Decoded:
    import tifffile
    from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # a damaged file gets our one message
    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        page: Any = series.keyframe
        _check_size(path, page.imagewidth, page.imagelength)
        layers = {
            axis: size for axis, size in zip(series.axes, series.shape, strict=True) if axis not in "YX"
        }
        if len(layers) > 1 or (set(layers) - {"S"} and layers != {"C": 3}):
            raise MorphoError(f"{path} is a stack of images. Save each photo as its own RGB file.")
        if any(
            start + size > tiff.filehandle.size
            for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)
        ):
            raise _unreadable(path)
        # Mapping an uncompressed file is quicker than copying it.
        is_plain = series.dataoffset is not None and series.dtype == np.uint8
        values = np.asarray(series.asarray(out="memmap" if is_plain else None))
        values = np.moveaxis(values, series.axes.index(min(layers)), -1) if layers else values[..., None]
        kind = PHOTOMETRIC.RGB if "C" in layers else page.photometric
        if kind == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
            kind = PHOTOMETRIC.RGB  # the codec has converted it
        if kind == PHOTOMETRIC.PALETTE:
            values, kind = (
                (page.colormap.T >> 8).astype(np.uint8)[values[..., 0].astype(np.uint16)],
                PHOTOMETRIC.RGB,
            )
        else:
            values = _full_range(path, values, page.bitspersample)
        channels = {
            PHOTOMETRIC.MINISWHITE: 1,
            PHOTOMETRIC.MINISBLACK: 1,
            PHOTOMETRIC.RGB: 3,
            PHOTOMETRIC.SEPARATED: 4,
        }
        if kind not in channels:
            raise MorphoError(f"{path} is not in RGB, grey or CMYK. Export it as an RGB TIFF.")
        colour = values[..., : channels[kind]]
        extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
        return Decoded(
            ~colour if kind == PHOTOMETRIC.MINISWHITE else colour,
            alpha=None if extra == EXTRASAMPLE.UNSPECIFIED else values[..., channels[kind]],
            premultiplied=extra == EXTRASAMPLE.ASSOCALPHA,
            profile=page.iccprofile,
            orientation=int(page.tags.valueof(_ORIENTATION, 1)),
            px_per_mm=_imagej_scale(tiff.imagej_metadata or {}, page.resolution),
        )


def _full_range(path: Path, values: np.ndarray, bits: int) -> np.ndarray:
    if values.dtype.kind == "u" and bits in (8, 16):
        return values
    if values.dtype.kind in "ub" and bits < 16:
        return np.linspace(0, 255, 2**bits).round().astype(np.uint8)[values.view(f"u{values.itemsize}")]
    raise MorphoError(f"{path} holds {values.dtype} values of unknown range. Export it with 8 or 16 bits.")


def _imagej_scale(metadata: dict[str, Any], resolution: tuple[float, float]) -> float | None:
    unit = str(metadata.get("unit", "")).lower()
    across, down = resolution
    if unit not in _MM_PER_UNIT or across <= 0 or abs(across - down) > 1e-4 * across:
        return None
    if unit == "cm" and np.isclose(across * 2.54, _USUAL_DPI, rtol=1e-3).any():
        return None  # a dpi tag again, in centimetres
    return across / _MM_PER_UNIT[unit]

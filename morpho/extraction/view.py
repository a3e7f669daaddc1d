"""Measuring one photo. The result is small, so the photo can be let go before the next is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from morpho.descriptors.describe import describe
from morpho.extraction.outlining import outline_specimens
from morpho.extraction.overlay import Canvas, canvas_of, jpeg
from morpho.extraction.scene import Scene, survey
from morpho.extraction.settings import Settings
from morpho.extraction.standards import Reference, Standards, find_standards
from morpho.imaging.masks import as_mask
from morpho.imaging.particles import Particle, particles_in
from morpho.imaging.photo import read_photo
from morpho.imaging.rois import is_roi_file
from morpho.imaging.single import main_specimen
from morpho.imaging.threads import in_threads

_CROP_MARGIN = 0.04  # of the specimen's longer side
_CROP_QUALITY = 92


@dataclass(frozen=True)
class Measured:
    """One specimen in one photo, with its crop as a JPEG."""

    particle: Particle
    values: dict[str, float]
    crop: bytes


@dataclass(frozen=True)
class View:
    """`facts` is the photo's row of trays.csv."""

    path: Path
    standards: Standards
    specimens: list[Measured]
    rejected: list[Particle]
    canvas: Canvas
    facts: dict[str, Any]


def _resampled(particle: Particle, pixels: np.ndarray, factor: float) -> tuple[Particle, np.ndarray]:
    """At another resolution. Thin legs may break off, as they would in a coarser photo."""
    # Resizing to a whole number of pixels would change a small crop's scale, so it is padded instead.
    margin = int(1 / factor) + 1
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR

    def scaled(picture: np.ndarray, border: int) -> np.ndarray:
        picture = cv2.copyMakeBorder(picture, 0, margin, 0, margin, border)
        return cv2.resize(picture, None, fx=factor, fy=factor, interpolation=method)

    cover = scaled(particle.mask * np.uint8(255), cv2.BORDER_CONSTANT)
    (small,) = main_specimen(particles_in(as_mask(cover >= min(128, cover.max()))))
    return small, scaled(pixels, cv2.BORDER_REPLICATE)[small.box.slices]


def _measure(
    scene: Scene, standards: Standards, settings: Settings, particle: Particle, as_in_imagej: bool
) -> Measured:
    box = particle.box.grown(2 + round(_CROP_MARGIN * max(particle.box.size)), scene.photo.frame)
    crop = standards.corrected(scene.photo.crop(box), particle.centre)
    shape, pixels = particle, crop[particle.box.relative_to(box).slices]
    if settings.resample and standards.px_per_mm:
        shape, pixels = _resampled(particle, pixels, settings.resample / standards.px_per_mm)
    values = describe(
        shape, pixels, settings.resample or standards.px_per_mm, settings.features, as_in_imagej
    )
    x, y = particle.centre.tolist()
    return Measured(particle, values | {"x": x, "y": y}, jpeg(crop, _CROP_QUALITY))


def _facts(scene: Scene, standards: Standards) -> dict[str, Any]:
    facts = {
        "width": scene.photo.frame.right,
        "height": scene.photo.frame.bottom,
        "unit": "mm" if standards.px_per_mm else "px",
        "px_per_mm": standards.px_per_mm,
        "scale_source": standards.scale_source,
        "colour": "corrected" if standards.corrects else "stored",
        "chart": "none",
    }
    if reference := standards.reference:
        fit = reference.calibration
        facts |= {
            "chart": "refused" if fit.refusal else "found" if scene.chart else "shared",
            "delta_e_before": fit.before,
            "delta_e_after": fit.after,
            "patches_dropped": " ".join(map(str, fit.dropped)),
            "lighting": "evened" if standards.lighting and standards.corrects else None,
        }
    return facts


def measure_view(
    path: Path, source: Path | None, settings: Settings, shared: Reference | None, may_correct: bool = True
) -> View:
    """Outline and measure every specimen in a photo. `source` is a mask or a file of ROIs."""
    scene = survey(read_photo(path), settings)
    standards = find_standards(scene, settings, shared, may_correct)
    kept, rejected = outline_specimens(scene, standards.px_per_mm, settings, source)
    as_in_imagej = bool(settings.threshold or (source and not is_roi_file(source)))
    # The added descriptors work on small copies, and gain nothing from threads.
    pixels = sum(particle.mask.size for particle in kept) * (settings.features == "paper")
    specimens = in_threads(
        lambda particle: _measure(scene, standards, settings, particle, as_in_imagej), kept, pixels
    )
    canvas = canvas_of(scene, show_tray=not (source or settings.threshold or settings.single))
    return View(path, standards, specimens, rejected, canvas, _facts(scene, standards))

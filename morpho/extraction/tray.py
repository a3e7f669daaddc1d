"""One tray: measure its views, pair and number its specimens, and make its files. Writes nothing."""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from morpho.errors import MorphoError
from morpho.extraction.numbering import Anchor, lasting_numbers, specimen_id
from morpho.extraction.outlining import doubts_about
from morpho.extraction.overlay import draw_overlay
from morpho.extraction.planning import Job
from morpho.extraction.records import Record
from morpho.extraction.settings import Settings
from morpho.extraction.standards import Reference
from morpho.extraction.view import Measured, View, measure_view
from morpho.imaging.rois import is_roi_file, roi_archive
from morpho.tables.schema import VIEWS, measured_names
from morpho.tables.writing import csv_line, number_cells

Specimen = dict[str, Measured]  # by view


@dataclass(frozen=True)
class TrayResult:
    """A record with its parts, and the contents of its files by their paths in the run folder."""

    record: Record
    parts: dict[str, list[Any]]
    files: dict[str, bytes]


def _views(job: Job, settings: Settings, shared: Reference | None) -> dict[str, View]:
    def measured(view: str, may_correct: bool = True) -> View:
        return measure_view(job.photos[view], job.outlines.get(view), settings, shared, may_correct)

    views = {view: measured(view) for view in VIEWS if view in job.photos}
    if len({view.facts["unit"] for view in views.values()}) > 1:
        raise MorphoError(
            f"Only one of {job.photos['dorsal']} and {job.photos['ventral']} has a scale. "
            "Give --px-per-mm for both."
        )
    # A row must not mix corrected colours with stored ones.
    if len({view.standards.corrects for view in views.values()}) > 1:
        views = {
            name: measured(name, False) if view.standards.corrects else view for name, view in views.items()
        }
    return views


def _layout(view: View) -> np.ndarray:
    scale = view.standards.px_per_mm or 1
    return np.array([(*(m.particle.centre / scale), m.particle.area / scale**2) for m in view.specimens])


def _paired(views: dict[str, View]) -> list[Specimen]:
    """The dorsal specimens with their partners, then the ventral ones that have none."""
    if len(views) == 1:
        ((name, view),) = views.items()
        for measured in view.specimens if name == "ventral" else ():
            measured.particle.flags.add("no_dorsal")
        return [{name: measured} for measured in view.specimens]
    from morpho.imaging.pairing import pair_views

    dorsal, ventral = (views[name] for name in VIEWS)
    pairs = pair_views(_layout(dorsal), _layout(ventral))
    if pairs is None:
        raise MorphoError(
            f"{ventral.path} does not show the specimens of {dorsal.path} in the same places. "
            "Check that both are of one tray; each specimen must be turned over where it lies."
        )
    specimens: list[Specimen] = [{"dorsal": measured} for measured in dorsal.specimens]
    lonely = dict(enumerate(ventral.specimens))
    for pair in pairs:
        specimens[pair.dorsal]["ventral"] = lonely.pop(pair.ventral)
    specimens += [{"ventral": measured} for measured in lonely.values()]
    doubtful = {pair.dorsal for pair in pairs if pair.doubtful}
    for index, specimen in enumerate(specimens):
        for measured in specimen.values():
            measured.particle.flags |= {f"no_{name}" for name in VIEWS if name not in specimen}
            measured.particle.flags |= {"doubtful_pair"} if index in doubtful else set()
    return specimens


def _anchors(job: Job, number: int, specimen: Specimen) -> list[Anchor]:
    return [
        Anchor(
            number,
            view,
            job.fingerprints[view],
            measured.values["x"],
            measured.values["y"],
            measured.particle.area,
        )
        for view, measured in specimen.items()
    ]


def _rejected(views: dict[str, View]) -> list[str]:
    return [
        csv_line([name, p.rejected, *p.centre.round(1).tolist(), *p.box.size, p.area])
        for name, view in views.items()
        for p in view.rejected
    ]


def measure_tray(job: Job, settings: Settings, shared: Reference | None) -> TrayResult:
    """Everything that extraction makes of one tray."""
    views = _views(job, settings, shared)
    specimens = _paired(views)
    tray, first = job.tray_and_number(settings.single)
    if job.anchors and not settings.single:
        numbers = lasting_numbers([_anchors(job, 0, specimen) for specimen in specimens], job.anchors)
    else:
        numbers = list(range(first, first + len(specimens)))
    numbered = dict(sorted(zip(numbers, specimens, strict=True), key=lambda item: item[0]))

    columns, rows = measured_names(settings.features), []
    files: dict[str, bytes] = {}
    for number, specimen in numbered.items():
        identifier = job.name if settings.single and len(numbered) == 1 else specimen_id(tray, number)
        flags = sorted(set().union(*(measured.particle.flags for measured in specimen.values())))
        cells = {
            view: number_cells([measured.values.get(name, math.nan) for name in columns])
            for view, measured in specimen.items()
        }
        rows.append({"id": identifier, "number": number, "flags": " ".join(flags), "cells": cells})
        files |= {
            f"crops/{tray}/{identifier}_{view}.jpg": measured.crop for view, measured in specimen.items()
        }
    facts, photos = {}, {}
    for name, view in views.items():
        particles = {
            number: specimen[name].particle for number, specimen in numbered.items() if name in specimen
        }
        files[f"overlays/{job.name}_{name}.jpg"] = draw_overlay(view.canvas, particles, view.rejected)
        files[f"rois/{job.name}_{name}.zip"] = roi_archive({f"{n:03}": p for n, p in particles.items()})
        facts[name] = view.facts | {
            "measured_at": settings.resample or view.standards.px_per_mm,
            "specimens": len(particles),
            "flagged": sum(bool(particle.flags) for particle in particles.values()),
            "rejected": len(view.rejected),
            "notes": view.standards.notes + doubts_about(list(particles.values()), view.rejected),
        }
        source = job.outlines.get(name)
        by_hand = str(source) if source and is_roi_file(source) else None
        photos[name] = {"path": str(view.path), "fingerprint": job.fingerprints[name], "outlines": by_hand}

    # Numbers that have dropped out stay reserved, and return with their specimens.
    anchors = [anchor for number, specimen in numbered.items() for anchor in _anchors(job, number, specimen)]
    anchors += [anchor for anchor in job.anchors if anchor.number not in numbered]
    record = Record(job.name, tray, photos, job.key, facts, columns, dict.fromkeys(files))
    return TrayResult(
        record,
        {"specimens": rows, "rejected": _rejected(views), "anchors": list(map(astuple, anchors))},
        files,
    )

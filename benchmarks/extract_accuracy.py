"""How close extraction comes to the truth on the public data: python -m benchmarks.extract_accuracy"""

import logging
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import morpho
from benchmarks.public_data import DATA, carabid_parts
from morpho.descriptors.describe import describe

COMPOSED = {"apart": 27, "touching": 12}


def matched(found, truth, view, px_per_mm):
    """For each true beetle, the row nearest to it in one view, with the distance in mm."""
    ours, theirs = (table[f"x_{view}"] + 1j * table[f"y_{view}"] for table in (found, truth))
    distance = np.nan_to_num(np.abs(theirs.to_numpy()[:, None] - ours.to_numpy()), nan=np.inf)
    rows = found.iloc[distance.argmin(axis=1)].reset_index(drop=True)
    return rows.assign(distance=distance.min(axis=1) / px_per_mm)


def composed(name, out):
    truth = pd.read_csv(DATA / "composed" / f"{name}_truth.csv")
    found = morpho.extract(DATA / "composed" / f"{name}_*.jpg", out=out, chart_pitch=15).specimens
    rows = matched(found, truth, "dorsal", COMPOSED[name])
    area = (rows.area_dorsal / truth.area_dorsal - 1).abs()
    channels = [f"{channel}_mean_dorsal" for channel in ("red", "green", "blue")]
    astray = np.hypot(rows.x_ventral - truth.x_ventral, rows.y_ventral - truth.y_ventral) / COMPOSED[name]
    right = (rows.distance <= 1) & (area <= 0.15)
    return {
        "rows": len(found),
        "scale_error": abs(found.px_per_mm[0] / COMPOSED[name] - 1),
        "area_error": area.median(),
        "body_length_error": (rows.body_length_dorsal / truth.body_length_mm - 1).abs().median(),
        "colour_error": (rows[channels] - truth[channels]).abs().max(axis=1).median(),
        "paired": np.where(truth.x_ventral.isna(), rows.x_ventral.isna(), astray < 1).mean(),
        "touching_right": right[truth.touching].mean(),
        "others_right": right[~truth.touching].mean(),
    }


def body_errors():
    """Relative errors against the drawn parts, measured along and across the body's long axis."""
    errors = []
    for whole, parts in carabid_parts():
        body = parts["head"] | parts["pronotum"] | parts["elytra"]
        axes = np.linalg.eigh(np.cov(np.argwhere(body).T))[1]
        truth = {"body_area": body.sum()}
        for part, mask in (("body", body), ("elytra", parts["elytra"]), ("pronotum", parts["pronotum"])):
            if mask.any():
                truth[f"{part}_width"], truth[f"{part}_length"] = np.ptp(np.argwhere(mask) @ axes, axis=0) + 1
        ours = describe(whole, cv2.merge([whole.mask] * 3))
        errors.append({name: abs(ours.get(name, np.nan) / value - 1) for name, value in truth.items()})
    return pd.DataFrame(errors)


def bycatch_area_error(out, every=1):
    lab = pd.read_csv(DATA / "neon-bycatch" / "specimens.csv")[::every]
    crops = [DATA / "neon-bycatch" / "images" / name for name in lab.Label]
    found = morpho.extract(crops, out=out, single=True, threshold="blue:120", px_per_mm=27, features="paper")
    areas = found.specimens.set_index("specimen_id").area_dorsal.reindex([crop.stem for crop in crops])
    return np.median(np.nan_to_num(np.abs(areas.to_numpy() / lab.Area.to_numpy() - 1), nan=1))


if __name__ == "__main__":
    logging.getLogger("morpho").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        print(pd.DataFrame({name: composed(name, out / name) for name in COMPOSED}).round(4), "\n")
        real = morpho.extract([DATA / "trays", DATA / "charts"], out=out / "real", features="paper").trays
        shown = ["tray", "specimens", "flagged", "chart", "delta_e_before", "delta_e_after"]
        print(real[shown].round(1).to_string(), "\n")
        print(body_errors().describe(percentiles=(0.5, 0.9)).loc[["count", "50%", "90%"]].T.round(3), "\n")
        print(f"by-catch, median area error against the lab: {bycatch_area_error(out / 'by-catch'):.2%}")

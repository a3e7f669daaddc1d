"""The new tray's photo, with each beetle's identification written under it."""

import cv2
import numpy as np
import pandas as pd

_FONT = cv2.FONT_HERSHEY_DUPLEX
_LETTER_MM = 1.6
_FONT_PIXELS = 22  # the height of OpenCV's capitals at scale 1
_SURE, _UNSURE = (20, 70, 120), (190, 50, 20)


def captioned(photo: np.ndarray, specimens: pd.DataFrame, px_per_mm: float) -> np.ndarray:
    """`specimens` has the columns of specimens.csv and of predictions.csv. Doubt is shown in red."""
    picture, letter = photo.copy(), _LETTER_MM * px_per_mm
    for _, beetle in specimens.iterrows():
        rank, name = beetle["identification_rank"], beetle["identification"]
        lines = name.split() if rank == "species" else ["unknown"] if pd.isna(name) else [name, f"({rank})"]
        top = beetle["y_dorsal"] + 0.5 * beetle["height_dorsal"] * px_per_mm
        for number, line in enumerate(lines):
            scale = letter / _FONT_PIXELS
            (width, _), _ = cv2.getTextSize(line, _FONT, scale, 1)
            corner = round(beetle["x_dorsal"] - width / 2), round(top + letter * (1 + 1.4 * number))
            cv2.putText(
                picture, line, corner, _FONT, scale, _SURE if rank == "species" else _UNSURE, 1, cv2.LINE_AA
            )
    return picture

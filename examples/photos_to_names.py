"""From photos to names in Python, on drawn trays: python examples/photos_to_names.py FOLDER

With your own photos, drop the drawing, and type the names into labels.csv instead.
"""

import sys
from pathlib import Path

import pandas as pd
from PIL import Image

import morpho
from morpho.showcase.trays import CHART_PITCH, draw_tray

folder = Path(sys.argv[1])
photos, out = folder / "photos", folder / "out"
photos.mkdir(parents=True, exist_ok=True)
drawn = {f"tray{seed}": draw_tray(seed, 20, px_per_mm=8) for seed in range(4)}
for name, tray in drawn.items():
    Image.fromarray(tray.dorsal).save(photos / f"{name}.tif")

specimens = morpho.extract(photos, out=out, chart_pitch=CHART_PITCH).specimens


def drawn_name(specimen):
    truth = drawn[specimen.tray].truth
    distance = (truth.x_dorsal - specimen.x_dorsal) ** 2 + (truth.y_dorsal - specimen.y_dorsal) ** 2
    return truth.taxon[distance.idxmin()]


is_new = specimens.tray == "tray3"
named = specimens[~is_new]
labels = pd.DataFrame({"specimen_id": named.specimen_id, "taxon": named.apply(drawn_name, axis=1)})

model = morpho.train(labels=labels, out=out)
predictions = morpho.classify(specimens[is_new], model=model, out=out)
print(predictions[["specimen_id", "identification", "probability", "reason"]].to_string(index=False))

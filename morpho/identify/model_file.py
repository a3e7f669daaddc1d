"""model.morpho: a zip of model.json and NumPy arrays. Opening one never runs code.

In model.json, {"array": NAME} stands for a member of the zip, {"map": {...}} for a mapping, and
{"part": KIND, "fields": {...}} for one of PARTS. Kinds and field names are the stored format: a later
release may add to them, with defaults, but must go on reading these.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from morpho import __version__
from morpho.errors import MorphoError
from morpho.identify.blending import Blend
from morpho.identify.drift import Drift
from morpho.identify.estimators import ALGORITHMS
from morpho.identify.estimators.network import Network
from morpho.identify.estimators.standardising import Standardiser
from morpho.identify.evidence import Experts
from morpho.identify.features import Covariate, Features
from morpho.identify.learner import Learner
from morpho.identify.model import Model
from morpho.identify.novelty import Novelty
from morpho.identify.rig import Rig
from morpho.identify.sites import Sites
from morpho.identify.space import Space
from morpho.identify.taxonomy import Taxonomy
from morpho.tables.run import PathLike
from morpho.tables.writing import atomic

FORMAT = 1
KIND = "morpho identification model"
MAX_BYTES = 2**30
PARTS: dict[str, type] = {
    "model": Model,
    "taxonomy": Taxonomy,
    "rig": Rig,
    "sites": Sites,
    "features": Features,
    "covariate": Covariate,
    "learner": Learner,
    "blend": Blend,
    "experts": Experts,
    "space": Space,
    "standardiser": Standardiser,
    "novelty": Novelty,
    "drift": Drift,
    "network": Network,
    **ALGORITHMS,
}
_KINDS = {part: kind for kind, part in PARTS.items()}


def save_model(model: Model, path: PathLike) -> None:
    """Write a model. The same model always gives the same bytes."""
    arrays: dict[str, bytes] = {}
    contents = {"kind": KIND, "format": FORMAT, "written_by": __version__, "model": _encoded(model, arrays)}
    members = {"model.json": json.dumps(contents, indent=1, ensure_ascii=False).encode(), **arrays}
    with atomic(Path(path)) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def load_model(path: PathLike) -> Model:
    """Read a model that this or any earlier release wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise MorphoError(f"{path} unpacks to over 1 GB, more than any model. Train it again.")
            contents = json.loads(archive.read("model.json"))
            if contents["kind"] != KIND:
                raise ValueError(contents["kind"])
            if contents["format"] > FORMAT:
                raise MorphoError(f"{path} was written by a newer morpho. Upgrade morpho to open it.")
            model = _decoded(contents["model"], archive)
            if not isinstance(model, Model):
                raise ValueError(model)
            return model
    except OSError as error:
        raise MorphoError(f"{path}: {error.strerror}. Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        raise MorphoError(
            f"{path} is damaged or is not a morpho model. Copy it again, or make one with 'morpho train'."
        ) from error


def _encoded(value: Any, arrays: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray):
        np.save(content := io.BytesIO(), value, allow_pickle=False)
        arrays[name := f"{len(arrays)}.npy"] = content.getvalue()
        return {"array": name}
    if type(value) in _KINDS:
        state = {name: _encoded(field, arrays) for name, field in vars(value).items()}
        return {"part": _KINDS[type(value)], "fields": state}
    if isinstance(value, Mapping):
        return {"map": {key: _encoded(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_encoded(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decoded(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decoded(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return np.load(io.BytesIO(archive.read(value["array"])), allow_pickle=False)
    if "map" in value:
        return {key: _decoded(item, archive) for key, item in dict(value["map"]).items()}
    part = PARTS[value["part"]]
    state = {name: _decoded(item, archive) for name, item in dict(value["fields"]).items()}
    made = part(**{field.name: state.pop(field.name) for field in fields(part) if field.name in state})
    vars(made).update({name: item for name, item in state.items() if name.endswith("_")})
    return made

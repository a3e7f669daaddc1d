"""The models to be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import get_args

from morpho.errors import UsageError
from morpho.identify.estimators import ALGORITHMS
from morpho.identify.model import Model
from morpho.tables.schema import FeatureSet

COMMONEST = "commonest"


@dataclass(frozen=True)
class Recipe:
    """How to get a model from training rows, unless it is `saved` already.

    bare: the classifier alone, as the paper used it, without what `train` adds.
    """

    name: str
    algorithm: str
    features: FeatureSet = "full"
    covariates: tuple[str, ...] = ()
    bare: bool = False
    saved: Model | None = None


def listed(names: str | Sequence[str]) -> list[str]:
    """Names given as a list or separated by commas, each once."""
    parts = names.split(",") if isinstance(names, str) else names
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))


def _chosen(option: str, given: str | Sequence[str], choices: Sequence[str]) -> list[str]:
    names = listed([name.lower() for name in listed(given)])
    if not names or set(names) - set(choices):
        raise UsageError(f"{option} takes one or more of {', '.join(choices)}, not '{','.join(names)}'.")
    return names


def make_recipes(
    algorithms: str | Sequence[str],
    features: str | Sequence[str],
    covariates: str | Sequence[str],
    bare: bool,
) -> list[Recipe]:
    """Each algorithm on each feature set. The first is the main one, and is also tried without covariates."""
    algorithms = _chosen("--algorithm", algorithms, ["auto", *ALGORITHMS])
    sets = {name: name for name in get_args(FeatureSet)}
    features = _chosen("--features", features, list(sets))
    extra = tuple(listed(covariates))
    recipes = [
        Recipe(
            f"{algorithm}, {name} features" if len(features) > 1 else algorithm,
            algorithm,
            sets[name],
            extra,
            bare and algorithm in ALGORITHMS,
        )
        for algorithm, name in product(algorithms, features)
    ]
    if extra:
        recipes.insert(1, replace(recipes[0], name=f"{recipes[0].name}, no covariates", covariates=()))
    return recipes

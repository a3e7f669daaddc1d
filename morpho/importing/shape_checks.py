"""Whether a row's sizes and ratios can describe one outline."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from morpho.importing.colour_checks import Fault
from morpho.importing.precision import rounding

# The rules are exact for traced outlines, and nearly so for ovals and polygons.
_SLACK = 0.03
_SIZES = ("area", "perimeter", "width", "height", "feret", "min_feret", "major", "minor")

# Each ratio's formula in ImageJ, and the columns it takes.
FORMULAS: dict[str, tuple[Callable[..., pd.Series], tuple[str, ...]]] = {
    "circularity": (lambda area, rim: (4 * np.pi * area / rim**2).clip(upper=1), ("area", "perimeter")),
    "aspect_ratio": (lambda major, minor: major / minor, ("major", "minor")),
    "roundness": (lambda area, major: 4 * area / np.pi / major**2, ("area", "major")),
}


class _Rule(NamedTuple):
    ratio: Callable[..., pd.Series]
    columns: tuple[str, ...]
    exact: bool  # the ratio must be 1; otherwise at most 1


def _as_rule(name: str) -> _Rule:
    formula, columns = FORMULAS[name]
    return _Rule(lambda stated, *values: stated / formula(*values), (name, *columns), True)


_RULES = (
    *map(_as_rule, FORMULAS),
    _Rule(lambda area, major, minor: np.pi / 4 * major * minor / area, ("area", "major", "minor"), True),
    _Rule(lambda area, width, height: area / width / height, ("area", "width", "height"), False),
    _Rule(lambda feret, width, height: feret / np.hypot(width, height), ("feret", "width", "height"), False),
    _Rule(lambda width, feret: width / feret, ("width", "feret"), False),
    _Rule(lambda height, feret: height / feret, ("height", "feret"), False),
    _Rule(lambda least, width: least / width, ("min_feret", "width"), False),
    _Rule(lambda least, height: least / height, ("min_feret", "height"), False),
    _Rule(lambda solidity: solidity, ("solidity",), False),
)


def impossible_sizes(view: pd.DataFrame) -> Iterator[Fault]:
    """Sizes below zero."""
    for name in (*_SIZES, *FORMULAS, "solidity"):
        yield Fault(view[name] < 0, name, "a size is negative")


def contradicting_shapes(view: pd.DataFrame) -> Iterator[Fault]:
    """Measurements that break a rule and that no exact rule vouches for."""
    errors = {name: rounding(view[name]) for rule in _RULES for name in rule.columns}
    broken, vouched = (pd.DataFrame(False, view.index, list(errors)) for _ in range(2))
    for rule in _RULES:
        excess = rule.ratio(*(view[name] for name in rule.columns)) - 1
        excess = excess.abs() if rule.exact else excess
        slack = _SLACK + 2 * sum(errors[name] for name in rule.columns)
        for name in rule.columns:
            broken[name] |= excess > slack
            vouched[name] |= (excess <= slack) & rule.exact
    for name in errors:
        yield Fault(broken[name] & ~vouched[name], name, "sizes or ratios contradict each other")

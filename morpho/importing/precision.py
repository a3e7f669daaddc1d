"""How much of a disagreement between printed numbers is only their rounding."""

import numpy as np
import pandas as pd

_MOST_DECIMALS = 9
_SIGNIFICANT = 2e-5  # some programs keep only six digits


def rounding(values: pd.Series) -> pd.Series:
    """The largest relative error of each value, from the decimals that its column was saved with."""
    given = values.dropna().to_numpy()
    fitting = (d for d in range(_MOST_DECIMALS) if np.allclose(given, given.round(d), rtol=1e-12, atol=0))
    return 0.5 * 10.0 ** -next(fitting, _MOST_DECIMALS) / values.abs() + _SIGNIFICANT

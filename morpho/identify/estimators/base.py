"""The interface that every classifier shares."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from morpho.identify.estimators.standardising import Standardiser
from morpho.identify.grouping import group_codes
from morpho.identify.probability import softmax
from morpho.identify.threads import one_thread

# Rows scored at once, which bounds the memory used on a long table.
BLOCK_ROWS = 4096


@dataclass(eq=False)
class Estimator:
    """A classifier in scikit-learn's style, which also works in its pipelines and searches.

    Settings are dataclass fields. Whatever `fit` learns is kept as plain arrays in attributes that
    end in an underscore, so a model file needs no pickle, and classifying needs no scikit-learn.
    Columns are centred and scaled on the training rows, and missing values are filled in.
    `groups` names each row's tray: tuning then holds out whole trays.
    """

    seed: int = 0

    @one_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from (specimens, features) and one label per specimen."""
        values = np.asarray(X, dtype=float)
        self.classes_, labels = np.unique(np.asarray(y), return_inverse=True)
        if values.ndim != 2 or len(values) != len(labels):
            raise ValueError(f"X has shape {values.shape}, but there are {len(labels)} labels.")
        self.standardiser_ = Standardiser.of(values)
        self._fit(self.standardiser_(values), labels, None if groups is None else group_codes(groups))
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """(specimens, classes): log-probabilities, up to a constant in each row."""
        values = np.asarray(X, dtype=float)
        if values.ndim != 2 or values.shape[1] != self.n_features_in_:
            raise ValueError(f"X has shape {values.shape}, but {self.n_features_in_} features were fitted.")
        blocks = np.array_split(values, len(values) // BLOCK_ROWS + 1)
        return np.vstack([self._scores(self.standardiser_(block)) for block in blocks], dtype=float)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """(specimens, classes): probabilities, in the order of `classes_`."""
        return softmax(self.decision_function(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class of each row."""
        return self.classes_[self.decision_function(X).argmax(axis=1)]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of rows that are named rightly."""
        return float(np.mean(self.predict(X) == np.asarray(y)))

    def tuned(self) -> dict[str, Any]:
        """The settings that `fit` chose from its grid. Passing them back skips the tuning."""
        return {}

    @property
    def n_features_in_(self) -> int:
        return len(self.standardiser_.centre)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        """Change settings."""
        if unknown := settings.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting {', '.join(sorted(unknown))}.")
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            "classifier",
            TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(allow_nan=True),
        )

    def _fit(self, X: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> None:
        raise NotImplementedError

    def _scores(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

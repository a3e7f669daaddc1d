"""A neural network with one hidden layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from morpho.identify.estimators.base import Estimator
from morpho.identify.folds import assign_folds
from morpho.identify.minimising import minimise
from morpho.identify.probability import softmax

_TUNING_FOLDS = 3


@dataclass(eq=False)
class Perceptron(Estimator):
    """`units` tanh units and a softmax output, fitted by L-BFGS with weight decay.

    The grid is scored by the accuracy on a held-out third of the training rows.
    """

    units: Sequence[int] = tuple(range(1, 26))
    decay: float = 0.5
    iterations: int = 100

    def tuned(self) -> dict[str, Any]:
        return {"units": (self.units_,)}

    def _fit(self, X: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> None:
        self.units_ = self.units[-1]
        held = assign_folds(labels, groups, _TUNING_FOLDS, self.seed) == 0
        if len(self.units) > 1 and not held.all():
            merits = []
            for units in self.units:
                self._train(X[~held], labels[~held], units)
                chances = softmax(self._scores(X[held]))
                truth = labels[held]
                merits.append(
                    ((chances.argmax(axis=1) == truth).sum(), chances[range(len(truth)), truth].sum())
                )
            self.units_ = self.units[merits.index(max(merits))]
        self._train(X, labels, self.units_)

    def _train(self, X: np.ndarray, labels: np.ndarray, units: int) -> None:
        # One column per specimen: sums over the few classes are then quick.
        inputs = np.vstack([X.T, np.ones(len(X))], dtype=np.float32)
        hidden = np.ones((units + 1, len(X)), dtype=np.float32)
        truth = labels, np.arange(len(X))
        cut = units * len(inputs)

        def layers(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return weights[:cut].reshape(units, -1), weights[cut:].reshape(-1, units + 1)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            first, second = layers(weights)
            np.tanh(first @ inputs, out=hidden[:-1])
            scores = second @ hidden
            scores -= scores.max(axis=0)
            errors = np.exp(scores)
            totals = errors.sum(axis=0)
            value = np.log(totals).sum() - scores[truth].sum() + self.decay * weights @ weights / 2
            errors /= totals
            errors[truth] -= 1
            back = (second[:, :-1].T @ errors) * (1 - hidden[:-1] ** 2)
            slopes = np.concatenate([(back @ inputs.T).ravel(), (errors @ hidden.T).ravel()])
            return float(value), slopes + self.decay * weights

        size = cut + len(self.classes_) * (units + 1)
        start = np.random.default_rng(self.seed).normal(0, len(inputs) ** -0.5, size).astype(np.float32)
        self.hidden_, self.output_ = layers(minimise(loss, start, self.iterations))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        hidden = np.tanh(X @ self.hidden_[:, :-1].T + self.hidden_[:, -1])
        return hidden @ self.output_[:, :-1].T + self.output_[:, -1]

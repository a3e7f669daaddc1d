"""The non-linear learner that `auto` blends in."""

from dataclasses import dataclass

import numpy as np

from morpho.identify.estimators.base import Estimator

_BATCH = 128
_RATE = 0.01
_MOST_DEVIATION = 4


@dataclass(eq=False)
class Network(Estimator):
    """One wide layer of rectified units, trained by Adam on noisy inputs.

    Rare classes are drawn more often than they occur. The scores are log-likelihoods, with the
    training proportions taken out.
    """

    units: int = 192
    epochs: int = 30
    noise: float = 0.2
    decay: float = 0.5

    def _fit(self, X: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> None:
        random = np.random.default_rng(self.seed)
        counts = np.bincount(labels)
        chances = counts[labels] ** -0.5
        steps = int(np.clip(self.epochs * len(X) / _BATCH, 40, 2000))
        drawn = random.choice(len(X), (steps, _BATCH), p=chances / chances.sum())
        inputs = np.clip(X, -_MOST_DEVIATION, _MOST_DEVIATION).astype(np.float32)
        noise = self.noise * random.standard_normal((16 * _BATCH, X.shape[1]), dtype=np.float32)

        shapes = [(X.shape[1], self.units), (self.units,), (self.units, len(counts)), (len(counts),)]
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        weights, slopes, momentum, energy = np.zeros((4, ends[-1]), dtype=np.float32)

        def layers(flat: np.ndarray) -> list[np.ndarray]:
            return [part.reshape(s) for part, s in zip(np.split(flat, ends[:-1]), shapes, strict=True)]

        first, first_bias, second, second_bias = layers(weights)
        by_layer = layers(slopes)
        first[:] = random.normal(0, X.shape[1] ** -0.5, first.shape)
        for step, rows in enumerate(drawn, start=1):
            start = random.integers(len(noise) - _BATCH)
            batch = inputs[rows] + noise[start : start + _BATCH]
            hidden = np.maximum(batch @ first + first_bias, 0)
            scores = hidden @ second + second_bias
            # The floor keeps the arithmetic clear of subnormal numbers, which are very slow.
            errors = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -20))
            errors /= errors.sum(axis=1, keepdims=True)
            errors[np.arange(_BATCH), labels[rows]] -= 1
            back = errors @ second.T * (hidden > 0)
            np.matmul(batch.T, back, out=by_layer[0])
            np.matmul(hidden.T, errors, out=by_layer[2])
            by_layer[1][:], by_layer[3][:] = back.sum(axis=0), errors.sum(axis=0)
            slopes += 1e-6
            momentum += 0.1 * (slopes - momentum)
            energy += 0.01 * (slopes * slopes - energy)
            rate = _RATE * (1 - step / steps)
            weights *= 1 - rate * self.decay
            weights -= rate * (1 - 0.99**step) ** 0.5 * momentum / (np.sqrt(energy) + 1e-6)
        self.hidden_, self.hidden_bias_, self.output_ = first, first_bias, second
        self.output_bias_ = second_bias - 0.5 * np.log(counts)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        hidden = np.clip(X, -_MOST_DEVIATION, _MOST_DEVIATION) @ self.hidden_ + self.hidden_bias_
        return np.maximum(hidden, 0) @ self.output_ + self.output_bias_

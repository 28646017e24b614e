"""Small tanh networks with one output in −1..1, and their training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from watchlist.arrays import Bools, Floats

# Adam's settings. A higher rate learns sooner, but can saturate the tanh units.
_BATCH = 256
_RATE = 0.008
_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.99


@dataclass(frozen=True)
class TanhNetwork:
    """Each layer is a matrix whose last row is the bias. A zero weight is no connection.

    The output unit sees every hidden layer, or the input if there is none.
    """

    layers: list[Floats]

    @classmethod
    def random(cls, wiring: Sequence[Bools], rng: np.random.Generator) -> Self:
        """`wiring` says, for each layer, which input (row) reaches which unit (column)."""
        layers = []
        for wires in wiring:
            weights = rng.normal(size=wires.shape) * wires / np.sqrt(wires.sum(axis=0))
            layers.append(np.vstack([weights, rng.normal(0, 0.1, wires.shape[1])], dtype="f4"))
        return cls(layers)

    def __call__(self, inputs: Floats) -> Floats:
        """The output for each row."""
        return self._forward(inputs)[-1][:, 0]

    def _forward(self, inputs: Floats) -> list[Floats]:
        """The input, each hidden layer, what the output unit sees, and the output."""
        values = [inputs]
        for layer in self.layers[:-1]:
            values.append(np.tanh(values[-1] @ layer[:-1] + layer[-1]))
        seen = np.hstack(values[1:]) if len(values) > 2 else values[-1]
        return [*values, seen, np.tanh(seen @ self.layers[-1][:-1] + self.layers[-1][-1])]

    def gradients(self, inputs: Floats, targets: Floats) -> list[Floats]:
        """Of the mean cross-entropy with targets of ±1, for each layer."""
        *values, seen, output = self._forward(inputs)
        error = (output - targets[:, None]) / len(inputs)
        found = [np.vstack([seen.T @ error, error.sum(axis=0)])]
        end, from_above = seen.shape[1], np.zeros(1, inputs.dtype)
        for depth in range(len(values) - 1, 0, -1):
            start = end - values[depth].shape[1]
            delta = (error * self.layers[-1][start:end, 0] + from_above) * (1 - values[depth] ** 2)
            found.append(np.vstack([values[depth - 1].T @ delta, delta.sum(axis=0)]))
            if depth > 1:
                end, from_above = start, delta @ self.layers[depth - 1][:-1].T
        return found[::-1]

    def fit(
        self, yes: Floats, no: Floats, share: float, steps: int, rng: np.random.Generator
    ) -> None:
        """Go on training with Adam, at a learning rate that falls to zero.

        `share` of each batch is from `yes`. The lower it is, the surer an output above 0.
        """
        counts = round(_BATCH * share), _BATCH - round(_BATCH * share)
        targets = np.repeat(np.array([1, -1], np.float32), counts)
        wired = [layer != 0 for layer in self.layers]
        moments = [np.zeros((2, *layer.shape), np.float32) for layer in self.layers]
        for step in range(1, steps + 1):
            batch = np.vstack([rng.choice(yes, counts[0]), rng.choice(no, counts[1])])
            start_correction = (1 - _SQUARE_DECAY**step) ** 0.5 / (1 - _MEAN_DECAY**step)
            size = _RATE * (1 - step / steps) * start_correction
            for layer, wires, (mean, square), gradient in zip(
                self.layers, wired, moments, self.gradients(batch, targets), strict=True
            ):
                mean += (1 - _MEAN_DECAY) * (gradient - mean)
                square += (1 - _SQUARE_DECAY) * (gradient**2 - square)
                layer -= size * mean / (np.sqrt(square) + 1e-8) * wires


def dense(inputs: int, *hidden: int) -> list[Bools]:
    """The wiring of a fully connected network with hidden layers of these sizes."""
    shapes = [*zip((inputs, *hidden), hidden, strict=False), (sum(hidden) or inputs, 1)]
    return [np.ones(shape, bool) for shape in shapes]

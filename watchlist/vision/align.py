"""The 2x3 matrices that letterbox a picture or align a face."""

import numpy as np

from watchlist.arrays import Floats


def similarity(points_xy: Floats, template_xy: Floats) -> Floats:
    """For each face, the rotation, scale and shift that best put its points on the template.

    This is the least-squares fit, in closed form over complex numbers. A template with fewer
    points than the face uses the face's first ones.
    """
    source = points_xy[:, : len(template_xy)] @ np.array([1, 1j])
    target = template_xy @ np.array([1, 1j])
    centred = source - source.mean(axis=1, keepdims=True)
    turn = centred.conj() @ (target - target.mean()) / (np.abs(centred) ** 2).sum(axis=1)
    shift = target.mean() - turn * source.mean(axis=1)
    rows = [turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag]
    return np.stack(rows, axis=1).reshape(-1, 2, 3)


def letterbox(
    shape: tuple[int, ...], scale: float, margin: int = 0
) -> tuple[Floats, tuple[int, int]]:
    """The matrix and canvas (width, height) for a scaled picture; sides are multiples of 32."""
    width, height = (-(-(round(side * scale) + 2 * margin) // 32) * 32 for side in shape[1::-1])
    shift = margin + (scale - 1) / 2
    return np.array([[scale, 0, shift], [0, scale, shift]]), (max(width, 32), max(height, 32))

"""Solving (G + diag(shift)) w = b for several shifts at once, from one factorisation."""

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector, reciprocal
from ridgeway.numerics.summaries.gram import DenseGram, Gram

_MOST_STEPS = 2_000


class System:
    """G + diag(shift), factorised. It also solves for shifts within a small factor of that one."""

    def __init__(self, gram: Gram, shift: Vector) -> None:
        self.gram = gram
        self._least = gram.least_shift * gram.diagonal()
        self.shift = np.maximum(shift, self._least)
        self.inverse = gram.inverse(self.shift)

    def freedom(self) -> Vector:
        """Return each term's share of the ridge fit's degrees of freedom, from 0 to 1."""
        return (1 - self.shift * self.inverse.diagonal()).clip(0, 1)

    def solve(
        self,
        targets: Matrix,
        tolerance: float,
        shifts: Matrix | None = None,
        *,
        share: float = 1e-15,
    ) -> Matrix:
        """Return a solution for each row of `targets` and `shifts`, shape (rows, terms).

        Preconditioned conjugate gradients, until each residual r has r' inverse r under
        tolerance², or has fallen to `share` of its start. The steps grow as the square root of the
        ratio between the shifts, and each costs a few products with a matrix of G's size.
        """
        if shifts is None and self.inverse.is_exact:
            return self.inverse.times(targets)
        wanted = np.broadcast_to(self.shift if shifts is None else shifts, targets.shape)
        return self._iterate(targets, tolerance, share, np.maximum(wanted, self._least))

    def _iterate(self, targets: Matrix, tolerance: float, share: float, shifts: Matrix) -> Matrix:
        solutions = np.zeros(targets.shape)
        live: Indices = np.arange(len(targets))
        residual = targets.copy()
        direction, image, before = np.zeros(targets.shape), np.zeros(targets.shape), np.zeros(0)
        enough = np.full(len(targets), tolerance**2)
        for step in range(_MOST_STEPS):
            turned = self.inverse.times(residual)
            size = _dots(residual, turned)
            enough = enough if step else np.maximum(enough, share**2 * size)
            carried = (size / before)[:, None] if step else 0.0
            direction = turned + carried * direction
            # With an exact inverse, this is (G + diag(self.shift)) × direction at no cost.
            image = residual + carried * image
            if not (is_open := size > enough[live]).all():
                live, size, shifts = live[is_open], size[is_open], shifts[is_open]
                residual, direction, image = residual[is_open], direction[is_open], image[is_open]
                if not len(live):
                    break
            if self.inverse.is_exact:
                product = image + (shifts - self.shift) * direction
            else:
                product = self.gram.times(direction) + shifts * direction
            length = (size * reciprocal(_dots(direction, product)))[:, None]
            solutions[live] += length * direction
            residual, before = residual - length * product, size
        return solutions


def solve_once(gram: Gram, shift: Vector, target: Vector) -> Vector:
    """Return the solution of (G + diag(shift)) w = target, for a system that is not used again."""
    if isinstance(gram, DenseGram):
        return gram.solve(shift, target)
    return np.asarray(System(gram, shift).solve(target[None], 0.0, share=1e-6)[0])


def _dots(one: Matrix, other: Matrix) -> Vector:
    return np.asarray(np.einsum("ij,ij->i", one, other))

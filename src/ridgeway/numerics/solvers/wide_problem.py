"""The problem for more columns than rows, which makes only the terms that a solver asks for."""

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Matrix
from ridgeway.numerics.solvers.problem import Problem, centre, uncentre
from ridgeway.numerics.summaries.stack import Stack
from ridgeway.numerics.summaries.summary import Summary


class _Centred:
    """Some rows of a stack, as `centre` would leave them."""

    def __init__(self, stack: Stack, rows: Indices) -> None:
        self.stack, self.rows, self._ones = stack, rows, stack[:1][0]
        self.shape = len(rows), stack.shape[1] - 1

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Indices | slice) -> Matrix:
        return centre(self.stack[self.rows[rows]], self._ones)[1]

    def __matmul__(self, columns: Matrix) -> Matrix:
        product = self.stack @ uncentre(columns, self._ones)
        return product[1:-1] if len(self) == len(product) - 2 else product[self.rows]


class WideProblem(Problem):
    """A problem of degree 1 with no penalty factors or sign limits."""

    def __init__(self, training: Summary, stack: Stack) -> None:
        """`stack` is standardised by the moments of `training`, whose own factor is not read."""
        basis, deviation = training.basis, training.moments.deviation
        self.weight, self.terms, self._stack = training.weight, basis.size - 2, stack
        # They are 0 but for the rounding of the moments, which is large for 1e9 plus a little.
        self._means, self._steering = (stack @ stack[:1][0])[1:] / self.weight, basis.steering(1)
        self._free, self._on_free = np.empty(0, dtype=np.intp), np.empty((self.terms + 1, 0))
        self.deviations = np.append(deviation[: basis.inputs] > 0, deviation[basis.inputs : -1])
        self.y = _Centred(stack, np.array([-1]))[:][0] * (deviation[-1] > 0)
        self.total = float(self.y @ self.y)
        self._lengths = self.deviations * self.weight**0.5
        used = np.flatnonzero(self.deviations)
        self._set_terms(used, _Centred(stack, 1 + used))

    def _rows_of_x(self, is_kept: Mask) -> _Centred:
        return _Centred(self._stack, 1 + self.used[is_kept])

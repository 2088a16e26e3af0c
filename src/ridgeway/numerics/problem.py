"""One penalised least-squares problem, taken from a summary, and its solutions."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector, norms
from ridgeway.numerics.polynomial import factor_table, term_count
from ridgeway.numerics.summary import Summary
from ridgeway.runtime.records import record

T = TypeVar("T")

# A direction this much shorter than its source is rounding error, not data.
NEGLIGIBLE = 1e-11


@record
class CoefPath:
    """Solutions for several alphas. Terms outside `used` are zero in all of them."""

    used: Indices
    coef: Matrix  # (alphas, used)
    level: Vector  # the intercept for the summary's centred target and indicators

    def dense(self, terms: int) -> Matrix:
        coef = np.zeros((len(self.coef), terms))
        coef[:, self.used] = self.coef
        return coef


@record
class Fit:
    """Predicts intercept + coef · [terms of (x - mean) / scale, indicators]."""

    mean: Vector
    scale: Vector
    coef: Vector
    intercept: float


class Problem:
    """Minimise |y - x'w|² + penalty(w), where x is (penalised terms, columns of a factor).

    The intercept and the unpenalised terms are projected out of x and y, and `complete` puts
    them back. Terms with nothing left, such as constants, are set aside with coefficient 0.
    """

    def __init__(self, summary: Summary, degree: int) -> None:
        self.summary, self.degree = summary, degree
        self.weight = summary.weight
        basis = summary.basis
        terms = basis.model_terms(degree)
        self.terms = len(terms)
        block = summary.factor[np.append(terms, -1)]
        length = norms(block)
        self._means, block = _centre(block, summary.factor[0])

        centred_length = norms(block)
        # A coefficient times this is its term's influence. A rare level has little, however large.
        self.deviations = centred_length[:-1] / np.sqrt(self.weight)

        is_free = np.zeros(self.terms + 1, dtype=bool)
        products = term_count(basis.inputs, degree) - basis.inputs
        is_free[[i + products * (i >= basis.inputs) for i in basis.unpenalized]] = True
        self._free = np.flatnonzero(is_free & (centred_length > NEGLIGIBLE * length))
        self._on_free = np.empty((len(block), 0))
        if len(self._free):
            self._on_free = block @ np.linalg.pinv(block[self._free], rcond=NEGLIGIBLE)
            block = block - self._on_free @ block[self._free]
            centred_length = norms(block)

        is_alive = ~is_free & (centred_length > NEGLIGIBLE * length)
        if basis.time is not None and products:
            in_products = (factor_table(basis.inputs, degree)[basis.inputs :] == basis.time).any(
                axis=1
            )
            is_alive[basis.inputs : basis.inputs + products] &= ~in_products
        self._penalised = np.flatnonzero(is_alive[:-1])
        self.x: Matrix = block[:-1] if is_alive[:-1].all() else block[self._penalised]
        self.y: Vector = block[-1] * is_alive[-1]
        self._known: dict[Callable[[Problem], Any], Any] = {}

    @property
    def is_wide(self) -> bool:
        return len(self.x) > len(self.y)

    def once(self, compute: Callable[["Problem"], T]) -> T:
        """Return `compute(self)`, kept for next time: solvers share their decompositions."""
        if compute not in self._known:
            self._known[compute] = compute(self)
        result: T = self._known[compute]
        return result

    def penalised_part(self, coef: Vector) -> Vector:
        """Return the coefficients for the rows of x, given those for all the model's terms."""
        return coef[self._penalised]

    def complete(self, coef: Matrix, rows: Indices | None = None) -> CoefPath:
        """Return the whole solutions, given coefficients for x, or for these `rows` of it."""
        used = self._penalised if rows is None else self._penalised[rows]
        if len(self._free):
            coef = np.hstack([coef, self._on_free[-1] - coef @ self._on_free[used]])
            used = np.concatenate([used, self._free])
        return CoefPath(used, coef, self._means[-1] - coef @ self._means[used])


def smaller_gram(problem: Problem) -> Matrix:
    """Return x x', or x' x if the problem is wide."""
    return problem.x.T @ problem.x if problem.is_wide else problem.x @ problem.x.T


def _centre(block: Matrix, ones: Vector) -> tuple[Vector, Matrix]:
    """Return each row's mean, and a factor of the centred cross-products, one column shorter.

    A reflection that takes `ones` to the first axis leaves the means in the first column.
    """
    length = float(np.linalg.norm(ones))
    along = block @ ones / length
    sign = np.copysign(1.0, ones[0])
    centred = np.multiply.outer(along + sign * block[:, 0], ones[1:] / -(length + abs(ones[0])))
    centred += block[:, 1:]
    return along / length, centred


def squared_errors(path: CoefPath, factor: Matrix, terms: Indices) -> Vector:
    """Return each solution's sum of squared errors on the rows behind `factor`.

    It is a residual's norm: the cross-product formula would go negative on exact fits.
    """
    residuals = path.coef @ factor[terms[path.used]]
    residuals += np.outer(path.level, factor[0]) - factor[-1]
    return norms(residuals) ** 2


def fit_at(path: CoefPath, index: int, summary: Summary, degree: int) -> Fit:
    """Return one solution of a path fitted to `summary`, in the form that predicts new rows."""
    basis, moments = summary.basis, summary.moments
    coef = np.zeros(term_count(basis.inputs, degree) + basis.indicators)
    coef[path.used] = path.coef[index] + 0.0  # adding 0 turns -0.0 into 0.0
    shares = moments.mean[basis.standardised : -1]
    intercept = path.level[index] + moments.mean[-1] - coef[len(coef) - len(shares) :] @ shares
    inputs = basis.input_variables(degree)
    scale = np.where(moments.deviation[inputs] > 0, moments.deviation[inputs], 1.0)
    return Fit(moments.mean[inputs], scale, coef, float(intercept))

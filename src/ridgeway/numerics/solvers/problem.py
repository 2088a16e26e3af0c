"""One penalised least-squares problem, taken from a summary, and its solutions."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Self, TypeVar

import numpy as np

from ridgeway.numerics.arrays import (
    Block,
    Indices,
    Mask,
    Matrix,
    Vector,
    cached_rows,
    copies,
    norms,
)
from ridgeway.numerics.polynomial import factor_table, term_count
from ridgeway.numerics.summaries.gram import DenseGram, Gram, RowGram
from ridgeway.numerics.summaries.summary import Summary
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

    def dense(self, terms: int, alphas: slice = slice(None)) -> Matrix:
        """Return the coefficients of all the terms, shape (alphas, terms)."""
        coef = np.zeros((len(self.coef[alphas]), terms))
        coef[:, self.used] = self.coef[alphas]
        return coef

    def blended(self, other: "CoefPath", share: float) -> "CoefPath":
        """Return this share of each solution, plus the rest of the other path's."""
        both, count = joined([self, other]), len(self.coef)
        coef = share * both.coef[:count] + (1 - share) * both.coef[count:]
        return CoefPath(both.used, coef, share * self.level + (1 - share) * other.level)


def joined(paths: Sequence[CoefPath]) -> CoefPath:
    """Return the paths' solutions, one after another."""
    if len(paths) == 1:
        return paths[0]
    used = np.flatnonzero(np.bincount(np.concatenate([path.used for path in paths])))
    levels = np.concatenate([path.level for path in paths])
    coef, start = np.zeros((len(levels), len(used))), 0
    for path in paths:
        coef[start : start + len(path.coef), np.searchsorted(used, path.used)] = path.coef
        start += len(path.coef)
    return CoefPath(used, coef, levels)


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
    A term with penalty factor f is divided by √f, so that one squared penalty serves all.
    """

    def __init__(self, summary: Summary, degree: int) -> None:
        self.weight = summary.weight
        basis = summary.basis
        terms = basis.model_terms(degree)
        self.terms = len(terms)
        # As a rule the terms and the target lie together, and need no copy.
        is_whole = self.terms == len(summary.factor) - 2
        block = summary.factor[1:] if is_whole else summary.factor[np.append(terms, -1)]
        length = norms(block)
        self._means, block = centre(block, summary.factor[0])

        centred_length = norms(block)
        # A coefficient times this is its term's influence. A rare level has little, however large.
        self.deviations = centred_length[:-1] / np.sqrt(self.weight)

        steering = basis.steering(degree)
        # A free term with a sign limit may end at that limit, so it cannot be projected out.
        is_free = np.append((steering.factors == 0) & (steering.signs == 0), False)
        products = term_count(basis.inputs, degree) - basis.inputs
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
        self.y: Vector = block[-1] * is_alive[-1]
        self.total, self._steering = float(self.y @ self.y), steering
        used = np.flatnonzero(is_alive[:-1])
        self._lengths, x = centred_length, block[:-1] if is_alive[:-1].all() else block[used]
        self._set_terms(used, x)
        if (self._scale != 1).any():
            x *= self._scale[:, None]

    def _set_terms(self, used: Indices, x: Block) -> None:
        # The model's term behind each row of x.
        self.used, self.x, self.signs = used, x, self._steering.signs[used]
        factors = self._steering.factors[used]
        # What multiplies each row's squared penalty, and its L1 penalty.
        self.factors: Vector = np.sign(factors)
        self.l1_factors: Vector = np.sqrt(factors)
        self._scale = np.where(factors > 0, factors, 1.0) ** -0.5
        self._known: dict[Callable[[Problem], Any], Any] = {}

    def only(self, is_kept: Mask) -> Self:
        """Return the problem without the penalised terms that are not kept among the model's."""
        problem, rows = copy(self), is_kept[self.used]
        problem._set_terms(self.used[rows], self._rows_of_x(rows))
        return problem

    def _rows_of_x(self, is_kept: Mask) -> Block:
        return self.x[np.flatnonzero(is_kept)]

    @property
    def gram(self) -> Gram:
        """The cross-products x x'."""
        return RowGram(self.x) if self.is_wide else DenseGram(self.once(term_products))

    @property
    def target(self) -> Vector:
        """The cross-products x y."""
        return self.once(_target)

    @property
    def is_no_copy(self) -> Mask:
        """Which rows of x do not repeat an earlier one."""
        return self.once(Problem._find_copies)

    def _find_copies(self) -> Mask:
        slack = NEGLIGIBLE * self._lengths[self.used] * self._scale
        is_first = np.ones(len(self.x), dtype=bool)
        is_first[[later for _, later in copies(self.x, slack)]] = False
        return is_first

    @property
    def projected(self) -> int:
        """How many independent terms were projected out, besides the intercept."""
        return round(float(np.trace(self._on_free[self._free])))

    @property
    def is_wide(self) -> bool:
        """Whether its terms outnumber the rows of its factor."""
        return len(self.x) > len(self.y)

    def once(self, compute: Callable[["Problem"], T]) -> T:
        """Return `compute(self)`, kept for next time: solvers share their decompositions."""
        if compute not in self._known:
            self._known[compute] = compute(self)
        result: T = self._known[compute]
        return result

    def scaled(self, coef: Matrix) -> Matrix:
        """Return the coefficients for the rows of x, given those for all the model's terms."""
        return coef[..., self.used] / self._scale

    def complete(self, coef: Matrix, rows: Indices | None = None) -> CoefPath:
        """Return the whole solutions, given coefficients for x, or for these `rows` of it."""
        own = slice(None) if rows is None else rows
        used, coef = self.used[own], coef * self._scale[own] if (self._scale != 1).any() else coef
        if len(self._free):
            coef = np.hstack([coef, self._on_free[-1] - coef @ self._on_free[used]])
            used = np.concatenate([used, self._free])
        return CoefPath(used, coef, self._means[-1] - coef @ self._means[used])


def term_products(problem: Problem) -> Matrix:
    """Return x x'."""
    return (x := problem.x[:]) @ x.T


def _target(problem: Problem) -> Vector:
    return problem.x @ problem.y


def centre(block: Matrix, ones: Vector) -> tuple[Vector, Matrix]:
    """Return each row's mean, and a factor of the centred cross-products, one column shorter.

    A reflection that takes `ones` to the first axis leaves the means in the first column.
    """
    length = float(np.linalg.norm(ones))
    along = block @ ones / length
    sign = np.copysign(1.0, ones[0])
    centred = np.multiply.outer(along + sign * block[:, 0], ones[1:] / -(length + abs(ones[0])))
    centred += block[:, 1:]
    return along / length, centred


def uncentre(columns: Matrix, ones: Vector) -> Matrix:
    """Return the columns c such that block @ c is `centre(block, ones)[1]` @ `columns`."""
    length = float(np.linalg.norm(ones))
    mirror = ones / length
    mirror[0] += np.copysign(1.0, ones[0])
    whole: Matrix = np.multiply.outer(mirror, ones[1:] @ columns / -(length + abs(ones[0])))
    whole[1:] += columns
    return whole


def squared_errors(path: CoefPath, factor: Block, terms: Indices) -> Vector:
    """Return each solution's sum of squared errors on the rows behind `factor`.

    It is a residual's norm: the cross-product formula would go negative on exact fits.
    """
    rows, (ones, target) = terms[path.used], factor[np.array([0, -1])]
    residuals = np.outer(path.level, ones) - target
    for own in cached_rows(len(rows), len(ones), least=256):
        residuals += path.coef[:, own] @ factor[rows[own]]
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

"""Penalised least squares in which each term is scaled by its prior deviation."""

from copy import copy
from typing import Self

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.numerics.priors import Prior, Steering
from ridgeway.numerics.solvers.conjugate_gradients import System
from ridgeway.numerics.solvers.problem import CoefPath
from ridgeway.numerics.summaries.cross_products import CrossProducts

# A term whose centred sum of squares is under this share of its uncentred one is a constant.
_CONSTANT = 1e-12


class ScaledProblem:
    """Minimise RSS / noise² + penalty(u), where coef = prior deviation × u.

    A ridge penalty of Σu² is then the prior itself, so one alpha near 1 serves every term.
    Up to a constant, the first part is u'Gu - 2 target'u.
    """

    # Free terms stay among the others.
    projected = 0

    def __init__(
        self, summary: CrossProducts, order: Indices, prior: Prior, steering: Steering, target: int
    ) -> None:
        """`order` gives the place in the design of each of the summary's terms."""
        self.weight, self.terms = summary.weight, len(prior.deviations)
        means, variances = summary.sums(0)[1] / self.weight, summary.squares() / self.weight
        deviations = np.append(prior.deviations, np.zeros(len(order) - self.terms))[order]
        alive = np.flatnonzero((deviations > 0) & (variances > _CONSTANT * means**2))
        self.used, self._scale, self._means = order[alive], deviations[alive], means[alive]
        self._level, total, products = summary.centred(target)
        self.total = total / prior.noise**2
        self.gram = summary.gram(alive, self._scale / prior.noise)
        self.target: Vector = products[alive] * self._scale / prior.noise**2
        self.factors, self.signs = steering.factors[self.used], steering.signs[self.used]
        # A coefficient times this is its term's influence.
        self.deviations = np.zeros(self.terms)
        self.deviations[self.used] = np.sqrt(variances[alive])
        self._systems: dict[float, System] = {}

    def only(self, is_kept: Mask) -> Self:
        """Return the problem with only these of the model's terms."""
        problem, own = copy(self), np.flatnonzero(is_kept[self.used])
        problem.gram, problem._systems = self.gram.only(own), {}
        for name in ("used", "_scale", "_means", "target", "factors", "signs"):
            setattr(problem, name, getattr(self, name)[own])
        return problem

    def system(self, alpha: float) -> System:
        """Return G + alpha diag(factors), factorised. The last two are kept for the next solver."""
        if alpha not in self._systems:
            self._systems = dict([*self._systems.items()][-1:])
            self._systems[alpha] = System(self.gram, alpha * self.factors)
        return self._systems[alpha]

    def scaled(self, coef: Matrix) -> Matrix:
        """Return u, given the coefficients of all the model's terms."""
        return coef[..., self.used] / self._scale

    def complete(self, scaled: Matrix, rows: Indices | None = None) -> CoefPath:
        """Return the solutions that have these values of u, or of these `rows` of it."""
        own = slice(None) if rows is None else rows
        coef = scaled * self._scale[own]
        return CoefPath(self.used[own], coef, self._level - coef @ self._means[own])

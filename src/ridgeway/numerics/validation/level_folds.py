"""Folds for a polynomial of degree 1 with many levels, whose factors would not fit in memory.

The objective is that of `polynomial_folds`. Only the summaries and the solvers differ.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.priors import Prior, Priors, Steering
from ridgeway.numerics.solvers.level_solvers import LevelProblem
from ridgeway.numerics.solvers.problem import CoefPath, Fit
from ridgeway.numerics.summaries.cross_products import CrossProducts
from ridgeway.numerics.validation.effect_folds import EffectFolds, EffectSplit, Layout
from ridgeway.numerics.validation.folds import Scheme


class _Split(EffectSplit):
    def prior(self, candidate: Candidate) -> Prior:
        """Return the scale that standardises the inputs by this training set."""
        deviations = np.ones(len(self._order))
        deviations[: len(self._layout.mean)] = 1 / self._moments()[1]
        return Prior(deviations, 1.0)

    def _problem(self, candidate: Candidate) -> LevelProblem:
        prior, steering = self.prior(candidate), self._priors.steering
        problem = LevelProblem(self.training, self._order, prior, steering, 0)
        problem.deviations *= prior.deviations
        return problem

    def as_stored(self, path: CoefPath, candidate: Candidate) -> CoefPath:
        return replace(path, coef=path.coef / self.prior(candidate).deviations[path.used])

    def fit_at(self, path: CoefPath, candidate: Candidate) -> Fit:
        fit, (mean, deviation) = super().fit_at(path, candidate), self._moments()
        slopes, levels = np.split(fit.coef, [len(mean)])
        coef, intercept = np.append(slopes * deviation, levels), fit.intercept + slopes @ mean
        return Fit(fit.mean + fit.scale * mean, fit.scale * deviation, coef, float(intercept))

    def _moments(self) -> tuple[Vector, Vector]:
        """Return the mean and deviation of the inputs' terms. A constant's deviation is 1."""
        summary, inputs = self.training, np.argsort(self._order)[: len(self._layout.mean)]
        mean, variance = (
            own[inputs] / summary.weight for own in (summary.sums(0)[1], summary.squares())
        )
        return mean, np.sqrt(np.where(variance > 1e-12 * mean**2, variance, 1.0))


class LevelFolds(EffectFolds):
    """Each fold is the cross-products of the straight terms, with the levels summed by level."""

    def __init__(
        self, repeats: Sequence[Sequence[CrossProducts]], scheme: Scheme, layout: Layout
    ) -> None:
        steering = Steering(np.ones(len(layout.order)), np.zeros(len(layout.order)))
        super().__init__(repeats, scheme, layout, Priors({}, (0,), steering))

    def _cv_split(
        self, position: int, parts: Sequence[CrossProducts], repeat: int, held: Sequence[int]
    ) -> EffectSplit:
        own = {fold: self.repeats[repeat][fold] for fold in held}
        return _Split(parts, repeat, own, self.layout, self.priors, 0)

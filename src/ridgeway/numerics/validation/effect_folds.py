"""Folds for effects: each training set has a prior that was learned without its held-out rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.priors import Prior, Priors
from ridgeway.numerics.solvers.problem import CoefPath, Fit
from ridgeway.numerics.solvers.scaled_problem import ScaledProblem
from ridgeway.numerics.summaries.cross_products import CrossProducts, add
from ridgeway.numerics.validation.folds import CVSplit, Folds, Scheme
from ridgeway.runtime.records import record


@record
class Layout:
    """How the summaries' variables were made from the design's terms and the target."""

    # The place in the design of each of a summary's terms.
    order: tuple[int, ...]
    # What the inputs were standardised by, and what was taken off each version of the target.
    mean: Vector
    scale: Vector
    target_origins: tuple[float, ...]


class EffectSplit(CVSplit[CrossProducts]):
    """A training set with its own prior."""

    def __init__(
        self,
        parts: Sequence[CrossProducts],
        repeat: int,
        held: dict[int, CrossProducts],
        layout: Layout,
        priors: Priors,
        position: int,
    ) -> None:
        super().__init__(partial(add, parts), repeat, held)
        self._layout, self._priors, self._search = layout, priors, priors.positions[position]
        self._order = np.array(layout.order, dtype=np.intp)

    def prior(self, candidate: Candidate) -> Prior:
        """Return the candidate's prior. Least squares has every straight term, at any size."""
        prior = self._priors.by_shape[candidate.shape][self._search]
        if not candidate.is_baseline:
            return prior
        noise = self.target_deviation(candidate) or 1.0
        return Prior(np.full(len(prior.deviations), noise), noise)

    def _problem(self, candidate: Candidate) -> ScaledProblem:
        prior, target = self.prior(candidate), _target(self._layout, candidate)
        return ScaledProblem(self.training, self._order, prior, self._priors.steering, target)

    def target_deviation(self, candidate: Candidate) -> float:
        total = self.training.centred(_target(self._layout, candidate))[1]
        return float(np.sqrt(total / self.training.weight))

    def training_errors(self, path: CoefPath, candidate: Candidate) -> Vector:
        return self._errors(self.training, path, candidate)

    def held_errors(self, path: CoefPath, candidate: Candidate) -> Matrix:
        return np.array([self._errors(fold, path, candidate) for fold in self.held.values()])

    def the_mean(self, candidate: Candidate) -> CoefPath:
        mean = self.training.centred(_target(self._layout, candidate))[0]
        return CoefPath(np.empty(0, dtype=np.intp), np.empty((1, 0)), np.array([mean]))

    def fit_at(self, path: CoefPath, candidate: Candidate) -> Fit:
        layout, terms = self._layout, len(self.prior(candidate).deviations)
        intercept = float(path.level[0]) + layout.target_origins[_target(layout, candidate)]
        return Fit(layout.mean, layout.scale, path.dense(terms)[0] + 0.0, intercept)

    def _errors(self, summary: CrossProducts, path: CoefPath, candidate: Candidate) -> Vector:
        coef = path.dense(len(self._order))[:, self._order]
        return summary.squared_errors(coef, path.level, _target(self._layout, candidate))


class EffectFolds(Folds[CrossProducts]):
    """Each fold is the cross-products of every term that any search picked."""

    def __init__(
        self,
        repeats: Sequence[Sequence[CrossProducts]],
        scheme: Scheme,
        layout: Layout,
        priors: Priors,
        as_future: Sequence[CrossProducts] = (),
    ) -> None:
        """`as_future` has the folds as they look from before their start, if time bends."""
        self.layout, self.priors, self.as_future = layout, priors, as_future
        size, levels = len(repeats[0][0].values), repeats[0][0].levels
        width = min(size, sum(fold.values.shape[1] for fold in repeats[0]))
        cells = sum(fold.levels.cells.size for fold in repeats[0] if fold.levels)
        extra = levels.sums.nbytes + 4 * cells if levels else 0
        super().__init__(repeats, scheme, 8 * size * width + extra)

    def _merge(self, parts: Sequence[CrossProducts]) -> CrossProducts:
        return add(parts)

    def _cv_split(
        self, position: int, parts: Sequence[CrossProducts], repeat: int, held: Sequence[int]
    ) -> EffectSplit:
        own = {fold: (self.as_future or self.repeats[repeat])[fold] for fold in held}
        return EffectSplit(parts, repeat, own, self.layout, self.priors, position)

    def held_variance(self, candidate: Candidate) -> float:
        variable = 1 + _target(self.layout, candidate)
        sums = np.sum([fold.sums(variable)[0] for fold in self.held[0]], axis=0)
        total, squares = sums[0], sums[variable]
        weight = float(self.held_weights[0].sum())
        variance = float(squares / weight - (total / weight) ** 2)
        return variance if variance > 1e-14 * squares / weight else 0.0


def _target(layout: Layout, candidate: Candidate) -> int:
    """The baseline is fitted to the last version of the target, and the others to the first."""
    return len(layout.target_origins) - 1 if candidate.is_baseline else 0

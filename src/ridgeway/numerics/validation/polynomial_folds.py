"""Folds for the textbook's polynomials, which are standardised anew in each training set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ridgeway.numerics.arrays import Block, Matrix, Vector
from ridgeway.numerics.candidate import Candidate
from ridgeway.numerics.moments import Moments, pool
from ridgeway.numerics.solvers.problem import CoefPath, Fit, Problem, fit_at, squared_errors
from ridgeway.numerics.solvers.wide_problem import WideProblem
from ridgeway.numerics.summaries.gram import is_wide
from ridgeway.numerics.summaries.stack import Stack
from ridgeway.numerics.summaries.summary import Summary, merge, restandardise
from ridgeway.numerics.validation.folds import CVSplit, Folds, Scheme


class _Split(CVSplit[Summary]):
    _held_factors: Sequence[Block] = ()

    def _problem(self, candidate: Candidate) -> Problem:
        whole = self._whole()
        terms, width = whole.factor.shape
        if self.held and width < terms:
            # A wide factor is as large as its rows, is quick to make again, and is not read again.
            self._training = replace(whole, factor=np.empty((terms, 0)))
        return Problem(whole, candidate.degree)

    def _whole(self) -> Summary:
        return self.training if self.training.factor.size else self._merged()

    def _factor(self) -> Block:
        return self._whole().factor

    def _restandardised(self, fold: Summary, moments: Moments) -> Block:
        return restandardise(fold, moments)

    def forget_problems(self) -> None:
        super().forget_problems()
        self._held_factors = ()

    def target_deviation(self, candidate: Candidate) -> float:
        return float(self.training.moments.deviation[-1])

    def training_errors(self, path: CoefPath, candidate: Candidate) -> Vector:
        terms = self.training.basis.model_terms(candidate.degree)
        return squared_errors(path, self._factor(), terms)

    def held_errors(self, path: CoefPath, candidate: Candidate) -> Matrix:
        if not self._held_factors:
            moments = self.training.moments
            self._held_factors = [
                self._restandardised(fold, moments) for fold in self.held.values()
            ]
        terms = self.training.basis.model_terms(candidate.degree)
        return np.array([squared_errors(path, factor, terms) for factor in self._held_factors])

    def the_mean(self, candidate: Candidate) -> CoefPath:
        return CoefPath(np.empty(0, dtype=np.intp), np.empty((1, 0)), np.zeros(1))

    def fit_at(self, path: CoefPath, candidate: Candidate) -> Fit:
        return fit_at(path, 0, self.training, candidate.degree)


class _WideSplit(_Split):
    """It reads the folds' factors where they are."""

    def __init__(self, parts: Sequence[Summary], repeat: int, held: dict[int, Summary]) -> None:
        super().__init__(partial(_without_factor, parts), repeat, held)
        self._parts = parts

    def _problem(self, candidate: Candidate) -> Problem:
        return WideProblem(self.training, self._factor())

    def _factor(self) -> Stack:
        return Stack(self._parts, self.training.moments)

    def _restandardised(self, fold: Summary, moments: Moments) -> Stack:
        return Stack([fold], moments)


def _without_factor(parts: Sequence[Summary]) -> Summary:
    basis = parts[0].basis
    return Summary(basis, pool([part.moments for part in parts]), np.empty((basis.size, 0)))


class PolynomialFolds(Folds[Summary]):
    """Each fold is a factor, which keeps the digits that high powers need."""

    def __init__(self, repeats: Sequence[Sequence[Summary]], scheme: Scheme) -> None:
        self.basis = repeats[0][0].basis
        width = min(self.basis.size, sum(fold.factor.shape[1] for fold in repeats[0]))
        is_plain = self.basis.degree == 1 and not (self.basis.factors or self.basis.signs)
        self._is_wide = is_plain and is_wide(self.basis.size, width)
        size = width if self._is_wide else self.basis.size
        super().__init__(repeats, scheme, 8 * size * width)

    def _merge(self, parts: Sequence[Summary]) -> Summary:
        return merge(parts)

    def _cv_split(
        self, position: int, parts: Sequence[Summary], repeat: int, held: Sequence[int]
    ) -> CVSplit[Summary]:
        own = {fold: self.repeats[repeat][fold] for fold in held}
        if self._is_wide:
            return _WideSplit(parts, repeat, own)
        return _Split(partial(merge, parts), repeat, own)

    def held_variance(self, candidate: Candidate) -> float:
        return float(pool([fold.moments for fold in self.held[0]]).deviation[-1] ** 2)

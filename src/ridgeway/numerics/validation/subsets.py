"""Choosing a few of a table's columns, from one training set's cross-products alone."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Vector
from ridgeway.numerics.solvers.active_set import finish
from ridgeway.numerics.solvers.conjugate_gradients import System
from ridgeway.numerics.solvers.solvable import Solvable

# Of the likeliest additions, so many are fitted. Fewer are once a fit has more than so many terms.
_MOST_TRIALS, _FEW_TERMS = 16, 250
_SWAP_ROUNDS = 3


class _Subset(NamedTuple):
    # The log of the generalised cross-validation error.
    score: float
    columns: frozenset[int]
    coef: Vector


def best_subset(
    problem: Solvable,
    reads: Indices,
    required: Collection[int],
    most: int,
    rows: float,
    alpha: float,
) -> Mask:
    """Return the model's terms that read only the best `most` columns, or fewer.

    `reads` holds each term's columns, shape (terms, widest), padded with -1. A subset's score is
    RSS / (1 - degrees of freedom / rows)² of its ridge fit at `alpha`, within the sign limits.
    Columns are added greedily, an interaction's perhaps together, and then swapped one at a time.
    Costs about 50 fits of the subset's size for each column.
    """
    search = _Search(problem, reads, most, rows, alpha)
    best = search.grown(search.fitted(frozenset(required)))
    for _ in range(_SWAP_ROUNDS if np.count_nonzero(best.coef) < 2 * _FEW_TERMS else 0):
        before = best
        for column in sorted(before.columns - set(required)):
            rival = search.grown(search.fitted(best.columns - {column}))
            best = rival if rival.score < best.score - 1e-9 else best
        if best is before:
            break
    return np.asarray(np.isin(reads, [-1, *best.columns]).all(axis=1))


class _Search:
    def __init__(
        self, problem: Solvable, reads: Indices, most: int, rows: float, alpha: float
    ) -> None:
        self._gram, self._target, self._total = problem.gram, problem.target, problem.total
        self._signs, self._shift = problem.signs, alpha * problem.factors
        self._squares = self._gram.diagonal() + self._shift
        self._reads, self._most = reads[problem.used], most
        self._groups, self._group_of = np.unique(self._reads, axis=0, return_inverse=True)
        self._columns, self._rows = int(reads.max()) + 1, rows - 1 - problem.projected

    def fitted(self, columns: frozenset[int]) -> _Subset:
        terms = np.flatnonzero(~self._is_missing(self._reads, columns).any(axis=1))
        coef, errors, freedom = np.zeros(len(self._target)), self._total, 0.0
        if len(terms):
            gram, target, signs = self._gram.only(terms), self._target[terms], self._signs[terms]
            system, close = System(gram, self._shift[terms]), 1e-6 * self._total**0.5
            own = system.solve(target[None], close)[0]
            if (own * signs < 0).any():
                start, close = own * (own * signs >= 0), close * self._squares.mean() ** 0.5
                own = finish(gram, target, 0.0, system.shift, start, close, signs)
            coef[terms], freedom = own, float(system.freedom().sum())
            errors -= float(own @ (2 * target - gram.times(own)))
        left = max(1 - freedom / max(self._rows, 1), 1e-3)
        score = np.log(max(errors, 1e-12 * self._total, 1e-300) / left**2)
        return _Subset(float(score), columns, coef)

    def grown(self, subset: _Subset) -> _Subset:
        """Add what gains the most for each column added, while there is room and anything gains."""
        while trials := [self.fitted(subset.columns | own) for own in self._likeliest(subset)]:
            gains = [
                (subset.score - own.score) / len(own.columns - subset.columns) for own in trials
            ]
            if max(gains) <= 1e-9:
                break
            subset = trials[int(np.argmax(gains))]
        return subset

    def _likeliest(self, subset: _Subset) -> list[set[int]]:
        """Return the additions whose terms, each by itself, would explain most of the errors."""
        if (room := self._most - len(subset.columns)) < 1 or not len(self._target):
            return []
        correlation = self._target - self._gram.times(subset.coef)
        explained = correlation**2 / self._squares * (correlation * self._signs >= 0)
        gains = np.bincount(self._group_of.ravel(), explained)
        is_missing = self._is_missing(self._groups, subset.columns)
        needed = is_missing.sum(axis=1)
        alone = self._groups[needed == 1][is_missing[needed == 1]]
        singly = np.bincount(alone, gains[needed == 1], self._columns)
        jointly = gains * ((needed > 1) & (needed <= room))
        size = max(1.0, np.count_nonzero(subset.coef) / _FEW_TERMS)
        count = max(2, int(_MOST_TRIALS / size**3))
        return [{own} for own in _largest(singly, count)] + [
            set(self._groups[own, is_missing[own]].tolist())
            for own in _largest(jointly, 1 + count // 4)
        ]

    def _is_missing(self, reads: Indices, columns: frozenset[int]) -> Mask:
        is_out = np.ones(self._columns + 1, dtype=bool)
        is_out[[-1, *columns]] = False
        return is_out[reads]


def _largest(values: Vector | Indices, count: int) -> list[int]:
    return [own for own in np.argsort(-values, kind="stable")[:count].tolist() if values[own] > 0]

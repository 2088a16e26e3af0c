"""The path of a lasso or an elastic net, solved a few alphas at a time on working sets."""

from typing import TypeAlias

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector, reciprocal, strips
from ridgeway.numerics.solvers.level_solvers import LevelProblem
from ridgeway.numerics.solvers.penalised import (
    NEAR,
    Objective,
    by_gradients,
    by_signs,
    foreseen,
    onward,
    settle,
)
from ridgeway.numerics.solvers.problem import CoefPath, Problem
from ridgeway.numerics.summaries.gram import DenseGram, RowGram

# The problems whose alphas may lie anywhere on a long grid.
PathProblem: TypeAlias = Problem | LevelProblem

# How far the optimality conditions may be off, as a share of the penalty: for a chosen fit,
# and for a sweep. A sweep is held closer where few terms make that cheap.
_EXACT, _CLOSE, _CLOSE_WITH_FEW = 1e-9, 1e-3, 1e-4
# Levels are slow to settle only in shifts of a whole category, which move no prediction.
_CLOSE_WITH_LEVELS = 2e-2
_FEW_TERMS = 120
# Alphas solved between two checks of the terms outside the working set.
_RUN = 7
# With many levels, a close guess saves more than sharing the products does.
_LEVEL_RUN = 2
# A term joins the working set if its correlation is on course to reach this share of the penalty.
_NEARLY_IN = 0.95
# Up to this many terms, it is quickest to solve for every alpha's signs at once.
_TINY = 24
# A squared penalty under this share of a term's sum of squares is lost in the rows' inverse.
_FIRM = 1e-6


def zeroing_alpha(problem: PathProblem, l1_ratio: float) -> float:
    """Return the smallest alpha at which every penalised coefficient is zero."""
    penalty = _entry_penalties(problem, problem.target).max(initial=0.0)
    return float(penalty) / (problem.weight * l1_ratio)


def lasso_path(
    problem: PathProblem,
    alphas: Vector,
    l1_ratio: float,
    *,
    start: Matrix | None = None,
    exact: bool = False,
) -> CoefPath:
    """Return the solution for each of the positive, falling `alphas`.

    Minimises RSS/2n + alpha l1_ratio |w|₁ + alpha (1 - l1_ratio) |w|²/2. Each run of alphas is
    solved on the terms likely to be non-zero, then checked against all terms. `start` holds the
    problem's scaled coefficients at a nearby alpha, or at the two that lead here.
    """
    wanted, alphas = alphas, alphas if start is not None else _with_steps(problem, alphas, l1_ratio)
    terms, bounds = len(problem.used), alphas * l1_ratio * problem.weight
    # The solutions at the last two bounds, from which those at the next are foreseen.
    last = np.zeros((1, terms)) if start is None else start
    known = bounds[0] * (bounds[0] / bounds[:2][-1]) ** np.array([2, 1])
    screen = _Screen(problem, l1_ratio, last, known, exact=exact)
    runs, is_stiff = [], False
    length = _RUN if terms > _FEW_TERMS else 5 * _RUN
    for run in strips(len(alphas), _LEVEL_RUN if isinstance(problem, LevelProblem) else length):
        last = last * screen.may_enter
        coef = foreseen(last, known, bounds[run])
        is_missed: Mask | None = (last[-1] != 0) | screen.likely(bounds[run][-1])
        is_working = np.zeros(terms, dtype=bool)
        while is_missed is not None:
            working = np.flatnonzero(is_working := is_working | is_missed)
            share = _EXACT if exact else _tolerance(problem, len(working))
            if len(working) and problem.total:
                objective = _objective(problem, working, alphas[run], l1_ratio, share)
                solved, gaps = coef[:, working], None
                if terms <= _TINY and isinstance(problem, Problem):
                    by_signs(objective, solved)
                elif isinstance(problem, LevelProblem):
                    gaps = by_gradients(objective, solved)
                elif len(solved) > 1 and not is_stiff:
                    gaps = by_gradients(objective, solved)
                    gaps[_is_bloated(solved, last[-1])] = np.inf
                    # Once the terms are too alike for gradients, smaller alphas are only worse.
                    is_stiff = bool(np.mean(gaps <= NEAR) < 0.5)
                settle(objective, solved, last[-1, working], gaps)
                coef[:, working] = solved
            is_missed = screen.missed(coef, bounds[run], share, is_working)
        last, known = np.vstack([last, coef[-2:]])[-2:], np.append(known, bounds[run])[-2:]
        nonzero = working[coef[:, working].any(axis=0)]
        runs.append((run, nonzero, coef[:, nonzero]))

    used = np.flatnonzero(np.bincount(np.concatenate([own for _, own, _ in runs])))
    path = np.zeros((len(alphas), len(used)))
    for run, own, solved in runs:
        path[run, np.searchsorted(used, own)] = solved
    return problem.complete(path[np.searchsorted(-alphas, -wanted)], used)


class _Screen:
    """Tells which terms to solve for, by their correlations with the last solutions' errors."""

    def __init__(
        self, problem: PathProblem, l1_ratio: float, last: Matrix, known: Vector, *, exact: bool
    ) -> None:
        self._problem, every = problem, np.ones(len(problem.used), dtype=bool)
        # The lasso may split an effect among equal terms in any way. Give it all to the first.
        merges = l1_ratio == 1 and not _is_steered(problem)
        self.may_enter = problem.is_no_copy if merges and isinstance(problem, Problem) else every
        # A product with the sums by level costs the same however few terms it has.
        self._takes_all = len(every) <= _FEW_TERMS or isinstance(problem, LevelProblem)
        # Where a check reads all the rows, a sweep checks only the end of each run. A term that is
        # well out at both ends does not enter between them.
        self._checked = slice(None if exact or isinstance(problem.gram, DenseGram) else -1, None)
        is_known = self._takes_all or not last.any()
        self._seen = problem.target - (last if is_known else problem.gram.times(last))
        self._seen_at = known

    def likely(self, bound: float) -> Mask:
        """Return the terms that are on course to enter by this bound."""
        expected = onward(self._seen, self._seen_at, np.array([bound]))[0]
        is_near = _entry_penalties(self._problem, expected) > _NEARLY_IN * bound
        return np.asarray(
            (is_near | (self._problem.factors == 0) | self._takes_all) & self.may_enter
        )

    def missed(self, coef: Matrix, bounds: Vector, share: float, is_working: Mask) -> Mask | None:
        """Return the other terms that should have entered, or None if the solutions stand."""
        if self._takes_all:
            return None
        problem, bounds = self._problem, bounds[self._checked]
        correlations = problem.target - problem.gram.times(coef[self._checked])
        exceeds = _entry_penalties(problem, correlations) > bounds[:, None] * (1 + share)
        if (is_missed := exceeds.any(axis=0) & self.may_enter & ~is_working).any():
            return np.asarray(is_missed)
        self._seen = np.vstack([self._seen[-1:], correlations[-2:]])[-2:]
        self._seen_at = np.append(self._seen_at, bounds)[-2:]
        return None


def _is_bloated(solved: Matrix, before: Vector) -> Mask:
    """Return which guesses come at or after a leap in the number of terms.

    Gradients spread an effect over all the terms that are nearly alike. That is almost optimal,
    and yet the exact finish would have to take those terms out a few at a time.
    """
    counts = np.append(np.count_nonzero(before), np.count_nonzero(solved, axis=1))
    return np.logical_or.accumulate(counts[1:] > 1.3 * counts[:-1] + 10)


def _tolerance(problem: PathProblem, working: int) -> float:
    if isinstance(problem, LevelProblem):
        return _CLOSE_WITH_LEVELS
    return _CLOSE if working > _FEW_TERMS else _CLOSE_WITH_FEW


def _objective(
    problem: PathProblem, working: Indices, alphas: Vector, l1_ratio: float, share: float
) -> Objective:
    bounds, gram = alphas * problem.weight * l1_ratio, problem.gram.only(working)
    l2 = np.outer(alphas * problem.weight * (1 - l1_ratio), problem.factors[working])
    if isinstance(gram, RowGram) and (l2 < _FIRM * gram.diagonal()).any():
        gram = DenseGram((x := gram.block[:]) @ x.T)
    return Objective(
        gram,
        problem.target[working],
        np.outer(bounds, problem.l1_factors[working]),
        l2,
        problem.signs[working],
        share * bounds,
    )


def _is_steered(problem: PathProblem) -> bool:
    return bool(problem.signs.any() or (problem.l1_factors != 1).any())


def _entry_penalties(problem: PathProblem, correlations: Matrix) -> Matrix:
    """Return the L1 penalty that it takes to hold each penalised term at zero."""
    if not _is_steered(problem):
        return np.abs(correlations)
    allowed = correlations * problem.signs >= 0
    return np.asarray(np.abs(correlations) * allowed * reciprocal(problem.l1_factors))


def _with_steps(problem: PathProblem, alphas: Vector, l1_ratio: float) -> Vector:
    """Add alphas on the way down to a sparse grid. Many short steps are quicker than one leap."""
    steps = zeroing_alpha(problem, l1_ratio) * np.geomspace(1, 1e-10, 100)
    steps = steps[steps > alphas[-1]]
    is_needed = len(problem.used) > _FEW_TERMS and len(steps) > len(alphas)
    return np.union1d(alphas, steps)[::-1] if is_needed else alphas

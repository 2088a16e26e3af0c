"""The path of a lasso or an elastic net, solved a few alphas at a time on working sets."""

from typing import TypeAlias

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector, reciprocal
from ridgeway.numerics.solvers.level_solvers import LevelProblem
from ridgeway.numerics.solvers.penalised import Objective, by_gradients, by_signs, onward, settle
from ridgeway.numerics.solvers.problem import CoefPath, Problem
from ridgeway.numerics.summaries.gram import DenseGram

# The problems whose alphas may lie anywhere on a long grid.
PathProblem: TypeAlias = Problem | LevelProblem

# How far the optimality conditions may be off, as a share of the penalty: for a chosen fit,
# and for a sweep. A sweep is held closer where few terms make that cheap.
_EXACT, _CLOSE, _CLOSE_WITH_FEW = 1e-9, 1e-3, 1e-4
_FEW_TERMS = 120
# Alphas solved between two checks of the terms outside the working set.
_RUN = 7
# A term joins the working set if its correlation is on course to reach this share of the penalty.
_NEARLY_IN = 0.95
# Up to this many terms, it is quickest to solve for every alpha's signs at once.
_TINY = 24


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
    gram, target, terms = problem.gram, problem.target, len(problem.used)
    # The lasso may split an effect among equal terms in any way. Give it all to the first.
    merges_copies = l1_ratio == 1 and not _is_steered(problem)
    may_enter = problem.is_no_copy if merges_copies else np.ones(terms, dtype=bool)
    bounds = alphas * l1_ratio * problem.weight
    # The solutions and correlations at the last two bounds, from which the next are foreseen.
    last = np.zeros((1, terms)) if start is None else start * may_enter
    seen = target - (last if start is None else gram.times(last))
    known = seen_at = bounds[0] * (bounds[0] / bounds[:2][-1]) ** np.array([2, 1])
    # Where a check reads all the rows, a sweep checks only the end of each run. A term that is
    # well out at both ends does not enter between them.
    checked = slice(None) if exact or isinstance(gram, DenseGram) else slice(-1, None)
    runs, length, is_stiff = [], _RUN if terms > _FEW_TERMS else 5 * _RUN, False
    for first in range(0, len(alphas), length):
        run = slice(first, first + length)
        expected = onward(seen, seen_at, bounds[run][-1:])[0]
        is_likely = _entry_penalties(problem, expected) > _NEARLY_IN * bounds[run][-1]
        is_likely |= (problem.factors == 0) | (terms <= _FEW_TERMS)
        is_working = (last[-1] != 0) | (is_likely & may_enter)
        coef = onward(last, known, bounds[run])
        coef[coef * last[-1] <= 0] = 0.0
        while True:
            working = np.flatnonzero(is_working)
            share = _EXACT if exact else _CLOSE if len(working) > _FEW_TERMS else _CLOSE_WITH_FEW
            if len(working) and problem.total:
                objective = _objective(problem, working, alphas[run], l1_ratio, share)
                solved = coef[:, working]
                if terms <= _TINY and isinstance(problem, Problem):
                    by_signs(objective, solved)
                elif not is_stiff and (len(solved) > 1 or isinstance(problem, LevelProblem)):
                    # Once the terms are too alike for gradients, smaller alphas are only worse.
                    is_stiff = by_gradients(objective, solved) < 0.5
                settle(objective, solved, last[-1, working])
                coef[:, working] = solved
            correlations = target - gram.times(coef[checked])
            penalties = _entry_penalties(problem, correlations)
            exceeds_penalty = (penalties > bounds[run][checked, None] * (1 + share)).any(axis=0)
            if not (missed := exceeds_penalty & may_enter & ~is_working).any():
                break
            is_working |= missed
        last, known = coef[-2:], bounds[run][-2:]
        seen, seen_at = (
            np.vstack([seen, correlations[-2:]]),
            np.append(seen_at, bounds[run][checked]),
        )
        seen = seen[-2:]
        nonzero = working[coef[:, working].any(axis=0)]
        runs.append((run, nonzero, coef[:, nonzero]))

    used = np.flatnonzero(np.bincount(np.concatenate([own for _, own, _ in runs])))
    path = np.zeros((len(alphas), len(used)))
    for run, own, solved in runs:
        path[run, np.searchsorted(used, own)] = solved
    return problem.complete(path[np.searchsorted(-alphas, -wanted)], used)


def _objective(
    problem: PathProblem, working: Indices, alphas: Vector, l1_ratio: float, share: float
) -> Objective:
    bounds = alphas * problem.weight * l1_ratio
    return Objective(
        problem.gram.only(working),
        problem.target[working],
        np.outer(bounds, problem.l1_factors[working]),
        np.outer(alphas * problem.weight * (1 - l1_ratio), problem.factors[working]),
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

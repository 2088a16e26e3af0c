"""Lasso and elastic net: a quick guess at the path on working sets, then an exact finish."""

from typing import NamedTuple

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector, copies, reciprocal
from ridgeway.numerics.solvers.active_set import finish
from ridgeway.numerics.solvers.problem import NEGLIGIBLE, CoefPath, Problem, smaller_gram
from ridgeway.numerics.solvers.solvable import Solvable
from ridgeway.numerics.summaries.gram import DenseGram

# How far the optimality conditions may be off, as a share of the penalty: for a chosen fit,
# and for a sweep. A sweep is held closer where few terms make that cheap.
EXACT, CLOSE, _CLOSE_WITH_FEW = 1e-9, 3e-3, 1e-4
_FEW_TERMS = 120
# Alphas solved between two checks of the terms outside the working set.
_RUN = 7
# A term joins the working set if its correlation is on course to reach this share of the penalty.
_NEARLY_IN = 0.95
# Past this many sweeps, the exact finish is quicker than more coordinate descent.
_SWEEPS = 50
# Coordinate descent that is this far off is a worse start than the previous alpha's solution.
_STALLED = 0.03
# Up to this many terms, solving for every alpha's signs is quicker than importing scikit-learn.
_TINY, _GUESSES = 24, 12


def zeroing_alpha(problem: Solvable, l1_ratio: float) -> float:
    """Return the smallest alpha at which every penalised coefficient is zero."""
    penalties = (
        _entry_penalties(problem, problem.target)
        if isinstance(problem, Problem)
        else abs(problem.target)
    )
    return float(penalties.max(initial=0.0)) / (problem.weight * l1_ratio)


def lasso_path(
    problem: Problem,
    alphas: Vector,
    l1_ratio: float,
    *,
    start: Matrix | None = None,
    exact: bool = False,
) -> CoefPath:
    """Return the solution for each of the positive, falling `alphas`.

    Minimises RSS/2n + alpha l1_ratio |w|₁ + alpha (1 - l1_ratio) |w|²/2. Each run of alphas is
    solved on the terms likely to be non-zero, then checked against all terms. `start` holds the
    coefficients for the rows of `problem.x` at a nearby alpha, or at the two that lead here.
    """
    x, y = problem.x, problem.y
    wanted, alphas = alphas, alphas if start is not None else _with_steps(problem, alphas, l1_ratio)
    # The lasso may split an effect among equal terms in any way. Give it all to the first.
    merges_copies = l1_ratio == 1 and not _is_steered(problem)
    may_enter = problem.once(_is_no_copy) if merges_copies else np.ones(len(x), dtype=bool)
    coef = np.zeros(len(x)) if start is None else start[-1] * may_enter
    bounds = alphas * l1_ratio * problem.weight
    before = np.zeros((1, len(x))) if start is None else start
    # The correlations at the last two bounds, from which those at the next are foreseen.
    correlations = (y - before @ x) @ x.T
    known = bounds[0] * (bounds[0] / bounds[min(1, len(bounds) - 1)]) ** np.array([2, 1])
    runs = []
    length = _RUN if len(x) > _FEW_TERMS else 5 * _RUN
    for first in range(0, len(alphas), length):
        run = slice(first, first + length)
        expected = correlations[-1]
        if len(correlations) > 1 and known[-1] != known[-2]:
            steps = (bounds[run][-1] - known[-1]) / (known[-1] - known[-2])
            expected = expected + steps * (expected - correlations[-2])
        is_likely = _entry_penalties(problem, expected) > _NEARLY_IN * bounds[run][-1]
        is_likely |= (problem.factors == 0) | (len(x) <= _FEW_TERMS)
        is_working = (coef != 0) | (is_likely & may_enter)
        while True:
            working = np.flatnonzero(is_working)
            tolerance = EXACT if exact else CLOSE if len(working) > _FEW_TERMS else _CLOSE_WITH_FEW
            solved, correlations = _solve(
                problem, working, alphas[run], l1_ratio, coef[working], tolerance
            )
            penalties = _entry_penalties(problem, correlations)
            exceeds_penalty = (penalties > bounds[run, None] * (1 + tolerance)).any(axis=0)
            if not (missed := exceeds_penalty & may_enter & ~is_working).any():
                break
            is_working |= missed
            coef[working] = solved[0]
        coef[working], known = solved[-1], bounds[run]
        nonzero = solved.any(axis=0)
        runs.append((run, working[nonzero], solved[:, nonzero]))

    used = np.unique(np.concatenate([terms for _, terms, _ in runs]))
    path = np.zeros((len(alphas), len(used)))
    for run, terms, solved in runs:
        path[run, np.searchsorted(used, terms)] = solved
    return problem.complete(path[np.searchsorted(-alphas, -wanted)], used)


def _is_steered(problem: Problem) -> bool:
    return bool(problem.signs.any() or (problem.l1_factors != 1).any())


def _entry_penalties(problem: Problem, correlations: Matrix) -> Matrix:
    """Return the L1 penalty that it takes to hold each penalised term at zero."""
    if not _is_steered(problem):
        return np.abs(correlations)
    allowed = correlations * problem.signs >= 0
    return np.asarray(np.abs(correlations) * allowed * reciprocal(problem.l1_factors))


def _with_steps(problem: Problem, alphas: Vector, l1_ratio: float) -> Vector:
    """Add alphas on the way down to a sparse grid. Many short steps are quicker than one leap."""
    steps = zeroing_alpha(problem, l1_ratio) * np.geomspace(1, 1e-10, 100)
    steps = steps[steps > alphas[-1]]
    is_needed = len(problem.x) > _FEW_TERMS and len(steps) > len(alphas)
    return np.union1d(alphas, steps)[::-1] if is_needed else alphas


def _is_no_copy(problem: Problem) -> Mask:
    is_first = np.ones(len(problem.x), dtype=bool)
    is_first[[later for _, later in copies(problem.x, NEGLIGIBLE)]] = False
    return is_first


def _solve(
    problem: Problem,
    working: Indices,
    alphas: Vector,
    l1_ratio: float,
    start: Vector,
    tolerance: float,
) -> tuple[Matrix, Matrix]:
    """Return the working terms' coefficients, and every term's correlation, for each alpha."""
    x, y = problem.x[working], problem.y
    coef = np.zeros((len(alphas), len(working)))
    if len(working) and y.any():
        if problem.is_wide:
            gram = x @ x.T
        else:
            gram = problem.once(smaller_gram).take(working, axis=0).take(working, axis=1)
        bounds = alphas * problem.weight * l1_ratio
        l1 = np.outer(bounds, problem.l1_factors[working])
        l2 = np.outer(alphas * problem.weight * (1 - l1_ratio), problem.factors[working])
        objective = _Objective(gram, x @ y, l1, l2, problem.signs[working])
        if len(problem.x) <= _TINY:
            coef = _by_signs(objective, coef + start)
        elif _is_steered(problem) or (len(alphas) == 1 and len(problem.x) <= _FEW_TERMS):
            # One small fit is left to the finish, which saves importing scikit-learn.
            coef += start
        else:
            # scikit-learn takes n from the length of y, which here is a factor's width.
            scaled = alphas * problem.weight / len(y)
            coef = _by_coordinates(x, y, gram, scaled, l1_ratio, start, tolerance)
        _settle(objective, coef, bounds, tolerance)
    return coef, (problem.x @ (y - coef @ x).T).T


class _Objective(NamedTuple):
    """w'Gw/2 - target'w + Σ l1 |w| + Σ l2 w²/2. The penalties are (alphas, terms)."""

    gram: Matrix
    target: Vector
    l1: Matrix
    l2: Matrix
    limits: Vector

    def gaps(self, coef: Matrix) -> Vector:
        """Return how far each alpha's coefficients are from the optimality conditions."""
        correlations = self.target - coef @ self.gram - self.l2 * coef
        gaps = np.abs(correlations - self.l1 * np.sign(coef)) - self.l1 * (coef == 0)
        return np.asarray((gaps * ((coef != 0) | (correlations * self.limits >= 0))).max(axis=1))


def _settle(objective: _Objective, coef: Matrix, bounds: Vector, tolerance: float) -> None:
    """Bring guesses to within `tolerance` of each alpha's bound, in place."""
    gram, target, l1, l2, limits = objective
    gaps = objective.gaps(coef) / bounds
    for index in np.flatnonzero(gaps > tolerance):
        near = coef[index - 1] if index and gaps[index] > _STALLED else coef[index]
        # `finish` measures by the largest penalty, and one large factor must not loosen the rest.
        share = tolerance * bounds[index] / (l1[index].max() or 1.0)
        coef[index] = finish(DenseGram(gram), target, l1[index], l2[index], near, share, limits)
    # A term that others add up to can be left with a rounding error for a coefficient.
    coef[np.abs(coef) * np.diag(gram) < 1e-11 * l1] = 0.0


def _by_signs(objective: _Objective, coef: Matrix) -> Matrix:
    """Solve as if the guessed signs were right, and correct them, for all alphas at once.

    It is the primal-dual active-set method, which mostly ends in a few rounds but may not end.
    """
    gram, target, l1, l2, limits = objective
    signs, diagonal = np.full(coef.shape, np.nan), np.arange(len(gram))
    for _ in range(_GUESSES):
        correlations = target - coef @ gram
        enters = (coef == 0) & (np.abs(correlations) > l1) & (correlations * limits >= 0)
        before, signs = signs, np.where(enters, np.sign(correlations), np.sign(coef))
        if not len(moved := np.flatnonzero((signs != before).any(axis=1))):
            break
        is_in = signs[moved] != 0
        systems = gram * (is_in[:, :, None] & is_in[:, None, :])
        # Slight damping keeps dependent terms solvable.
        systems[:, diagonal, diagonal] += l2[moved] + np.diag(gram) * np.where(is_in, 1e-14, 1)
        sides = (target - l1[moved] * signs[moved]) * is_in
        solved = np.linalg.solve(systems, sides[..., None])[..., 0]
        coef[moved] = np.where(solved * signs[moved] > 0, solved, 0.0)
    return coef


def _by_coordinates(
    x: Matrix,
    y: Vector,
    gram: Matrix,
    alphas: Vector,
    l1_ratio: float,
    start: Vector,
    tolerance: float,
) -> Matrix:
    from sklearn import config_context
    from sklearn.linear_model import enet_path

    with config_context(skip_parameter_validation=True):
        _, coef, _ = enet_path(
            x.T,
            y,
            l1_ratio=l1_ratio,
            alphas=alphas,
            precompute=gram,
            Xy=x @ y,
            coef_init=start,
            check_input=False,
            max_iter=_SWEEPS,
            tol=tolerance / 300,
        )
    return np.asarray(coef.T)

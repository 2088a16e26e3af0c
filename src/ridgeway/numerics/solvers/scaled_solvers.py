"""Ridge, lasso and elastic net on a scaled problem, all from the one factorisation at alpha 1."""

import numpy as np

from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.numerics.solvers.active_set import finish
from ridgeway.numerics.solvers.conjugate_gradients import System
from ridgeway.numerics.solvers.problem import CoefPath
from ridgeway.numerics.solvers.scaled_problem import ScaledProblem
from ridgeway.numerics.summaries.gram import Gram

# Tolerances are in noise deviations, summed over all rows: for a chosen fit, and along a sweep.
_EXACT, _CLOSE = 1e-9, 1e-2
# Conjugate gradients magnify rounding up to their tolerance, and machines must agree on scores.
# This one is for each term.
_REPEATABLE = 1e-7
# One factorisation serves the alphas within the square root of this factor from its own.
_REACH = 1024.0
# The same for the lasso and the elastic net, by the ridge alpha that shrinks as much.
_MILD = 100.0
# Least squares takes terms as dependent if they leave under this share of their variance.
_DEPENDENT = 1e-9
_OVER_RELAXATION = 1.6
# ADMM ends when its two iterates agree to this root mean square. Scores are then right to 0.1%.
_SETTLED, _MOST_ROUNDS = 0.03, 40
# A term that moves the fit by less than this many noise deviations in all may be dropped.
_UNFELT = 0.1


def scaled_ridge_path(problem: ScaledProblem, alphas: Vector, *, exact: bool = False) -> CoefPath:
    """Return the minimiser of RSS / noise² + alpha Σ factor u² for each alpha.

    Alpha 0 is least squares, with the least norm on standardised terms if they are dependent.
    """
    solved = np.zeros((len(alphas), len(problem.target)))
    if not len(problem.target):
        return problem.complete(solved)
    centres = _centres(alphas, _REACH)
    for centre in np.unique(centres):
        own = centres == centre
        if centre == 0:
            solved[own] = _least_squares(problem.gram, problem.target)
        else:
            shifts = np.outer(alphas[own], problem.factors)
            targets = np.tile(problem.target, (len(shifts), 1))
            system = problem.system(float(centre))
            tolerance = _EXACT if exact else _REPEATABLE * len(problem.target) ** 0.5
            solved[own] = system.solve(targets, tolerance, shifts)
    for index in range(len(alphas)) if problem.signs.any() else ():
        # The last alpha's solution has nearly the right terms at their limits.
        near = solved[max(index - 1, 0)]
        solved[index] = _finished(problem, 0.0, alphas[index], near, exact)
    return problem.complete(solved)


def scaled_lasso_path(
    problem: ScaledProblem, alphas: Vector, l1_ratio: float, *, exact: bool = False
) -> CoefPath:
    """Return the solution for each of the positive, falling `alphas`.

    Minimises RSS / (2n noise²) + alpha Σ factor (l1_ratio |u| + (1 - l1_ratio) u²/2).
    If `exact`, they meet the optimality conditions. If not, they only predict as those do.
    """
    l1, l2 = (alphas * problem.weight * share for share in (l1_ratio, 1 - l1_ratio))
    solved = np.zeros((len(alphas), len(problem.target)))
    if not len(problem.target):
        return problem.complete(solved)
    if problem.signs.any():
        # ADMM is slow to hold a term that the rows determine well at its limit.
        for index in range(len(alphas)):
            solved[index] = _finished(problem, l1[index], l2[index], solved[index - 1], exact)
        return problem.complete(solved)
    # The ridge alpha that shrinks about as much. The automatic grid needs only alpha 1.
    like = l1**2 + l2
    centres = np.where(abs(np.log(like)) < np.log(_MILD), 1.0, _centres(like, _MILD))
    for centre in np.unique(centres):
        own = centres == centre
        smooth, sparse = _alternate(problem, float(centre), l1[own], l2[own], 4 if exact else 1)
        is_zero = (sparse == 0) & (smooth**2 * problem.gram.diagonal() < _UNFELT**2)
        solved[own] = sparse if exact else np.where(is_zero, 0.0, smooth)
    for index in range(len(alphas) * exact):
        solved[index] = _finished(problem, l1[index], l2[index], solved[index], exact)
    return problem.complete(solved)


def _centres(alphas: Vector, step: float) -> Vector:
    """Return the nearest power of `step` to each alpha."""
    with np.errstate(divide="ignore"):
        return np.asarray(step ** np.round(np.log(alphas) / np.log(step)))


def _least_squares(gram: Gram, target: Vector) -> Vector:
    """Fit with a slight ridge, and then take away its bias and its rounding errors.

    T = (G + shift)⁻¹ shift is all but 0 in the terms' span, and 1 where they are dependent.
    The fit is (1 - T) w, and (1 - T)(1 + 2T) of that is w to second order, and 0 outside the span.
    """
    system = System(gram, _DEPENDENT * gram.diagonal())

    def solve(vector: Vector) -> Vector:
        return np.asarray(system.solve(vector[None], 0.0, share=1e-9)[0])

    first = solve(target)
    if not system.inverse.is_exact:
        return first
    once = solve(system.shift * first)
    return first + once - 2 * solve(system.shift * once)


def _finished(problem: ScaledProblem, l1: float, l2: float, start: Vector, exact: bool) -> Vector:
    start = np.where(start * problem.signs < 0, 0.0, start)
    # `finish` measures by the largest penalty, and one large factor must not loosen the rest.
    tolerance = (_EXACT if exact else _CLOSE) / (max(problem.factors.max(), 1.0) if l1 else 1.0)
    penalties = l1 * problem.factors, l2 * problem.factors
    return finish(problem.gram, problem.target, *penalties, start, tolerance, problem.signs)


def _alternate(
    problem: ScaledProblem, alpha: float, l1: Vector, l2: Vector, care: int
) -> tuple[Matrix, Matrix]:
    """Return the two iterates of ADMM for all the penalties at once: a smooth one, a sparse one.

    Its step is a ridge fit at `alpha`. That suits: terms that the rows determine well are
    seldom zero, and the others mostly are, and it converges quickly on both.
    """
    system = problem.system(alpha)
    share = problem.factors / system.shift
    threshold, shrinkage = np.outer(l1, share), 1 + np.outer(l2, share)
    smooth = np.tile(system.solve(problem.target[None], _CLOSE), (len(l1), 1))
    reached = np.zeros(smooth.shape)
    blend = smooth + np.clip(smooth, -threshold, threshold)
    # Under a slight penalty the iterates move slowly, and so must agree more closely.
    units = (
        np.sqrt(system.shift / len(share)) / np.minimum(np.sqrt((l1**2 + l2) / alpha), 1)[:, None]
    )
    for _ in range(care * _MOST_ROUNDS):
        sparse = (blend - np.clip(blend, -threshold, threshold)) / shrinkage
        wanted = system.shift * (2 * sparse - blend)
        if not system.inverse.is_exact:
            # A rough solve will do, as long as the next one makes up what it left.
            reached = problem.gram.times(smooth) + system.shift * smooth - problem.target
        smooth, reached = smooth + system.solve(wanted - reached, 0.0, share=0.9), wanted
        blend += _OVER_RELAXATION * (smooth - sparse)
        if _root_sum_square((smooth - sparse) * units) < _SETTLED / care**2:
            break
    return smooth, sparse


def _root_sum_square(rows: Matrix) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", rows, rows).max()))

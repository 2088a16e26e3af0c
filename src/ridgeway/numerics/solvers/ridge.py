"""Ridge regression, and least squares as its limit."""

import numpy as np

from ridgeway.numerics.arrays import EPSILON, Matrix, Vector, norms
from ridgeway.numerics.solvers.active_set import finish
from ridgeway.numerics.solvers.problem import CoefPath, Problem, term_products
from ridgeway.numerics.summaries.gram import row_products

# The condition number up to which cross-products still leave nine digits.
_WELL_CONDITIONED = 1e7
# Terms that agree this closely differ by the rounding of their inputs, as °C and °F do in float32.
# Unless the penalty is at least _DAMPING for each row, fitting that gives huge coefficients.
_INPUT_PRECISION, _DAMPING = 2e-7, 1e-8
# With sign limits, the correlation that may be left between a term and the errors.
_EXACT = 1e-12


def ridge_path(problem: Problem, alphas: Vector) -> CoefPath:
    """Return the solution for each alpha.

    Minimises |y - Xw|² + alpha |w|². With X = U diag(s) V', w = V diag(s / (s² + alpha)) U'y,
    so one decomposition serves every alpha. It comes from the cross-products where that is
    accurate, and from the SVD otherwise. Directions lost in rounding are left out, so alpha 0
    gives the minimum-norm fit. With sign limits, those solutions are only where a search starts.
    """
    if 0 in problem.x.shape:
        return problem.complete(np.zeros((len(alphas), len(problem.x))))
    coef = _without_limits(problem, alphas)
    if problem.signs.any():
        _hold_to_signs(problem, alphas, coef)
    return problem.complete(coef)


def _hold_to_signs(problem: Problem, alphas: Vector, coef: Matrix) -> None:
    """Correct the solutions in place. Neighbouring alphas mostly have the same terms at zero."""
    gram, target, signs = problem.gram, problem.target, problem.signs
    tolerance = _EXACT * (problem.total * problem.weight) ** 0.5
    has_free_terms = (problem.factors == 0).any()
    todo = np.flatnonzero((coef * signs < 0).any(axis=1) | has_free_terms)
    while len(todo):
        index, todo = todo[0], todo[1:]
        start = coef[index] * (coef[index] * signs >= 0)
        penalties = alphas[index] * problem.factors
        coef[index] = finish(gram, target, 0.0, penalties, start, tolerance, signs)
        is_in = (coef[index] != 0) | (signs == 0)
        if len(todo) and is_in.any() and not has_free_terms:
            is_kept = np.isin(np.arange(problem.terms), problem.used[is_in])
            guess = np.zeros((len(todo), len(signs)))
            guess[:, is_in] = _without_limits(problem.only(is_kept), alphas[todo])
            correlations = ((target - gram.times(guess)) * signs)[:, ~is_in]
            coef[todo] = guess
            todo = todo[(guess * signs < 0).any(axis=1) | (correlations > tolerance).any(axis=1)]


def _without_limits(problem: Problem, alphas: Vector) -> Matrix:
    squares, vectors = problem.once(_spectrum)
    if squares[-1] > _WELL_CONDITIONED * (squares[0] + alphas.min()):
        return _by_svd(problem, alphas)
    right_side = problem.y if problem.is_wide else problem.target
    solved: Matrix = (right_side @ vectors / (squares + alphas[:, None])) @ vectors.T
    return (problem.x @ solved.T).T if problem.is_wide else solved


def _spectrum(problem: Problem) -> tuple[Vector, Matrix]:
    smaller = row_products(problem.x) if problem.is_wide else problem.once(term_products)
    return np.linalg.eigh(smaller)


def _svd(problem: Problem) -> tuple[Matrix, Vector, Matrix]:
    return np.linalg.svd(problem.x[:], full_matrices=False)


def _by_svd(problem: Problem, alphas: Vector) -> Matrix:
    term_side, values, row_side = problem.once(_svd)
    # Each direction is judged against the size of the terms that it combines.
    size = norms(term_side.T * norms(problem.x[:]))
    is_noise = (values < _INPUT_PRECISION * size) & (alphas[:, None] < _DAMPING * problem.weight)
    is_lost = is_noise | (values < 8 * EPSILON * values[0])
    gains = np.divide(values, values**2 + alphas[:, None], np.zeros(is_lost.shape), where=~is_lost)
    coef: Matrix = (gains * (row_side @ problem.y)) @ term_side.T
    return coef

"""The exact finish for a lasso or elastic-net fit that is already close."""

import numpy as np
from scipy.linalg.lapack import dpotrs

from ridgeway.numerics.arrays import EPSILON, Matrix, Vector

# For this many rounds, terms enter without waiting for the others to settle. That is quicker,
# but only waiting is sure to end.
_EAGER_ROUNDS = 8


def finish(
    gram: Matrix, target: Vector, l1: float, l2: float, start: Vector, tolerance: float
) -> Vector:
    """Return the minimiser of w'Gw/2 - target'w + l1 |w|₁ + l2 |w|²/2, from `start`.

    With the signs of the non-zero terms fixed, the objective is quadratic and one Cholesky solve
    minimises it. Terms that would cross zero leave, and terms that correlate beyond l1 enter.
    Every step lowers the objective. It ends when the optimality conditions hold to `tolerance`
    of l1, or as nearly as rounding allows.
    """
    coef = start.copy()
    length = np.sqrt(np.diag(gram))
    for rounds in range(1000 + 50 * len(coef)):
        correlation = target - gram @ coef - l2 * coef
        slack = tolerance * l1 + 4 * EPSILON * (length @ np.abs(coef)) * length
        signs = np.sign(coef)
        is_zero = signs == 0
        excess = np.abs(correlation - l1 * signs) - l1 * is_zero > slack
        if not excess.any():
            return coef
        if rounds < _EAGER_ROUNDS or not (excess & ~is_zero).any():
            signs += np.sign(correlation) * (excess & is_zero)
        active = np.flatnonzero(signs)
        hessian = gram.take(active, axis=0).take(active, axis=1)
        hessian.flat[:: len(active) + 1] += l2
        # More damping keeps rounding from moving dependent terms; less copes with nearly dependent.
        damping = 1e-8 if rounds < _EAGER_ROUNDS else 1e-14
        downhill = (correlation - l1 * signs)[active]
        coef[active] = _descend(hessian, downhill, coef[active], signs[active], damping)
    raise ArithmeticError("the active-set method did not converge")


def _descend(
    hessian: Matrix, downhill: Vector, coef: Vector, signs: Vector, damping: float
) -> Vector:
    """Return a better point with these signs or zeros: the best one, if no term must leave."""
    step = _newton_step(hessian, downhill, damping)
    # A term that has just entered can at once head the wrong way. It then stays out.
    moving = np.ones(len(coef), dtype=bool)
    while (blocked := (coef == 0) & (step * signs < 0)).any():
        moving &= ~blocked
        kept = np.flatnonzero(moving)
        step = np.zeros(len(coef))
        step[kept] = _newton_step(
            hessian.take(kept, axis=0).take(kept, axis=1), downhill[kept], damping
        )
    crossing = np.flatnonzero((coef + step) * signs < 0)
    if len(crossing) == 0:
        return coef + step

    # Stop at whichever zero crossing is best, holding the terms that crossed earlier at zero.
    distances = -coef[crossing] / step[crossing]
    stops = np.append(np.sort(distances)[:16], 1.0)
    moves = np.outer(stops, step)
    moves[:, crossing] = np.where(stops[:, None] >= distances, -coef[crossing], moves[:, crossing])
    gains = np.einsum("ij,ij->i", moves, downhill - moves @ hessian / 2)
    best: Vector = coef + moves[np.argmax(gains)]
    return best


def _newton_step(hessian: Matrix, downhill: Vector, damping: float) -> Vector:
    """Solve for the step. Slight damping lets dependent terms slide until one reaches zero."""
    if len(downhill) == 0:
        return downhill
    while True:
        damped = hessian.copy()
        damped.flat[:: len(damped) + 1] *= 1 + damping
        try:
            # NumPy's factorisation lets other threads run; SciPy's holds the interpreter.
            lower = np.linalg.cholesky(damped.T)
        except np.linalg.LinAlgError:
            damping *= 100
        else:
            step: Vector = dpotrs(lower.T, downhill)[0]
            return step

"""The exact finish for a lasso or elastic-net fit that is already close."""

import numpy as np
from scipy.linalg.lapack import dposv

from ridgeway.numerics.arrays import EPSILON, Matrix, Vector

TOLERANCE = 1e-9


def finish(gram: Matrix, target: Vector, l1: float, l2: float, start: Vector) -> Vector:
    """Return the minimiser of w'Gw/2 - target'w + l1 |w|₁ + l2 |w|²/2, from `start`.

    With the signs of the non-zero terms fixed, the objective is quadratic and one Cholesky solve
    minimises it. Terms that would cross zero leave; at each such minimum, terms that pull harder
    than l1 enter. Every step lowers the objective, and it ends when the optimality conditions
    hold to TOLERANCE of l1, or as nearly as rounding allows.
    """
    coef = start.copy()
    length = np.sqrt(np.diag(gram))
    for _ in range(1000 + 50 * len(coef)):
        pull = target - gram @ coef - l2 * coef
        slack = TOLERANCE * l1 + 4 * EPSILON * length * (length @ np.abs(coef))
        signs = np.sign(coef)
        if np.all((np.abs(pull - l1 * signs) <= slack) | (signs == 0)):
            entering = (signs == 0) & (np.abs(pull) > l1 + slack)
            if not entering.any():
                return coef
            signs[entering] = np.sign(pull[entering])
        active = np.flatnonzero(signs)
        hessian = gram[active][:, active]
        hessian.flat[:: len(active) + 1] += l2
        coef[active] = _descend(hessian, (pull - l1 * signs)[active], coef[active], signs[active])
    raise ArithmeticError("the active-set method did not converge")


def _descend(hessian: Matrix, downhill: Vector, coef: Vector, signs: Vector) -> Vector:
    """Return a better point with these signs or zeros: the best one, if no term must leave."""
    step = _newton_step(hessian, downhill)
    # A term that has just entered can at once head the wrong way. It then stays out.
    moving = np.ones(len(coef), dtype=bool)
    while (blocked := (coef == 0) & (step * signs < 0)).any():
        moving &= ~blocked
        step = np.zeros(len(coef))
        step[moving] = _newton_step(hessian[moving][:, moving], downhill[moving])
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


def _newton_step(hessian: Matrix, downhill: Vector) -> Vector:
    """Solve for the step. Slight damping lets dependent terms slide until one reaches zero."""
    if len(downhill) == 0:
        return downhill
    damping = 1e-13
    while True:
        damped = hessian.copy()
        damped.flat[:: len(damped) + 1] *= 1 + damping
        step: Vector
        _, step, failed = dposv(damped.T, downhill, lower=True, overwrite_a=True)
        if not failed:
            return step
        damping *= 100

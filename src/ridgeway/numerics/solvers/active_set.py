"""The exact finish for a lasso, an elastic net or a fit with sign limits that is already close."""

import numpy as np

from ridgeway.numerics.arrays import EPSILON, Vector, rounded
from ridgeway.numerics.solvers.conjugate_gradients import solve_once
from ridgeway.numerics.summaries.gram import Gram

# For this many rounds, terms enter without waiting for the others to settle. That is quicker,
# but only waiting is sure to end.
_EAGER_ROUNDS = 8
# After this many, a round that gains nothing widens the allowance for rounding.
_PATIENT_ROUNDS = 30


def finish(
    gram: Gram,
    target: Vector,
    l1: float | Vector,
    l2: float | Vector,
    start: Vector,
    tolerance: float,
    limits: Vector | None = None,
) -> Vector:
    """Return the minimiser of w'Gw/2 - target'w + Σ l1 |w| + Σ l2 w²/2, from `start`.

    Where `limits` is 1 or -1, w may have only that sign, as `start` must.
    With the signs of the non-zero terms fixed, the objective is quadratic and one Cholesky solve
    minimises it. Terms that would cross zero leave, and terms that correlate beyond l1 enter.
    Every step lowers the objective. It ends when the optimality conditions hold to `tolerance`
    of the largest l1, or as nearly as rounding allows.
    """
    coef, squares = start.copy(), gram.diagonal()
    length, l2 = np.sqrt(squares), l2 + np.zeros(len(coef))
    limits = np.zeros(len(coef)) if limits is None else limits
    stops_at_zero = (limits != 0) | (l1 > 0)
    allowed = tolerance * (np.max(l1, initial=0) or 1.0)
    rounding, least = 4 * EPSILON, np.inf
    for rounds in range(1000 + 50 * len(coef)):
        correlation = target - gram.times(coef) - l2 * coef
        if rounds >= _PATIENT_ROUNDS:
            # Under a penalty of 1e-11 of the target, steps can go round in rounding errors.
            objective = float(np.sum(l1 * np.abs(coef)) - coef @ (target + correlation) / 2)
            rounding *= 2 if objective > least - 8 * EPSILON * abs(objective) else 1
            least = min(least, objective)
        slack = allowed + rounding * (length @ np.abs(coef)) * length
        signs = np.sign(coef)
        is_zero = signs == 0
        gaps = np.abs(correlation - l1 * signs) - l1 * is_zero
        excess = (gaps > slack) & (~is_zero | (correlation * limits >= 0))
        if not excess.any():
            return coef
        if rounds < _EAGER_ROUNDS or not (excess & ~is_zero).any():
            # Terms that are much alike would all enter together, only to leave a few at a time.
            entering, most = np.flatnonzero(excess & is_zero), 8 + np.count_nonzero(signs) // 2
            sizes = rounded(gaps[entering] / gaps[entering].max(initial=1e-300))
            entering = entering[np.argsort(-sizes, kind="stable")[:most]]
            signs[entering] = np.sign(correlation[entering])
        active = np.flatnonzero(signs)
        # More damping keeps rounding from moving dependent terms; less copes with nearly dependent.
        damping = (1e-8 if rounds < _EAGER_ROUNDS else 1e-14) * squares[active]
        downhill = (correlation - l1 * signs)[active]
        signs = (signs * stops_at_zero)[active]
        coef[active] = _descend(
            gram.only(active), l2[active], damping, downhill, coef[active], signs
        )
    raise ArithmeticError("the active-set method did not converge")


def _descend(
    gram: Gram, l2: Vector, damping: Vector, downhill: Vector, coef: Vector, signs: Vector
) -> Vector:
    """Return a better point with these signs or zeros: the best one, if no term must leave."""
    # Slight damping lets dependent terms slide until one reaches zero.
    shift = np.maximum(l2, damping)
    step = solve_once(gram, shift, downhill)
    # A term that has just entered can at once head the wrong way. It then stays out.
    moving = np.ones(len(coef), dtype=bool)
    while (blocked := (coef == 0) & (step * signs < 0)).any():
        moving &= ~blocked
        step = np.zeros(len(coef))
        if len(kept := np.flatnonzero(moving)):
            step[kept] = solve_once(gram.only(kept), shift[kept], downhill[kept])
    crossing = np.flatnonzero((coef + step) * signs < 0)
    if len(crossing) == 0:
        return coef + step

    # Stop at whichever zero crossing is best, holding the terms that crossed earlier at zero.
    distances = -coef[crossing] / step[crossing]
    ranked = np.sort(distances)
    stops = np.concatenate([ranked[:12], ranked[12 :: 1 + len(ranked) // 12], [1.0]])
    moves = np.outer(stops, step)
    moves[:, crossing] = np.where(stops[:, None] >= distances, -coef[crossing], moves[:, crossing])
    gains = np.einsum("ij,ij->i", moves, downhill - (gram.times(moves) + l2 * moves) / 2)
    best: Vector = coef + moves[np.argmax(gains)]
    return best

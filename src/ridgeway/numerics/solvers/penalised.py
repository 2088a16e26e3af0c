"""Minimising one quadratic under several L1 and squared penalties at once."""

from typing import NamedTuple

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.numerics.solvers.active_set import finish
from ridgeway.numerics.summaries.gram import DenseGram, Gram

# Past so many gradient steps the exact finish is quicker, and more would magnify rounding.
_MOST_STEPS = 40
_CHECK_EVERY = 4
_FIRST_STEP = 0.3
# A guess within this many allowed gaps is a better start than the last solutions.
NEAR = 10
_GUESSES = 12


class Objective(NamedTuple):
    """w'Gw/2 - target'w + Σ l1 |w| + Σ l2 w²/2. The penalties are (alphas, terms)."""

    gram: Gram
    target: Vector
    l1: Matrix
    l2: Matrix
    # 1 or -1 where a term may have only that sign.
    limits: Vector
    # How far each alpha may be from its optimality conditions. It is in proportion to l1.
    allowed: Vector

    def correlations(self, coef: Matrix) -> Matrix:
        """Return the downhill slope of all but the L1 penalty."""
        return np.asarray(self.target - self.gram.times(coef) - self.l2 * coef)

    def gaps(self, coef: Matrix, correlations: Matrix) -> Vector:
        """Return how far each alpha is from its optimality conditions, over what is allowed."""
        gaps = np.abs(correlations - self.l1 * np.sign(coef)) - self.l1 * (coef == 0)
        if self.limits.any():
            gaps *= (coef != 0) | (correlations * self.limits >= 0)
        return np.asarray(gaps.max(axis=1) / self.allowed)

    def at(self, alphas: Mask) -> "Objective":
        """Return the objective for only these alphas."""
        return self._replace(l1=self.l1[alphas], l2=self.l2[alphas], allowed=self.allowed[alphas])


def onward(last: Matrix, known: Vector, wanted: Vector) -> Matrix:
    """Return the line through the last two rows, at `wanted`. A path is piecewise straight."""
    if len(last) < 2 or known[-1] == known[-2]:
        return np.tile(last[-1], (len(wanted), 1))
    steps = (wanted - known[-1]) / (known[-1] - known[-2])
    return np.asarray(last[-1] + np.outer(steps, last[-1] - last[-2]))


def foreseen(last: Matrix, known: Vector, wanted: Vector) -> Matrix:
    """Return the solutions that the last two lead to. A term stops at zero, and none enters."""
    coef = onward(last, known, wanted)
    coef[coef * last[-1] <= 0] = 0.0
    return coef


def by_gradients(objective: Objective, solved: Matrix) -> Vector:
    """Improve guesses in place by proximal gradient steps. Return the gaps that are left.

    The steps have Barzilai and Borwein's two lengths in turn. Those follow the curvature of the
    terms that move, so about a dozen will do unless the terms are much alike.
    """
    live: Indices = np.arange(len(solved))
    coef, length = solved, np.full((len(solved), 1), _FIRST_STEP)
    correlations, curvature = objective.correlations(coef), objective.gram.diagonal() + objective.l2
    is_limited, gaps = objective.limits.any(), np.empty(len(solved))
    # A check costs as much as a step with a small dense matrix.
    every = _CHECK_EVERY if isinstance(objective.gram, DenseGram) else 1
    for step in range(_MOST_STEPS + 1):
        if step % every == 0:
            solved[live], gaps[live] = coef, objective.gaps(coef, correlations)
            if not (is_open := gaps[live] > 1).all():
                objective, live = objective.at(is_open), live[is_open]
                coef, length, correlations, curvature = (
                    own[is_open] for own in (coef, length, correlations, curvature)
                )
            if not len(live) or step == _MOST_STEPS:
                break
        reach = length / curvature
        ahead, threshold = coef + reach * correlations, reach * objective.l1
        ahead -= np.minimum(np.maximum(ahead, -threshold), threshold)
        if is_limited:
            ahead[ahead * objective.limits < 0] = 0.0
        move, coef = ahead - coef, ahead
        change = objective.gram.times(move) + objective.l2 * move
        correlations -= change
        if step % 2:
            above, below = np.vecdot(move * curvature, move), np.vecdot(move, change)
        else:
            change *= move != 0
            above, below = np.vecdot(move, change), np.vecdot(change / curvature, change)
        # Few digits, or the lengths would magnify rounding and machines would disagree.
        length = np.minimum(above / np.maximum(below, 1e-300), 1e3).astype(np.float16)[:, None]
    return gaps


def by_signs(objective: Objective, coef: Matrix) -> None:
    """Improve guesses in place: solve as if their signs were right, and correct those.

    It is the primal-dual active-set method, which mostly ends in a few rounds but may not end.
    """
    _, target, l1, l2, limits, _ = objective
    gram = objective.gram.times(np.eye(len(target)))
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


def settle(objective: Objective, coef: Matrix, before: Vector, gaps: Vector | None) -> None:
    """Bring guesses to within the allowed gaps, in place. `before` solves the previous alpha."""
    gram, target, l1, l2, limits, allowed = objective
    gaps = objective.gaps(coef, objective.correlations(coef)) if gaps is None else gaps
    for index in np.flatnonzero(~(gaps <= 1)):
        near = coef[index]
        if not gaps[index] <= NEAR:
            near = before
            if index:
                near = foreseen(coef[:index], allowed[:index], allowed[index : index + 1])[0]
        # `finish` measures by the largest penalty, and one large factor must not loosen the rest.
        share = allowed[index] / (l1[index].max() or 1.0)
        coef[index] = finish(gram, target, l1[index], l2[index], near, share, limits)
    # A term that others add up to can be left with a rounding error for a coefficient.
    coef[np.abs(coef) * gram.diagonal() < 1e-11 * l1] = 0.0

"""Picking the curves to add to a fit, and those that need finer knots."""

import numpy as np

from ridgeway.numerics.arrays import Vector, norms, reciprocal
from ridgeway.numerics.effects.screening import further_gain
from ridgeway.search.effects import Effect, curve, finer_curve
from ridgeway.search.monotone import monotone_curve
from ridgeway.search.scope import Scope
from ridgeway.search.variables import sums_at_knots
from ridgeway.search.working_fit import WorkingFit

_MOST_CURVES, MOST_CURVE_TERMS = 100, 900
# Of the most influential curves, a few get finer knots if those add this much log evidence.
_TRIED, _MOST_FINER, _LEAST_GAIN = 10, 2, 4.0


def pick_curves(scope: Scope, fit: WorkingFit, most_terms: int = 48) -> list[Effect]:
    """Return the curves to try. On a wide table, the likeliest inputs share a budget of terms."""
    variables = scope.variables
    if scope.curves is not None:
        return [
            curve(variables, variable, most_terms)
            for variable in scope.curves
            if variables.functions(variable) > 1
        ]
    budget = int(np.clip(0.25 * len(fit.weights), 150, MOST_CURVE_TERMS))
    inputs, most = np.arange(variables.inputs), min(_MOST_CURVES, budget // 4)
    if len(inputs) > most:
        inputs = np.sort(np.argsort(-_promise(fit), kind="stable")[:most])
    chosen = [
        variable
        for variable in inputs.tolist()
        if (scope.time_bends or variable != scope.time) and variables.functions(variable) > 1
    ]
    sizes = np.array([variables.curve_axis(variable).size for variable in chosen], dtype=int)
    while np.minimum(sizes, most_terms).sum() > budget:
        most_terms -= 1
    return [curve(variables, variable, most_terms) for variable in chosen]


def finer_curves(fit: WorkingFit) -> list[Effect]:
    """Return finer versions of the curves whose residuals still have a pattern."""
    influence, (residuals, noise) = fit.influence(), fit.errors()
    found = []
    for old in sorted(fit.effects, key=lambda own: -influence[own.variables[0]])[:_TRIED]:
        new = finer_curve(fit.variables, old.variables[0])
        axis = new.terms.axes[0]
        below, share = fit.rows.place(axis.lookup())
        assert share is not None
        # The functions are straight between knots, so sums at the knots stand for the rows.
        sums = [sums_at_knots(below, share, own, axis.size + 1) for own in (residuals, noise)]
        finest = old.terms.axes[0].roughness[old.terms.size - 1]
        if old.variables[0] in fit.variables.signs:
            # Cosines tell whether there is more to find, and ramps then take their place.
            new = Effect(old.variables, *monotone_curve(fit.variables, old.variables[0], None))
        shapes = np.where(axis.roughness <= finest, 0.0, axis.roughness**-2)[:, None]
        if shapes.any():
            basis, ones = axis.basis().T, np.ones((1, axis.size + 1))
            found.append((further_gain(basis, ones, shapes, *sums), new))
    best = sorted(found, key=lambda pair: -pair[0])[:_MOST_FINER]
    return [effect for gain, effect in best if gain > _LEAST_GAIN]


def _promise(fit: WorkingFit) -> Vector:
    """Return each input's influence, plus what its distance from its mean would explain."""
    distances = np.abs(fit.straight.design.blocks[0].values(fit.rows))
    distances -= distances.mean(axis=1, keepdims=True)
    explained = (distances @ fit.errors()[0] * reciprocal(norms(distances))) ** 2
    return np.asarray(fit.influence()[: len(explained)] + explained)

"""One search: straight terms, then curves, then interactions, on one set of training rows."""

from dataclasses import replace

import numpy as np

from ridgeway.model.encoding import Rows
from ridgeway.model.evaluate import Evaluator
from ridgeway.numerics.arrays import Matrix, Vector, norms, reciprocal
from ridgeway.numerics.candidate import Shape
from ridgeway.search.curves import MOST_CURVE_TERMS, finer_curves, pick_curves
from ridgeway.search.effects import Effect, interaction, weak_products
from ridgeway.search.interactions import Screen
from ridgeway.search.learned import Learned
from ridgeway.search.scope import Scope
from ridgeway.search.working_fit import WorkingFit

_FACTORISATIONS = 4
# A term is dropped if its expected part of the target is under this share of its error's variance.
_LEAST_SIGNAL = 0.1
_MOST_EFFECT_TERMS, _TERMS_FOR_THREE_ROUNDS = 1_400, 750
_MOST_IN_PRODUCTS, _MOST_INTERACTION_TERMS, _LEAST_LISTED_TERMS = 20, 1_200, 16
# The log evidence that an idle effect gains, since its variance is fitted and it may be picked.
_BY_CHANCE = {"curve": 0.3, "products": 1.0, "pair": 2.0, "triple": 2.0}
# A fit that leaves less than this share of the variance is exact, and needs nothing more.
_EXACT = 1e-8


def search(scope: Scope, rows: Rows, target: Vector, weights: Vector) -> dict[Shape, Learned]:
    """Return what each shape learned. A shape that adds no evidence is left out.

    Effects are added a few at a time, and their variances are fitted to maximise the evidence.
    The cross-products cost rows × terms² in all, and each of a dozen or so factorisations terms³.
    """
    fit = start_fit(scope, rows, target[None], weights)
    fit.learn(_FACTORISATIONS)
    found: dict[Shape, Learned] = {"straight": _learned(fit, target, weights)}
    if fit.variances.noise < _EXACT:
        return found
    if curves := pick_curves(scope, fit):
        fit.add(curves)
        fit.learn(_FACTORISATIONS // 2)
        _grow(fit, finer_curves(fit), _FACTORISATIONS // 2, 0)
        found["curves"] = _learned(fit, target, weights)
    curve_count, budget = len(fit.effects), _interaction_budget(scope, len(rows))
    # The cost grows as the cube of all the terms, so many curves leave less room.
    budget = min(
        budget,
        max(
            _MOST_EFFECT_TERMS - sum(own.terms.size for own in fit.effects),
            _MOST_INTERACTION_TERMS // 2,
        ),
    )
    if scope.interactions is None:
        _find_interactions(scope, fit, budget)
    elif scope.interactions:
        share = max(budget // len(scope.interactions), _LEAST_LISTED_TERMS)
        listed = [interaction(scope.variables, chosen, share) for chosen in scope.interactions]
        _grow(fit, listed, _FACTORISATIONS, curve_count)
    if len(fit.effects) > curve_count:
        found["interactions"] = _learned(fit, target, weights)
    _drop_idle_shapes(scope, found)

    if scope.time is not None and scope.interactions is None:
        screen = Screen(fit, [scope.time, *_most_influential(scope, fit)])
        if added := screen.pick(budget // 4, including=scope.time):
            _grow(fit, added, _FACTORISATIONS // 2, curve_count)
            last = [*found][-1]
            found[last] = replace(found[last], along_time=_learned(fit, target, weights))
    return found


def start_fit(scope: Scope, rows: Rows, targets: Matrix, weights: Vector) -> WorkingFit:
    """Return a fit of the straight terms to the standardised targets, with room for effects."""
    centred = targets - (targets @ weights / weights.sum())[:, None]
    centred *= reciprocal(norms(centred * np.sqrt(weights / weights.sum())))[:, None]
    # Enough for most searches, and free until it is written. The fit grows if it needs more.
    room = 2 * (MOST_CURVE_TERMS + _interaction_budget(scope, len(rows)))
    room += _MOST_IN_PRODUCTS**2 // 2
    evaluator = Evaluator(scope.variables.encoding, rows)
    weights = weights / (weights.mean() * scope.redundancy)
    fit = WorkingFit(scope.straight, scope.variables, evaluator, centred, weights, room)
    if scope.time is not None and not scope.time_trends:
        fit.leave_out(scope.time)
    if scope.shares_variance:
        fit.share_variance()
    return fit


def _drop_idle_shapes(scope: Scope, found: dict[Shape, Learned]) -> None:
    """Drop the last shapes while a simpler one has as much merit, unless the user listed them."""
    while len(found) > 1:
        *simpler, last = found
        is_listed = scope.curves if last == "curves" else scope.interactions
        if is_listed or found[last].merit > max(found[shape].merit for shape in simpler):
            return
        del found[last]


def _most_influential(scope: Scope, fit: WorkingFit) -> list[int]:
    ranked = np.argsort(-fit.influence(), kind="stable")[:200].tolist()
    return [
        variable
        for variable in ranked
        if variable != scope.time and scope.variables.functions(variable)
    ]


def _find_interactions(scope: Scope, fit: WorkingFit, budget: int) -> None:
    """Add the weak products, then rounds of the interactions that the residuals call for."""
    variables, ranked, curves = scope.variables, _most_influential(scope, fit), len(fit.effects)
    plain = [
        variable
        for variable in ranked
        if variables.is_numeric(variable) or variables.functions(variable) == 1
    ]
    # A plain product rises along an input on some rows and falls on others.
    plain = [variable for variable in plain if variable not in variables.signs]
    added = [weak_products(variables, sorted(plain[:_MOST_IN_PRODUCTS]))] if len(plain) > 1 else []
    screen = Screen(fit, ranked)
    rounds = 2 if budget < _TERMS_FOR_THREE_ROUNDS else 3
    for _ in range(rounds):
        added += screen.pick(budget // rounds)
        if not added:
            return
        _grow(fit, added, _FACTORISATIONS // 2, curves)
        added = []


def _interaction_budget(scope: Scope, rows: int) -> int:
    # Every term is also summed at each of the many levels.
    return int(
        min(_MOST_INTERACTION_TERMS, rows, 250 + rows / 4, 2e6 / (1 + scope.straight.level_count))
    )


def _grow(fit: WorkingFit, effects: list[Effect], factorisations: int, settled: int) -> None:
    """Add effects and prune all but the first `settled`: the shapes must share their curves."""
    fit.add(effects)
    fit.learn(factorisations)
    fit.prune(settled, _LEAST_SIGNAL)


def _learned(fit: WorkingFit, target: Vector, weights: Vector) -> Learned:
    """Return the fit as it stands, in the design's order and the target's units."""
    mean = float(np.average(target, weights=weights))
    variance = float(np.average((target - mean) ** 2, weights=weights))
    variances, order = fit.variances.of_terms * variance, np.argsort(fit.straight.order)
    coef = fit.posterior.coef * variance**0.5
    of_straight = variances[order]
    of_straight[fit.left_out] = 0.0
    return Learned(
        effects=tuple(fit.effects),
        of_straight=of_straight,
        of_effects=tuple(fit.by_effect(variances)),
        noise=fit.variances.noise * variance * weights.mean() / fit.weights.mean(),
        coef=np.append(coef[order], coef[len(order) :]),
        intercept=mean + fit.posterior.intercept * variance**0.5,
        explained=1 - fit.variances.noise,
        merit=fit.posterior.evidence - sum(_BY_CHANCE[effect.kind] for effect in fit.effects),
    )

"""One search: straight terms, then curves, then interactions, on one set of training rows."""

from dataclasses import dataclass

import numpy as np

from ridgeway.model.design import Design, EffectTerms
from ridgeway.model.encoding import Rows
from ridgeway.model.evaluate import Evaluator
from ridgeway.model.summariser import Summariser
from ridgeway.model.terms.curve import Curve
from ridgeway.model.terms.interaction import Interaction
from ridgeway.model.terms.products import Products
from ridgeway.numerics.arrays import Matrix, Vector, norms, reciprocal
from ridgeway.numerics.candidate import Shape
from ridgeway.runtime.records import record
from ridgeway.search.effects import Effect, curve, interaction, weak_products
from ridgeway.search.interactions import Screen
from ridgeway.search.variables import Variables
from ridgeway.search.working_fit import WorkingFit

_FACTORISATIONS = 4
# A term is dropped if its expected part of the target is under this share of its error's variance.
_LEAST_SIGNAL = 0.1
_MOST_IN_PRODUCTS, _MOST_INTERACTION_TERMS = 20, 1_200
_MOST_CURVES, _MOST_CURVE_TERMS = 100, 900
# The log evidence that an idle effect gains, since its variance is fitted and it may be picked.
_BY_CHANCE = {"curve": 0.3, "products": 1.0, "pair": 2.0, "triple": 2.0}
# A fit that leaves less than this share of the variance is exact, and needs nothing more.
_EXACT = 1e-8


@dataclass(frozen=True)
class Scope:
    """What a search may add. Variables are numbered as in `Variables`."""

    straight: Summariser
    variables: Variables
    # What the user listed, or None to find them.
    curves: tuple[int, ...] | None = None
    interactions: tuple[tuple[int, ...], ...] | None = None
    # Variables that are not given a curve, or an interaction, unless it is listed.
    no_curve: frozenset[int] = frozenset()
    no_interaction: frozenset[int] = frozenset()
    # How many rows the model will be fitted to, for each row of the search.
    growth: float = 1.0
    # How many rows tell as much as one independent row does.
    redundancy: float = 1.0


@record
class Learned:
    """One shape's effects, and the prior variances of its terms in the target's units."""

    effects: tuple[Effect, ...]
    of_straight: Vector
    of_effects: tuple[Vector, ...]
    noise: float
    # The fit that the search ended with, in the order of `terms_of(effects)`.
    coef: Vector
    intercept: float
    # The log evidence, less what its effects would gain by chance alone.
    merit: float
    # The share of the target's variance that is not noise.
    explained: float


def search(scope: Scope, rows: Rows, target: Vector, weights: Vector) -> dict[Shape, Learned]:
    """Return what each shape learned. A shape that adds no evidence is left out."""
    fit = start_fit(scope, rows, target[None], weights)
    fit.learn(_FACTORISATIONS)
    found: dict[Shape, Learned] = {"straight": _learned(fit, target, weights)}
    if fit.variances.noise < _EXACT:
        return found
    if curves := pick_curves(scope, fit):
        _grow(scope, fit, curves, _FACTORISATIONS)
        found["curves"] = _learned(fit, target, weights)
    count = len(fit.effects)
    if scope.interactions is None:
        _find_interactions(scope, fit)
    elif scope.interactions:
        share = max(_interaction_budget(scope, len(rows)) // len(scope.interactions), 16)
        listed = [interaction(scope.variables, own, share) for own in scope.interactions]
        _grow(scope, fit, listed, _FACTORISATIONS)
    if len(fit.effects) > count:
        found["interactions"] = _learned(fit, target, weights)
    is_listed: dict[Shape, bool] = {
        "interactions": bool(scope.interactions),
        "curves": bool(scope.curves),
    }
    for shape, stays in is_listed.items():
        simpler = [own.merit for name, own in found.items() if name != shape]
        if shape in found and (stays or found[shape].merit > max(simpler)):
            break
        found.pop(shape, None)
    return found


def nothing(scope: Scope, target: Vector) -> dict[Shape, Learned]:
    """Return a result in which no term has any variance, so that the mean is fitted."""
    zeros = np.zeros(scope.straight.design.size)
    return {"straight": Learned((), zeros, (), float(target.var()), zeros, 0.0, 0.0, 0.0)}


def start_fit(scope: Scope, rows: Rows, targets: Matrix, weights: Vector) -> WorkingFit:
    """Return a fit of the straight terms to the standardised targets, with room for effects."""
    centred = targets - (targets @ weights / weights.sum())[:, None]
    centred *= reciprocal(norms(centred * np.sqrt(weights / weights.sum())))[:, None]
    room = 48 * len(scope.curves or ()) + _MOST_CURVE_TERMS + _MOST_IN_PRODUCTS**2 // 2
    room += 2 * _interaction_budget(scope, len(rows)) + 16 * len(scope.interactions or ())
    # A limited input's curve has up to twice the terms.
    room += _MOST_CURVE_TERMS * bool(scope.variables.signs) + 48 * len(scope.variables.signs)
    evaluator = Evaluator(scope.variables.encoding, rows)
    weights = weights / (weights.mean() * scope.redundancy)
    return WorkingFit(scope.straight, scope.variables, evaluator, centred, weights, room)


def pick_curves(scope: Scope, fit: WorkingFit, most_terms: int = 48) -> list[Effect]:
    """Return the curves to try. On a wide table, the likeliest inputs share a budget of terms."""
    variables = scope.variables
    if scope.curves is not None:
        return [
            curve(variables, own, most_terms)
            for own in scope.curves
            if variables.functions(own) > 1
        ]
    budget = int(np.clip(0.25 * len(fit.weights), 150, _MOST_CURVE_TERMS))
    inputs, most = np.arange(variables.inputs), min(_MOST_CURVES, budget // 4)
    if len(inputs) > most:
        inputs = np.sort(np.argsort(-_promise(fit), kind="stable")[:most])
    chosen = [
        own for own in inputs.tolist() if own not in scope.no_curve and variables.functions(own) > 1
    ]
    sizes = np.array([variables.curve_axis(own).size for own in chosen], dtype=int)
    while np.minimum(sizes, most_terms).sum() > budget:
        most_terms -= 1
    return [curve(variables, own, most_terms) for own in chosen]


def terms_of(effects: tuple[Effect, ...]) -> EffectTerms:
    """Return the effects' terms, which must be in the order that a search adds them."""
    terms = [effect.terms for effect in effects]
    return EffectTerms(
        tuple(own for own in terms if isinstance(own, Curve)),
        tuple(own for own in terms if isinstance(own, Products)),
        tuple(own for own in terms if type(own) is Interaction),
    )


def with_effects(straight: Design, effects: EffectTerms) -> Design:
    """Return the design of the same straight terms and these effects."""
    return Design(straight.encoding, 1, straight.mean, straight.scale, effects)


def _promise(fit: WorkingFit) -> Vector:
    """Return each input's influence, plus what its distance from its mean would explain."""
    distances = np.abs(fit.straight.design.blocks[0].values(fit.rows))
    distances -= distances.mean(axis=1, keepdims=True)
    explained = (distances @ fit.residuals() * reciprocal(norms(distances))) ** 2
    return np.asarray(fit.influence()[: len(explained)] + explained)


def _find_interactions(scope: Scope, fit: WorkingFit) -> None:
    variables = scope.variables
    ranked = np.argsort(-fit.influence(), kind="stable")[:200].tolist()
    ranked = [own for own in ranked if own not in scope.no_interaction and variables.functions(own)]
    plain = [own for own in ranked if variables.is_numeric(own) or variables.functions(own) == 1]
    # A plain product rises along an input on some rows and falls on others.
    plain = [own for own in plain if own not in variables.signs]
    added = [weak_products(variables, sorted(plain[:_MOST_IN_PRODUCTS]))] if len(plain) > 1 else []
    screen, budget = Screen(fit, ranked), _interaction_budget(scope, len(fit.weights))
    rounds = 2 if budget < _MOST_INTERACTION_TERMS else 3
    for _ in range(rounds):
        added += screen.pick(budget // rounds)
        if not added:
            return
        _grow(scope, fit, added, _FACTORISATIONS // 2)
        added = []


def _interaction_budget(scope: Scope, rows: int) -> int:
    # Every term is also summed at each of the many levels.
    return int(
        min(_MOST_INTERACTION_TERMS, rows, 250 + rows / 4, 2e6 / (1 + scope.straight.level_count))
    )


def _grow(scope: Scope, fit: WorkingFit, effects: list[Effect], factorisations: int) -> None:
    first = len(fit.effects)
    fit.add(effects)
    fit.learn(factorisations)
    curves = sum(effect.kind == "curve" for effect in fit.effects[:first])
    fit.prune(curves, _LEAST_SIGNAL / scope.growth)


def _learned(fit: WorkingFit, target: Vector, weights: Vector) -> Learned:
    mean = float(np.average(target, weights=weights))
    variance = float(np.average((target - mean) ** 2, weights=weights))
    variances, order = fit.variances.of_terms * variance, np.argsort(fit.straight.order)
    coef = fit.posterior.coef * variance**0.5
    return Learned(
        effects=tuple(fit.effects),
        of_straight=variances[order],
        of_effects=tuple(fit.by_effect(variances)),
        noise=fit.variances.noise * variance * weights.mean() / fit.weights.mean(),
        coef=np.append(coef[order], coef[len(order) :]),
        intercept=mean + fit.posterior.intercept * variance**0.5,
        explained=1 - fit.variances.noise,
        merit=fit.posterior.evidence - sum(_BY_CHANCE[own.kind] for own in fit.effects),
    )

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
from ridgeway.search.knobs import K
from ridgeway.search.variables import Variables
from ridgeway.search.working_fit import WorkingFit

_MOST_CURVES, _MOST_CURVE_TERMS = 100, 900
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


def search(scope: Scope, rows: Rows, target: Vector, weights: Vector) -> dict[Shape, Learned]:
    """Return what each shape learned. A shape that adds no term is left out."""
    fit = start_fit(scope, rows, target[None], weights)
    fit.learn(K["f0"])
    found: dict[Shape, Learned] = {"straight": _learned(fit, target, weights)}
    if fit.variances.noise < _EXACT:
        return found
    if curves := pick_curves(scope, fit):
        _grow(scope, fit, curves, K["f0"])
        found["curves"] = _learned(fit, target, weights)
    count = len(fit.effects)
    if scope.interactions is None:
        _find_interactions(scope, fit)
    elif scope.interactions:
        share = max(_interaction_budget(scope, len(rows)) // len(scope.interactions), 16)
        listed = [interaction(scope.variables, own, share) for own in scope.interactions]
        _grow(scope, fit, listed, K["f0"])
    if len(fit.effects) > count:
        found["interactions"] = _learned(fit, target, weights)
    return found


def start_fit(scope: Scope, rows: Rows, targets: Matrix, weights: Vector) -> WorkingFit:
    """Return a fit of the straight terms to the standardised targets, with room for effects."""
    centred = targets - (targets @ weights / weights.sum())[:, None]
    centred *= reciprocal(norms(centred * np.sqrt(weights / weights.sum())))[:, None]
    room = 200 * len(scope.curves or ()) + _MOST_CURVE_TERMS + K["top"] ** 2 // 2
    room += 2 * _interaction_budget(scope, len(rows)) + 16 * len(scope.interactions or ())
    # A limited input's curve has up to twice the terms.
    room += _MOST_CURVE_TERMS * bool(scope.variables.signs) + 48 * len(scope.variables.signs)
    evaluator = Evaluator(scope.variables.encoding, rows)
    weights = weights / (weights.mean() * scope.redundancy)
    return WorkingFit(scope.straight, scope.variables, evaluator, centred, weights, room)


def pick_curves(scope: Scope, fit: WorkingFit, most_terms: int = 200) -> list[Effect]:
    """Return the curves to try. On a wide table, the likeliest inputs share a budget of terms."""
    variables = scope.variables
    if scope.curves is not None:
        return [
            curve(variables, own, most_terms)
            for own in scope.curves
            if variables.functions(own) > 1
        ]
    budget = int(np.clip(K["cb"] * len(fit.weights), 150, _MOST_CURVE_TERMS))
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
    added = [weak_products(variables, sorted(plain[: K["top"]]))] if len(plain) > 1 else []
    screen, budget = Screen(fit, ranked), _interaction_budget(scope, len(fit.weights))
    for _ in range(K["rounds"]):
        added += screen.pick(budget // K["rounds"])
        if not added:
            return
        _grow(scope, fit, added, K["f1"])
        added = []


def _interaction_budget(scope: Scope, rows: int) -> int:
    # Every term is also summed at each of the many levels.
    return int(min(K["budget"], rows, 250 + rows / 4, 2e6 / (1 + scope.straight.level_count)))


def _grow(scope: Scope, fit: WorkingFit, effects: list[Effect], factorisations: int) -> None:
    first = len(fit.effects)
    fit.add(effects)
    fit.learn(factorisations)
    curves = sum(effect.kind == "curve" for effect in fit.effects[:first])
    fit.prune(curves, K["prune"] / scope.growth)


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
    )

"""Joining the searches' picks into one design, in which each search has its own prior."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ridgeway.model.design import EffectTerms
from ridgeway.model.terms.axis import Axis
from ridgeway.model.terms.curve import Curve
from ridgeway.model.terms.interaction import Interaction
from ridgeway.model.terms.products import Products
from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.numerics.candidate import EFFECT_SHAPES, Shape
from ridgeway.numerics.priors import Prior
from ridgeway.search.effects import Effect
from ridgeway.search.learned import Learned, richest
from ridgeway.search.variables import Variables

# Numbers a term within its effect, whatever the sizes of the axes.
_BASE = 2**20


def unite(
    variables: Variables, searches: Sequence[Mapping[Shape, Learned]], shares: Vector
) -> tuple[EffectTerms, dict[Shape, tuple[Prior, ...]]]:
    """Return every term that was picked, and each shape's priors.

    The first prior has the searches' variances averaged by `shares`, and theirs follow.
    A term has variance 0 in a search that did not pick it.
    """
    picks: dict[tuple[int, ...], list[Effect]] = defaultdict(list)
    for found in searches:
        for effect in richest(found).effects:
            picks[effect.variables].append(effect)
    keys = sorted(picks, key=lambda key: (len(key) != 1, len(key), key))
    numbers = {
        key: np.unique(np.hstack([_numbers(variables, own) for own in picks[key]])) for key in keys
    }
    terms = EffectTerms(
        tuple(
            Curve(_finest_axes(picks[key]), tuple(numbers[key].tolist()))
            for key in keys
            if len(key) == 1
        ),
        tuple(_products(variables, numbers[key]) for key in keys if not key),
        tuple(_interaction(picks[key], numbers[key]) for key in keys if len(key) > 1),
    )
    return terms, _priors(variables, searches, shares, terms, numbers)


def _priors(
    variables: Variables,
    searches: Sequence[Mapping[Shape, Learned]],
    shares: Vector,
    terms: EffectTerms,
    numbers: Mapping[tuple[int, ...], Indices],
) -> dict[Shape, tuple[Prior, ...]]:
    """Place each search's variances among the united terms, which `numbers` lists by effect."""
    straight = len(searches[0]["straight"].of_straight)
    starts = dict(zip(numbers, np.cumsum([straight, *map(len, numbers.values())]), strict=False))
    sizes = straight + np.cumsum([0, sum(own.size for own in terms.curves), 0])
    sizes[-1] = straight + terms.size

    priors: dict[Shape, tuple[Prior, ...]] = {}
    for rank, shape in enumerate(EFFECT_SHAPES):
        if rank and sizes[rank] == sizes[rank - 1]:
            continue
        variances, noises = np.zeros((len(searches), sizes[rank])), []
        for row, found in zip(variances, searches, strict=True):
            learned = next(found[own] for own in EFFECT_SHAPES[rank::-1] if own in found)
            row[:straight] = learned.of_straight
            noises.append(learned.noise)
            for effect, values in zip(learned.effects, learned.of_effects, strict=True):
                places = np.searchsorted(numbers[effect.variables], _numbers(variables, effect))
                row[starts[effect.variables] + places] = values
        deviations = np.sqrt([shares @ variances, *variances])
        errors = np.sqrt([float(np.dot(shares, noises)), *noises]).tolist()
        priors[shape] = tuple(
            Prior(own, noise or 1.0) for own, noise in zip(deviations, errors, strict=True)
        )
    return priors


def _numbers(variables: Variables, effect: Effect) -> Indices:
    """Return a number for each term, which is the same in every search that has that term."""
    terms = effect.terms
    if isinstance(terms, Products):
        owners = np.array([variables.of_axis(axis) for axis in terms.axes])
        return np.asarray(owners[np.array(terms.pairs)] @ [_BASE, 1])
    return np.ravel_multi_index(terms.functions, (_BASE,) * len(terms.axes))


def _products(variables: Variables, numbers: Indices) -> Products:
    used, places = np.unique(np.unravel_index(numbers, (_BASE, _BASE)), return_inverse=True)
    axes = tuple(variables.axis(variable, 1) for variable in used.tolist())
    return Products(axes, tuple(zip(*places.reshape(2, -1).tolist(), strict=True)))


def _finest_axes(picks: list[Effect]) -> tuple[Axis, ...]:
    """A cosine is much the same function on any knots, so its variance carries over."""
    sides = zip(*(pick.terms.axes for pick in picks), strict=True)
    return tuple(max(side, key=lambda axis: axis.size) for side in sides)


def _interaction(picks: list[Effect], numbers: Indices) -> Interaction:
    axes = _finest_axes(picks)
    functions = np.unravel_index(numbers, (_BASE,) * len(axes))
    cells = np.ravel_multi_index(functions, [axis.size for axis in axes])
    return Interaction(axes, tuple(cells.tolist()))

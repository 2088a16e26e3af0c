"""Carrying what a search found over to more rows, which may have new levels and wider ranges."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from ridgeway.model.design import Design, EffectTerms
from ridgeway.model.encoding import Category, Encoding
from ridgeway.model.terms.axis import Axis
from ridgeway.model.terms.interaction import Interaction
from ridgeway.model.terms.products import Products
from ridgeway.numerics.arrays import Indices, Mask, Vector
from ridgeway.search.variables import Variables

T = TypeVar("T", bound=Interaction | Products)


def carried_terms(
    terms: EffectTerms, old: Encoding, variables: Variables
) -> tuple[EffectTerms, Mask]:
    """Return the same terms on the axes that the new rows give, and which of them are left.

    A level is lost, with its terms, if all its rows are now outliers.
    """

    def moved(effect: T, *, is_curve: bool = False) -> T:
        axes = (_moved(axis, old, variables, is_curve).in_form(axis.form) for axis in effect.axes)
        return replace(effect, axes=tuple(axes))

    curves = tuple(moved(curve, is_curve=True) for curve in terms.curves)
    products = tuple(map(moved, terms.products))
    interactions, masks = [], [np.ones(EffectTerms(curves, products).size, dtype=bool)]
    for effect in terms.interactions:
        functions = np.array(
            [
                _function_places(axis, old, variables.encoding)[used]
                for axis, used in zip(effect.axes, effect.functions, strict=True)
            ]
        )
        is_left = np.asarray(functions.min(axis=0) >= 0)
        masks.append(is_left)
        if is_left.any():
            axes = moved(effect).axes
            cells = np.ravel_multi_index(tuple(functions[:, is_left]), [axis.size for axis in axes])
            interactions.append(Interaction(axes, tuple(cells.tolist())))
    return EffectTerms(curves, products, tuple(interactions)), np.concatenate(masks)


def carried_deviations(deviations: Vector, old: Design, new: Design, is_left: Mask) -> Vector:
    """Return a prior for the new design's leading terms. A new category takes its kind's.

    `is_left` tells which of the old design's effect terms the new one has.
    """
    inputs, straight = len(old.mean), old.size - old.effects.size
    names = [kind.name for kind in old.encoding.categories for _ in kind.shares]
    names += [old.encoding.inputs[index] for index in old.encoding.flagged]
    learned = dict(zip(names, deviations[inputs:straight], strict=True))
    # A gap is a level of sorts. With no levels to learn from, the straight terms are the guide.
    usual = float(np.sqrt(np.mean(np.square([*learned.values()] or deviations[:inputs]))))
    names = [kind.name for kind in new.encoding.categories for _ in kind.shares]
    names += [new.encoding.inputs[index] for index in new.encoding.flagged]
    has_varied = old.encoding.low < old.encoding.high
    slopes = deviations[:inputs] * np.where(has_varied, new.scale / old.scale, 1.0)
    of_effects = deviations[straight:][is_left[: len(deviations) - straight]]
    return np.concatenate([slopes, [learned.get(name, usual) for name in names], of_effects])


def same_levels(old: Category, new: Category) -> Indices:
    """Return where each of the old category's levels is among the new one's, or -1."""
    spell = str.lower if old.ignores_case or new.ignores_case else str
    places = {spell(level): place for place, level in enumerate(new.levels)}
    places_as_written = {level: place for place, level in enumerate(new.levels)}
    return np.array(
        [places_as_written.get(level, places.get(spell(level), -1)) for level in old.levels],
        dtype=np.intp,
    )


def same_category(old: Category, encoding: Encoding) -> int:
    """Return the position in a later encoding of the same column's category."""
    return [(kind.column, kind.part) for kind in encoding.categories].index((old.column, old.part))


def _moved(axis: Axis, old: Encoding, variables: Variables, is_curve: bool) -> Axis:
    if axis.is_numeric:
        if variables.functions(axis.index):
            new = variables.axis(axis.index, len(axis.knots) - 1, is_curve=is_curve)
            if len(new.knots) == len(axis.knots):
                return new
        return variables.on_knots(axis.index, axis.knots)
    index = same_category(old.categories[axis.index], variables.encoding)
    levels = _level_places(axis, old, variables.encoding)
    return variables.on_levels(variables.inputs + index, tuple(levels[levels >= 0].tolist()))


def _level_places(axis: Axis, old: Encoding, new: Encoding) -> Indices:
    """Return the new category's level for each of an axis's levels, or -1 if there is none."""
    before = old.categories[axis.index]
    after = new.categories[same_category(before, new)]
    levels = same_levels(before, after)[list(axis.levels)]
    # A level that is now among the pooled ones gives its terms to a level that took its place.
    spare = np.setdiff1d(np.arange(len(after.levels)), levels)
    vacant = np.flatnonzero(levels < 0)[: len(spare)]
    levels[vacant] = spare[: len(vacant)]
    return levels


def _function_places(axis: Axis, old: Encoding, new: Encoding) -> Indices:
    """Return where each of an axis's functions is on the moved axis, or -1 if it is lost."""
    is_left = np.ones(axis.size, dtype=bool)
    if not axis.is_numeric:
        is_left[: len(axis.levels)] = _level_places(axis, old, new) >= 0
    return np.where(is_left, np.cumsum(is_left) - 1, -1)

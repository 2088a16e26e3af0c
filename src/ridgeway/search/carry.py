"""Carrying what a search found over to more rows, which may have new levels and wider ranges."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from ridgeway.model.design import Design, EffectTerms
from ridgeway.model.encoding import Category, Encoding
from ridgeway.model.terms.axis import Axis
from ridgeway.model.terms.interaction import Interaction
from ridgeway.model.terms.products import Products
from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.search.variables import Variables

T = TypeVar("T", bound=Interaction | Products)


def carried_terms(terms: EffectTerms, old: Encoding, variables: Variables) -> EffectTerms:
    """Return the same terms on the axes that the new rows give."""

    def moved(effect: T, *, is_curve: bool = False) -> T:
        axes = (_moved(axis, old, variables, is_curve).in_form(axis.form) for axis in effect.axes)
        return replace(effect, axes=tuple(axes))

    return EffectTerms(
        tuple(moved(own, is_curve=True) for own in terms.curves),
        tuple(map(moved, terms.products)),
        tuple(map(moved, terms.interactions)),
    )


def carried_deviations(deviations: Vector, old: Design, new: Design) -> Vector:
    """Return a prior for the new design's leading terms. A new category takes its kind's."""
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
    return np.concatenate(
        [slopes, [learned.get(name, usual) for name in names], deviations[straight:]]
    )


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
    places = same_levels(old.categories[axis.index], variables.encoding.categories[index])
    levels = places[list(axis.levels)]
    # A level that is now among the pooled ones gives its terms to a level that took its place.
    spare = np.setdiff1d(np.arange(len(variables.encoding.categories[index].levels)), levels)
    levels[levels < 0] = spare[: np.count_nonzero(levels < 0)]
    return variables.on_levels(variables.inputs + index, tuple(levels.tolist()))

"""The effects that a search can add, each with the shape of its prior."""

from dataclasses import replace
from itertools import combinations
from math import prod

import numpy as np

from ridgeway.model.terms.axis import Axis
from ridgeway.model.terms.curve import Curve
from ridgeway.model.terms.interaction import Interaction
from ridgeway.model.terms.products import Products
from ridgeway.numerics.arrays import Mask, Matrix, rounded
from ridgeway.runtime.records import record
from ridgeway.search.monotone import monotone_curve, monotone_interaction
from ridgeway.search.variables import Variables

# The grid of products has this many cells for each term and input, and the roughest are left out.
_SPARE_CELLS = 2


@record
class Effect:
    """Some terms that share their prior's size."""

    # The variables that it reads: one for a curve, and none for the weak products.
    variables: tuple[int, ...]
    terms: Curve | Products | Interaction
    # The smooth and the rough part of each term's prior variance, shape (2, terms).
    shapes: Matrix

    @property
    def kind(self) -> str:
        """The effects of one kind pool what is learned of their sizes."""
        return ("products", "curve", "pair", "triple")[len(self.variables)]

    def only(self, is_kept: Mask) -> "Effect":
        """Return the effect with only some of its terms."""
        return replace(self, terms=self.terms.only(is_kept), shapes=self.shapes[:, is_kept])


def curve(variables: Variables, variable: int, most_terms: int) -> Effect:
    """Return an input's curve, with its smoothest terms."""
    if variable in variables.signs:
        return Effect((variable,), *monotone_curve(variables, variable, most_terms))
    return _curve_on(variable, variables.curve_axis(variable), most_terms)


def finer_curve(variables: Variables, variable: int) -> Effect:
    """Return an input's curve on four times the knots, for a step or a narrow peak."""
    axis = variables.axis(variable, 4 * variables.curve_axis(variable).size, is_curve=True)
    return _curve_on(variable, axis, axis.size)


def _curve_on(variable: int, axis: Axis, most_terms: int) -> Effect:
    roughness = axis.roughness[:most_terms]
    terms = Curve((axis,), tuple(range(len(roughness))))
    return Effect((variable,), terms, np.array([roughness**-4, roughness**-1.5]))


def weak_products(variables: Variables, chosen: list[int]) -> Effect:
    """Return the products of all pairs of these variables, which must be in rising order."""
    pairs = tuple(combinations(range(len(chosen)), 2))
    terms = Products(tuple(variables.axis(variable, 1) for variable in chosen), pairs)
    return Effect((), terms, np.array([np.ones(len(pairs)), np.zeros(len(pairs))]))


def interaction(variables: Variables, chosen: tuple[int, ...], most_terms: int) -> Effect:
    """Return an interaction with its smoothest terms, on knots no finer than they need."""
    if any(variable in variables.signs for variable in chosen):
        return Effect(chosen, *monotone_interaction(variables, chosen, most_terms))
    sizes = [variables.functions(variable) for variable in chosen]
    # A level's terms are all equally smooth, so a category gives way later than an input.
    worth = [1 if variables.is_numeric(variable) else 3 for variable in chosen]
    while prod(sizes) > most_terms * _SPARE_CELLS ** worth.count(1):
        excess = [(size > 1) * size / own for size, own in zip(sizes, worth, strict=True)]
        sizes[excess.index(max(excess))] -= 1
    axes = tuple(map(variables.axis, chosen, sizes))
    roughness, rarity = np.ones(1), np.ones(1)
    for axis in axes:
        roughness = np.outer(roughness, axis.roughness).ravel()
        rarity = np.outer(rarity, axis.roughness**2 if axis.is_numeric else 1 / axis.centre).ravel()
    cells = np.sort(np.argsort(rounded(rarity), kind="stable")[:most_terms])
    shapes = np.array([roughness[cells] ** -3, roughness[cells] ** -1.25])
    return Effect(chosen, Interaction(axes, tuple(cells.tolist())), shapes)

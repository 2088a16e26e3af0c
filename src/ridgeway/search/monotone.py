"""The terms for an input whose effect may only rise, or only fall.

Each term moves one way along that input on every row, so a limit on its coefficient's sign is
enough. In a curve it is a ramp. In an interaction the ramp is multiplied by functions of the
other variables that are never negative.
"""

from functools import reduce

import numpy as np

from ridgeway.model.terms.axis import Axis
from ridgeway.model.terms.curve import Curve
from ridgeway.model.terms.interaction import Interaction
from ridgeway.numerics.arrays import Matrix, Vector
from ridgeway.search.variables import Variables

# The smooth and the rough part of a term's prior variance fall as these powers of its roughness.
_OF_CURVE, _OF_INTERACTION = np.array([[3.0], [1.0]]), np.array([[2.0], [0.5]])
# The steps between a limited input's knots, and another input's, in a pair. A triple has half.
_RAMP_STEPS, _HAT_STEPS = 32, 8


def monotone_curve(
    variables: Variables, variable: int, most_terms: int | None
) -> tuple[Curve, Matrix]:
    """Return a limited input's ramps and the shapes of their prior.

    `most_terms` of the narrowest ramps would span the knots, or None allows any. The knots are
    always the finest, since a ramp means nothing on other knots and the searches must share them.
    """
    usual = variables.curve_axis(variable).size
    axis = variables.axis(variable, 4 * usual, is_curve=True).in_form("ramps")
    finest = min(most_terms, 1.5 * usual) if most_terms else np.inf
    roughness = axis.roughness[axis.roughness <= finest]
    return Curve((axis,), tuple(range(len(roughness)))), roughness**-_OF_CURVE


def monotone_interaction(
    variables: Variables, chosen: tuple[int, ...], most_terms: int
) -> tuple[Interaction, Matrix]:
    """Return the smoothest terms of an interaction with limited inputs, and their prior's shapes.

    Its axes depend only on the variables, so that all the searches share them.
    """
    axes = tuple(_axis(variables, variable, chosen) for variable in chosen)
    roughness = _crossed([axis.roughness for axis in axes])
    commonness = _crossed([_commonness(axis) for axis in axes])
    # A product of two ramps keeps both limits only if both ask for the same sign.
    asked = np.meshgrid(
        *(a.directions * variables.signs.get(own, 0) for own, a in zip(chosen, axes, strict=True)),
        indexing="ij",
    )
    commonness[(np.max(asked, axis=0) * np.min(asked, axis=0) < 0).ravel()] = 0
    order = np.argsort(-commonness.astype(np.float32), kind="stable")[:most_terms]
    cells = np.sort(order[commonness[order] > 0])
    return Interaction(axes, tuple(cells.tolist())), roughness[cells] ** -_OF_INTERACTION


def _axis(variables: Variables, variable: int, chosen: tuple[int, ...]) -> Axis:
    functions, others = variables.functions(variable), len(chosen) - 1
    if variable in variables.signs:
        is_alone = sum(own in variables.signs for own in chosen) == 1
        axis = variables.axis(variable, min(functions, _RAMP_STEPS // others))
        return axis.in_form("ramps" if is_alone else "two_way_ramps")
    if variables.is_numeric(variable):
        functions = min(functions, _HAT_STEPS // others)
    return variables.axis(variable, functions).in_form("hats")


def _commonness(axis: Axis) -> Vector:
    """Rank the functions. Narrow ramps come before narrow hats, since a step needs them."""
    if not axis.is_numeric:
        return axis.centre
    return axis.roughness ** (-3.0 if axis.form == "hats" else -1.0)


def _crossed(factors: list[Vector]) -> Vector:
    return np.asarray(reduce(np.multiply.outer, factors), dtype=np.float64).ravel()

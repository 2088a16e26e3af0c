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
# The steps between a limited input's knots in a pair. Other inputs, and triples, have half.
_STEPS = 16


def monotone_curve(variables: Variables, variable: int, most_terms: int) -> tuple[Curve, Matrix]:
    """Return a limited input's ramps and the shapes of their prior, as fine as `most_terms`."""
    axis = variables.curve_axis(variable).in_form("ramps")
    roughness = axis.roughness[axis.roughness <= most_terms]
    return Curve((axis,), tuple(range(len(roughness)))), roughness**-_OF_CURVE


def monotone_interaction(
    variables: Variables, chosen: tuple[int, ...], most_terms: int
) -> tuple[Interaction, Matrix]:
    """Return the smoothest terms of an interaction with limited inputs, and their prior's shapes.

    Its axes depend only on the variables, since a ramp means nothing on other knots.
    """
    axes = tuple(_axis(variables, variable, chosen) for variable in chosen)
    roughness = _crossed([axis.roughness for axis in axes])
    commonness = _crossed([own.roughness**-2 if own.is_numeric else own.centre for own in axes])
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
    functions, steps = variables.functions(variable), _STEPS // (len(chosen) - 1)
    if variable in variables.signs:
        is_alone = sum(own in variables.signs for own in chosen) == 1
        axis = variables.axis(variable, min(functions, steps))
        return axis.in_form("ramps" if is_alone else "two_way_ramps")
    if variables.is_numeric(variable):
        functions = min(functions, steps // 2)
    return variables.axis(variable, functions).in_form("hats")


def _crossed(factors: list[Vector]) -> Vector:
    return np.asarray(reduce(np.multiply.outer, factors), dtype=np.float64).ravel()

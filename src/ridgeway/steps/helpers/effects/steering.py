"""From the user's penalty factors and limits on columns to those on each term of a design."""

from math import prod

import numpy as np

from ridgeway.model.design import Design
from ridgeway.model.terms.interaction import Interaction
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.priors import Steering
from ridgeway.steps.helpers.results import Effects

# Beyond this, one term's penalty would be lost in the rounding of another's.
_FACTOR_RANGE = 1e-12, 1e12


def steering_of(design: Design, effects: Effects) -> Steering:
    """Return each term's penalty factor and the sign that it may have."""
    return Steering(_factors(design, effects.penalty_factors), _signs(design, effects.signs))


def _factors(design: Design, of_columns: dict[str, float]) -> Vector:
    """A term takes the product of its columns' factors. 0 frees only a straight term or a level."""
    factors, indicators = np.ones(design.size), range(design.spans[0].stop, design.size)
    indicators = indicators[: len(design.encoding.indicator_columns)]
    for term, columns in enumerate(design.columns() if of_columns else ()):
        own = [of_columns.get(column, 1.0) for column in columns]
        is_free = own == [0] and (term < len(design.mean) or term in indicators)
        factors[term] = 0.0 if is_free else np.clip(prod(filter(None, own)), *_FACTOR_RANGE)
    return factors


def _signs(design: Design, of_columns: dict[str, int]) -> Vector:
    signs, of_inputs = np.zeros(design.size), [of_columns.get(n, 0) for n in design.encoding.inputs]
    signs[: len(of_inputs)] = of_inputs
    for block, span in zip(design.blocks, design.spans, strict=True):
        if isinstance(block, Interaction):
            for axis, functions in zip(block.axes, block.functions, strict=True):
                if axis.is_numeric and of_inputs[axis.index]:
                    signs[span] = of_inputs[axis.index] * axis.directions[functions]
    return signs

"""From a design and its coefficients to an expression, and to an equation in the user's units."""

from dataclasses import replace

import numpy as np

from ridgeway.model.design import Design
from ridgeway.model.expression import Expression, Polynomial
from ridgeway.model.schema import Equation, Limits
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.polynomial import expand, term_count, unshift_coefficients
from ridgeway.numerics.target_scale import CEILING, TargetScale


def expression_of(
    design: Design,
    coef: Vector,
    intercept: float,
    limits: Limits,
    target_scale: TargetScale,
    smearing: float = 1.0,
) -> Expression:
    """Return the expression. Past the last date, only the time's straight term goes on."""
    parts, trend = design.parts(coef), None
    if limits.time and parts and isinstance(polynomial := parts[0], Polynomial):
        index, last = limits.time
        unlimited = np.full(len(design.mean), CEILING)
        low, high = polynomial.limits or (-unlimited, unlimited)
        high = np.where(np.arange(len(high)) == index, last, high)
        parts = (replace(polynomial, limits=(low, high)), *parts[1:])
        own, start = slice(index, index + 1), np.array([last])
        trend = Polynomial(
            (index,), (start, unlimited[own]), start, design.scale[own], 1, coef[own]
        )
    return Expression(
        intercept,
        parts,
        limits.bounds,
        trend,
        target_scale,
        smearing,
        limits.floor,
        limits.floor_follows_trend,
    )


def original_units(design: Design, coef: Vector, intercept: float) -> Equation | None:
    """Return the same equation in the inputs as the user gave them, if it has no curves."""
    if design.effects.size:
        return None
    products = term_count(len(design.mean), design.degree)
    standardised = np.append(intercept, coef[:products])
    own = unstandardised(standardised, design.mean, design.scale, design.degree)
    return Equation(design.names(), np.append(own[1:], coef[products:]), float(own[0]))


def unstandardised(coef: Vector, mean: Vector, scale: Vector, degree: int) -> Vector:
    """Return coefficients on [1, terms of x], given those on [1, terms of (x - mean) / scale]."""
    with np.errstate(over="ignore", invalid="ignore"):
        coef = unshift_coefficients(coef, -mean / scale, degree)
        coef[1:] *= expand(1 / scale[:, None], degree)[:, 0]
    return np.nan_to_num(coef) + 0.0

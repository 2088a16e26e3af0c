"""The scales on which a target can be fitted, and the way back from each."""

from typing import Literal, TypeAlias

import numpy as np

from ridgeway.numerics.arrays import Vector

TargetScale: TypeAlias = Literal["identity", "sqrt", "log"]

# Predictions for wild inputs stop here, so that their squared errors stay finite.
CEILING = 1e120


def to_scale(target: Vector, scale: TargetScale) -> Vector:
    """Return the target on the fitted scale. A value that has no place there goes to its edge."""
    if scale == "identity":
        return target
    if scale == "sqrt":
        return np.sqrt(np.maximum(target, 0))
    return np.asarray(np.log(np.maximum(target, 1 / CEILING)))


def from_scale(values: Vector, scale: TargetScale, smearing: float = 1.0) -> Vector:
    """Return an equation's values in the target's units, times `smearing`."""
    if scale == "identity":
        return values
    if scale == "sqrt":
        return np.asarray(smearing * np.clip(values, 0, CEILING**0.5) ** 2)
    return np.asarray(np.exp(np.minimum(values + np.log(smearing), np.log(CEILING))))


def scales_for(least: float) -> tuple[TargetScale, ...]:
    """Return the scales that suit a target with this least value."""
    scales: tuple[TargetScale, ...] = ("identity", "sqrt", "log")
    return scales[: 1 + (least >= 0) + (least > 0)]


def equation_bounds(fitted_target: Vector) -> tuple[float, float]:
    """Return the range that an equation on a log or square root is held to.

    Without it, a straight term would grow exponentially on an extreme row.
    """
    margin = 0.1 * float(fitted_target.std())
    return float(fitted_target.min()) - margin, float(fitted_target.max()) + margin

"""What a search returns: for each shape, its effects and their prior variances."""

from collections.abc import Mapping

import numpy as np

from ridgeway.model.design import Design, EffectTerms
from ridgeway.model.terms.curve import Curve
from ridgeway.model.terms.interaction import Interaction
from ridgeway.model.terms.products import Products
from ridgeway.numerics.arrays import Vector
from ridgeway.numerics.candidate import Shape
from ridgeway.runtime.records import record
from ridgeway.search.effects import Effect
from ridgeway.search.scope import Scope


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
    # The log evidence, less what its effects would gain by chance alone.
    merit: float
    # The share of the target's variance that is not noise.
    explained: float
    # The same with interactions in time too.
    along_time: "Learned | None" = None


def richest(found: Mapping[Shape, Learned]) -> Learned:
    """Return the last shape of a search's result, which has the effects of all the others."""
    return [*found.values()][-1]


def along_time(found: dict[Shape, Learned]) -> dict[Shape, Learned]:
    """Return a search's result with the interactions in time, if it found any."""
    later = richest(found).along_time
    return found | {"interactions": later} if later else found


def only_the_mean(scope: Scope, target: Vector) -> dict[Shape, Learned]:
    """Return a result in which no term has any variance, so that the mean is fitted."""
    zeros = np.zeros(scope.straight.design.size)
    return {"straight": Learned((), zeros, (), float(target.var()), zeros, 0.0, 0.0, 0.0)}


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

"""A design: all the terms of a model, in the order of its coefficients."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np

from ridgeway.model.encoding import Encoding
from ridgeway.model.expression import Part
from ridgeway.model.terms.curve import Curve
from ridgeway.model.terms.gaps import Gaps
from ridgeway.model.terms.interaction import Interaction
from ridgeway.model.terms.kind import Terms
from ridgeway.model.terms.levels import Levels
from ridgeway.model.terms.polynomial import Polynomial
from ridgeway.model.terms.products import Products
from ridgeway.numerics.arrays import Mask, Vector
from ridgeway.runtime.records import record


@record
class EffectTerms:
    """The terms that effects add to a straight line."""

    curves: tuple[Curve, ...] = ()
    # One, or none.
    products: tuple[Products, ...] = ()
    interactions: tuple[Interaction, ...] = ()

    def __iter__(self) -> Iterator[Curve | Products | Interaction]:
        return iter((*self.curves, *self.products, *self.interactions))

    @property
    def size(self) -> int:
        """The number of terms."""
        return sum(terms.size for terms in self)

    def only(self, is_kept: Mask) -> "EffectTerms":
        """Return these terms where `is_kept`, without the effects that have none left."""
        masks = iter(np.split(is_kept, np.cumsum([terms.size for terms in self], dtype=int)))
        return EffectTerms(
            tuple(own.only(mask) for own in self.curves if (mask := next(masks)).any()),
            tuple(own.only(mask) for own in self.products if (mask := next(masks)).any()),
            tuple(own.only(mask) for own in self.interactions if (mask := next(masks)).any()),
        )


class Design:
    """The numeric inputs up to a degree, then levels, gaps, curves, products and interactions."""

    def __init__(
        self, encoding: Encoding, degree: int, mean: Vector, scale: Vector, effects: EffectTerms
    ) -> None:
        self.encoding, self.degree, self.mean, self.scale = encoding, degree, mean, scale
        self.effects = effects
        self.blocks: list[Terms] = [
            Polynomial(degree, encoding.clip_limits(degree), mean, scale),
            *(Levels(index, category) for index, category in enumerate(encoding.categories)),
            Gaps(encoding.flagged),
            *effects,
        ]
        ends = list(accumulate((block.size for block in self.blocks), initial=0))
        # Where each block's terms lie among all of them.
        self.spans = [slice(start, end) for start, end in pairwise(ends)]
        self.size = ends[-1]

    def names(self) -> tuple[str, ...]:
        """Return each term's printed name."""
        return tuple(name for block in self.blocks for name in block.names(self.encoding))

    def columns(self) -> list[tuple[str, ...]]:
        """Return the table's columns that each term reads."""
        return [own for block in self.blocks for own in block.columns(self.encoding)]

    def parts(self, coef: Vector) -> tuple[Part, ...]:
        """Return the parts of an expression, without those whose coefficients are all zero."""
        return tuple(
            block.part(coef[span], self.encoding)
            for block, span in zip(self.blocks, self.spans, strict=True)
            if coef[span].any()
        )

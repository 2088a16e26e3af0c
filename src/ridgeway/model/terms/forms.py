"""The functions that an axis can have over its knots, each as its values at those knots."""

from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ridgeway.numerics.arrays import Matrix, Vector

# cosines: free to bend either way. ramps: each one rises. hats: none is negative.
# two_way_ramps: none is negative, and they rise and fall by turns.
Form: TypeAlias = Literal["cosines", "ramps", "two_way_ramps", "hats"]

# A straight line from 0 to this has variance 1, as a cosine does.
_RISE = 12**0.5


class Functions(NamedTuple):
    """Functions over some knots, the smoothest first."""

    values: Matrix  # (knots, functions)
    # 1 for the smoothest, and then rising: how many of its bends would span the knots.
    roughness: Vector
    # 1 for a function that never falls, -1 for one that never rises, and otherwise 0.
    directions: Vector


@lru_cache(maxsize=256)
def functions_of(form: Form, knots: int) -> Functions:
    """Return a form's functions. Ramps and hats come at several widths, each half the last.

    Narrow ramps alone could draw any rising curve. Wide ones make a smooth curve cheaper.
    """
    if form == "cosines":
        orders = np.arange(1.0, knots)
        angles = np.pi * np.outer(np.arange(knots) + 0.5, orders) / knots
        return Functions(2**0.5 * np.cos(angles), orders, np.zeros(knots - 1))
    counts = [*(2**power for power in range((knots - 1).bit_length() - 1)), knots - 1]
    places = [np.arange(count + (form == "hats")) for count in counts]
    roughness = np.repeat(np.array(counts, dtype=np.float64), [len(own) for own in places])
    past = np.outer(np.arange(knots), roughness) / (knots - 1) - np.concatenate(places)
    if form == "hats":
        return Functions(np.maximum(1 - np.abs(past), 0), roughness, np.zeros(len(roughness)))
    ramps = _RISE * past.clip(0, 1)
    if form == "ramps":
        return Functions(ramps, roughness, np.ones(len(roughness)))
    both = np.stack([ramps, _RISE - ramps], axis=-1).reshape(knots, -1)
    return Functions(both, roughness.repeat(2), np.tile([1.0, -1.0], len(roughness)))

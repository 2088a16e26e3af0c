"""Seeded hashes, and cutting rows into parts without separating equal keys."""

import numpy as np

from ridgeway.numerics.arrays import Indices, Keys, Mask, Vector

# 2⁶⁴ over the golden ratio.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scramble(keys: Keys, seed: int, purpose: int) -> Keys:
    """Return a hash of each key (SplitMix64). Different keys never collide."""
    salt = _mix(np.array([seed % 2**64], dtype=np.uint64)) + np.uint64(purpose)
    return _mix(keys + _mix(salt))


def _mix(keys: Keys) -> Keys:
    mixed = keys * _GOLDEN
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def thinned(rows: Keys, share: float) -> Mask:
    """Return an evenly spread share of the row numbers, which no cycle in the rows can bias."""
    limit = np.uint64(min(int(share * 2**64), 2**64 - 1))
    return rows * _GOLDEN <= limit


def ordered_keys(values: Vector) -> Keys:
    """Return keys that are equal when the values are, and sort as they do."""
    bits = (values + 0.0).view(np.uint64)
    return np.where(bits >> np.uint64(63), ~bits, bits | np.uint64(2**63))


def cut_points(keys: Keys, counts: Indices) -> Keys:
    """Return the key that starts each later part, so that about `counts` rows come before it.

    Equal keys stay together and no part is empty, so with few distinct keys there are fewer parts.
    """
    ranked = np.sort(keys)
    starts = np.flatnonzero(ranked[1:] != ranked[:-1]) + 1
    if len(starts) <= len(counts):
        return ranked[starts]
    after = np.searchsorted(starts, counts).clip(1, len(starts) - 1)
    closest = after - (counts - starts[after - 1] <= starts[after] - counts)
    steps = np.arange(len(counts))
    distinct = np.maximum.accumulate(closest - steps).clip(0, len(starts) - len(counts)) + steps
    points: Keys = ranked[starts[distinct]]
    return points


def even_cut_points(keys: Keys, parts: int) -> Keys:
    """Return the points that cut the keys into parts of about equal size."""
    return cut_points(keys, np.arange(1, parts) * len(keys) // parts)


def part_of(keys: Keys, points: Keys) -> Indices:
    """Return each key's part, from 0, in one byte if that holds it."""
    kind = np.int8 if len(points) <= np.iinfo(np.int8).max else np.int16
    if len(points) > 16:
        return np.searchsorted(points, keys, side="right").astype(kind)
    # With few parts, comparing is several times quicker than searching.
    parts: Indices = np.zeros(len(keys), dtype=kind)
    for point in points:
        parts += keys >= point
    return parts


def checksum(*columns: Vector | Indices) -> int:
    """Return a hash of the rows that ignores their order, so that parts' checksums add up."""
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes = _mix(hashes + column.astype(np.float64).view(np.uint64) + np.uint64(1))
    return int(hashes.sum())

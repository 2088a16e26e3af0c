"""Telling missing codes and wild cells from a column's real extremes."""

import re
from itertools import product

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Matrix, Vector
from ridgeway.runtime.records import record

_WILD_SHARE = 0.001
# A short table that was typed by hand may have a few typos too, though not in over 2% of its cells.
_FEW_WILD, _SHARE_IF_FEW = 3, 0.02
# This bounds what is kept of each column, however long the table.
_MOST_WILD = 1_000
_WILD_RANGES = 10
_LEAST_CELLS = 10
# At one end of one column.
_MOST_CODES = 10
# How many of the highest cells show how heavy a tail is, and how many of their mean steps on a log
# scale the next value may take. A power law takes a longer step in about 1 column of 500.
_TAIL_CELLS, _TAIL_STEPS = 20, 8
# 99, -999 and the like, the forms with decimals that are not also common prices, and what surveys
# use beside them for "refused" or "does not know": 77, 888, 9998.
_CODE_LIKE = re.compile(r"-?(9+[789]|77+|88+)|-99+\.9+|999+\.9")


@record
class Tails:
    """A column's lowest and highest distinct values, ascending, and how many cells hold each."""

    values: Vector
    counts: Indices
    # All of the column's cells that have a value, with those between the two tails.
    cells: int

    def where(self, is_kept: Mask) -> "Tails":
        """Return the tails as they would be without the other values."""
        removed = int(self.counts[~is_kept].sum())
        return Tails(self.values[is_kept], self.counts[is_kept], self.cells - removed)


def wild_allowance(cells: int) -> int:
    """Return how many of a column's cells can be wild. More than that are a kind of row."""
    few = min(int(cells * _SHARE_IF_FEW), _FEW_WILD)
    return max(1, few, min(int(cells * _WILD_SHARE), _MOST_WILD))


def tail_length(rows: int) -> int:
    """Return how many values at each end are enough to judge a column of so many rows."""
    return 2 * wild_allowance(rows) + 2 * _TAIL_CELLS


def may_have_a_gulf(some_cells: Matrix, ends: Matrix, allowance: int) -> Mask:
    """Tell which columns could have a code or a wild cell, from some cells and the two ends.

    Either lies beyond a gulf that is wider than the other values' range. Among fewer cells a gulf
    is only wider, and that range only narrower.
    """
    margin = allowance + _MOST_CODES
    if some_cells.shape[1] <= 2 * margin:
        return np.ones(len(ends), dtype=bool)
    steps = np.diff(np.sort(np.concatenate([some_cells, ends], axis=1)))
    is_new = steps > 0
    rank = np.cumsum(is_new, axis=1, dtype=np.int32)
    is_inner = is_new & (rank > margin) & (rank <= rank[:, -1:] - margin)
    return np.asarray(~(np.fmax.reduce(steps, axis=1) < np.where(is_inner, steps, 0).sum(axis=1)))


def tails_of(cells: Vector, length: int) -> Tails:
    """Return the tails of these cells, passing over NaN. It costs one sort."""
    ranked = np.sort(cells)
    ranked = ranked[: np.searchsorted(ranked, np.nan)]
    is_edge = np.ones(len(ranked) + 1, dtype=bool)
    np.not_equal(ranked[1:], ranked[:-1], out=is_edge[1:-1])
    edges = np.flatnonzero(is_edge)
    starts, ends = _both_ends(edges[:-1], length), _both_ends(edges[1:], length)
    return Tails(ranked[starts], ends - starts, len(ranked))


def joined(one: Tails, other: Tails, length: int) -> Tails:
    """Return the tails of both sets of cells together."""
    values, places = np.unique(np.concatenate([one.values, other.values]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([one.counts, other.counts])).astype(np.int64)
    return Tails(_both_ends(values, length), _both_ends(counts, length), one.cells + other.cells)


def _both_ends(items: np.ndarray, length: int) -> np.ndarray:
    return items if len(items) <= 2 * length else np.concatenate([items[:length], items[-length:]])


def missing_codes(tails: Tails, allowance: int) -> Mask:
    """Return which of the values stand for "missing".

    A code looks like one, or is the column's one negative value. It repeats, and lies further from
    the other values than their range. Wild cells, up to `allowance`, do not widen that range.
    """
    values, is_code = tails.values, np.zeros(len(tails.values), dtype=bool)
    is_suspect = tails.counts > 1
    if not is_suspect.any():
        return is_code
    is_code_like = is_code.copy()
    for place in np.flatnonzero(is_suspect & (np.abs(values) >= 77)):
        is_code_like[place] = bool(_CODE_LIKE.fullmatch(f"{values[place]:.15g}"))
    # Among prices of 19, 29 and 39, 99 is one more.
    if is_code_like.any() and np.all(values[~is_code_like] % 10 == 9):
        is_code_like &= values < 0
    is_negative = (values < 0) & ~is_code_like
    is_suspect &= is_code_like | (is_negative & (is_negative.sum() == 1))
    if not is_suspect.any() or (~is_suspect).sum() < 2:
        return is_code
    others = tails.where(~is_suspect)
    others = others.where(~is_outside(others.values, *wild_limits(others, allowance)))
    low, high = others.values[[0, -1]]
    distances = np.maximum(low - values, values - high)
    for place in sorted(np.flatnonzero(is_suspect), key=distances.__getitem__):
        is_code[place] = max(low - values[place], values[place] - high) > high - low
        if not is_code[place]:
            low, high = min(low, values[place]), max(high, values[place])
    return is_code


def is_outside(values: np.ndarray, low: float | Vector, high: float | Vector) -> Mask:
    """Return which values lie beyond the limits. NaN does not."""
    outside: Mask = (values < low) | (values > high)
    return outside


def may_be_wild(tails: Tails, allowance: int, low: float, high: float) -> bool:
    """Tell, at next to no cost, whether cells from `low` to `high` could include a wild one."""
    values = tails.values
    if len(values) <= 2 * allowance:
        return True
    return bool(high - low > _WILD_RANGES * (values[-1 - allowance] - values[allowance]))


def wild_limits(tails: Tails, allowance: int) -> tuple[float, float]:
    """Return the least and the most that a cell can be without being wild.

    Up to `allowance` cells are wild if they lie beyond the limits that the other cells set.
    """
    values, counts = tails.values, tails.counts
    if tails.cells < _LEAST_CELLS or len(values) < 2:
        return -np.inf, np.inf
    # The most values that can go from each end. Only a long gap between them is worth trying.
    below, above = (
        np.searchsorted(np.cumsum(own), allowance, "right") for own in (counts, counts[::-1])
    )
    last = len(values) - 1
    inner = values[last - above] - values[below]
    gaps = np.flatnonzero(np.diff(values) > _WILD_RANGES * inner).tolist()
    starts = [0, *(gap + 1 for gap in gaps if gap < below)]
    ends = [*(gap + 1 for gap in gaps if gap >= last - above), len(values)]
    # The innermost few gaps at each end, and the ends themselves.
    tried = product({0, *starts[-4:]}, {*ends[:4], len(values)})
    for start, end in sorted(tried, key=lambda kept: (kept[1] - kept[0], kept)):
        wild = int(counts[:start].sum() + counts[end:].sum())
        if wild <= allowance and start < end:
            kept, own, cells = values[start:end], counts[start:end], tails.cells - wild
            low, high = -_upper_limit(-kept[::-1], own[::-1], cells), _upper_limit(kept, own, cells)
            if counts[is_outside(values, low, high)].sum() == wild:
                break
    return low, high


def _upper_limit(values: Vector, counts: Indices, cells: int) -> float:
    """Return ten ranges past the highest value, or further if the tail is heavy.

    The tail's weight is Hill's estimate: the mean log of the highest cells over the one below them.
    """
    depth = max(1, min(_TAIL_CELLS, cells // 10))
    ranked = np.repeat(values, np.minimum(counts, depth + 1))
    # Sizes count from the low end of a one-sided column, and from the middle of a two-sided one.
    origin = min(2 * ranked[depth] - ranked[0], (ranked[depth] + ranked[-depth - 1]) / 2)
    top = ranked[-depth - 1 :] - origin
    if top[0] <= 0:  # Nearly all cells are the same, as in a rare flag, so there is no scale.
        return np.inf
    weight = float(np.mean(np.log(top[1:]) - np.log(top[0])))
    by_tail = origin + top[-1] * np.exp(min(_TAIL_STEPS * weight, 200))
    return float(max(values[-1] + _WILD_RANGES * (values[-1] - values[0]), by_tail))

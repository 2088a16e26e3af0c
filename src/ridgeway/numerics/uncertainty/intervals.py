"""Uncertainty: intervals for scores from blocks of rows, and conformal widths for predictions."""

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.moments import as_counts, quantiles

# The coverage levels whose widths a model stores. Other levels round up to the next of these.
LEVELS = np.append(np.arange(1, 200) / 200, 0.999)

# Errors are summed over at most this many blocks of rows, which bounds what must be stored.
BLOCKS = 128

_STUDENT_FEW = (12.706, 4.303, 3.182, 2.776, 2.571)
# For `error_interval`. Set by simulation: see docs/uncertainty.md.
_SKEW_ALLOWANCE, _MOST_ALLOWED = 3, 2.5


def block_sums(blocks: Indices, values: Vector) -> Vector:
    """Return the sum of the values in each block, shape (BLOCKS,)."""
    return np.asarray(np.bincount(blocks, values, BLOCKS), dtype=np.float64)


def student(freedom: int) -> float:
    """Return the 97.5% point of Student's t, within 0.1%, by Fisher's series.

    SciPy's takes 0.11 to 0.15 s to import, in three stages that otherwise do without SciPy.
    """
    if freedom <= len(_STUDENT_FEW):
        return _STUDENT_FEW[freedom - 1]
    return 1.959964 + 2.372271 / freedom + 2.822499 / freedom**2 + 2.555850 / freedom**3


def margin(influences: Vector) -> float:
    """Return the half-width of a 95% interval, given each block's influence on the estimate.

    Blocks are taken as independent, and the rows inside one need not be. Needs two or more.
    """
    freedom = len(influences) - 1
    return student(freedom) * float(np.hypot.reduce(influences) * np.sqrt(1 + 1 / freedom))


def ratio_interval(above: Vector, below: Vector) -> tuple[float, float]:
    """Return a 95% interval for sum(above) / sum(below), both non-negative, on a log scale."""
    ratio = float(above.sum() / below.sum())
    if ratio == 0:
        return 0.0, 0.0
    factor = float(np.exp(margin(_influences(above, below))))
    return ratio / factor, ratio * factor


def error_interval(squared_errors: Vector, below: Vector) -> tuple[float, float]:
    """Return a 95% interval for a mean squared error, or for its share of a variance.

    Under heavy tails most samples lack the rare huge errors, so the truth usually lies above. The
    upper arm grows with the estimate's skew, but only so far: a sample that did draw a huge error
    has a long arm already.
    """
    low, high = ratio_interval(squared_errors, below)
    if low == high:
        return low, high
    influences = _influences(squared_errors, below)
    skew = float(np.sum((influences / np.hypot.reduce(influences)) ** 3))
    longer = min(float(np.exp(margin(influences) * (1 + _SKEW_ALLOWANCE * skew))), _MOST_ALLOWED)
    return low, max(high, longer * float(squared_errors.sum() / below.sum()))


def _influences(above: Vector, below: Vector) -> Vector:
    return np.asarray(above / above.sum() - below / below.sum())


def rmse_difference(new: Vector, old: Vector, weights: Vector) -> tuple[float, float, float]:
    """Return new RMSE - old RMSE and its 95% interval, from paired sums of squared errors.

    The interval is that of their ratio, which a few huge errors on both sides do not swamp.
    """
    new_rmse, old_rmse = (float(np.sqrt(sums.sum() / weights.sum())) for sums in (new, old))
    ratios = ratio_interval(new, old) if old_rmse else None
    low, high = (old_rmse * ratio**0.5 for ratio in ratios) if ratios else (new_rmse, new_rmse)
    return new_rmse - old_rmse, low - old_rmse, high - old_rmse


def verdict(low: float, high: float, rounding: float) -> str:
    """Put an interval for a difference in error into words."""
    return "better" if high < -rounding else "worse" if low > rounding else "cannot tell"


def conformal_widths(residuals: Matrix, weights: Vector) -> Vector:
    """Return the half-width for each of LEVELS, as far as the residuals can vouch for them.

    For n held-out residuals, the ceil(level (n + 1))-th smallest size covers a fresh row with
    at least that probability. `residuals` is (repeats, rows); a row counts once in all.
    """
    counts = np.tile(as_counts(weights) / len(residuals), len(residuals))
    return _conformal(np.abs(residuals).ravel(), counts, LEVELS)


def conformal_sides(residuals: Vector, counts: Vector) -> tuple[Vector, Vector]:
    """Return how far to reach below and above for each of LEVELS, with half the misses on each.

    Neither is negative, so an interval always holds the equation's value.
    """
    below, above = (_conformal(own, counts, (1 + LEVELS) / 2) for own in (-residuals, residuals))
    both = min(len(below), len(above))
    return np.maximum(below[:both], 0), np.maximum(above[:both], 0)


def _conformal(values: Vector, counts: Vector, levels: Vector) -> Vector:
    order = np.argsort(values)
    ends = np.cumsum(counts[order])
    ranks = np.searchsorted(ends, levels * (ends[-1] + 1) * (1 - 1e-12))
    return np.asarray(values[order[ranks[ranks < len(order)]]])


def place_of(level: float) -> int:
    """Return the position of the first of LEVELS that is at least this one."""
    return int(np.searchsorted(LEVELS, level - 1e-12))


def interval_scores(lower: Vector, upper: Vector, actual: Vector, level: float) -> Vector:
    """Return each row's interval score: the width, plus 2 / (1 - level) times any miss.

    Its mean is least for the true quantiles, so neither width nor narrowness can game it.
    """
    miss = np.maximum(lower - actual, 0) + np.maximum(actual - upper, 0)
    return np.asarray(upper - lower + 2 / (1 - level) * miss)


def smearing_terms(log_residuals: Matrix, weights: Vector) -> Matrix:
    """Return exp(residual). Its mean, Duan's factor, turns exp(predicted log y) into a predicted y.

    One wild row could multiply that mean a thousandfold. So the top 1% of residuals, or the top
    row's, are held to about five standard deviations. Rows of weight 0 play no part.
    """
    residuals, weights = log_residuals[:, weights > 0], weights[weights > 0]
    top = max(0.5, min(0.99, 1 - 2 / as_counts(weights).sum()))
    levels, repeated = np.array([0.5, 0.9, top]), np.tile(weights, len(residuals))
    middle, high, highest = quantiles(residuals.ravel(), repeated, levels)
    ceiling = min(max(middle + 4 * (high - middle), highest), 100)
    return np.asarray(np.exp(log_residuals.clip(-100, ceiling)))

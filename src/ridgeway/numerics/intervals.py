"""Uncertainty: intervals for scores from blocks of rows, and conformal widths for predictions."""

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector
from ridgeway.numerics.moments import as_counts, quantiles

# The coverage levels whose widths a model stores. Other levels round up to the next of these.
LEVELS = np.append(np.arange(1, 200) / 200, 0.999)

# Errors are summed over at most this many blocks of rows, which bounds what must be stored.
BLOCKS = 128

_STUDENT_FEW = (12.706, 4.303, 3.182, 2.776)


def block_sums(blocks: Indices, values: Vector) -> Vector:
    return np.asarray(np.bincount(blocks, values, BLOCKS), dtype=np.float64)


def margin(influences: Vector) -> float:
    """Return the half-width of a 95% interval, given each block's influence on the estimate.

    Blocks are taken as independent, and the rows inside one need not be. Needs two or more.
    """
    freedom = len(influences) - 1
    if freedom <= len(_STUDENT_FEW):
        student = _STUDENT_FEW[freedom - 1]
    else:  # Fisher's series for Student's t, within 0.1% here; SciPy takes 0.2 s to import.
        student = 1.959964 + 2.372271 / freedom + 2.822499 / freedom**2 + 2.555850 / freedom**3
    return student * float(np.hypot.reduce(influences) * np.sqrt(1 + 1 / freedom))


def ratio_interval(above: Vector, below: Vector) -> tuple[float, float]:
    """Return a 95% interval for sum(above) / sum(below), both non-negative, on a log scale."""
    ratio = float(above.sum() / below.sum())
    if ratio == 0:
        return 0.0, 0.0
    factor = float(np.exp(margin(above / above.sum() - below / below.sum())))
    return ratio / factor, ratio * factor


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
    sizes = np.abs(residuals).ravel()
    order = np.argsort(sizes)
    counts = np.cumsum(np.tile(as_counts(weights) / len(residuals), len(residuals))[order])
    ranks = np.searchsorted(counts, LEVELS * (counts[-1] + 1) * (1 - 1e-12))
    widths: Vector = sizes[order[ranks[ranks < len(order)]]]
    return widths


def smearing_factor(log_residuals: Matrix, weights: Vector) -> float:
    """Return Duan's factor, which turns exp(a prediction of log y) into a prediction of y.

    It is the mean of exp(residual), which one wild row could multiply a thousandfold. So the top
    1% of residuals, or the top row's, are held to about five standard deviations.
    """
    residuals, repeated = log_residuals.ravel(), np.tile(weights, len(log_residuals))
    top = max(0.5, min(0.99, 1 - 2 / as_counts(weights).sum()))
    middle, high, highest = quantiles(residuals, repeated, np.array([0.5, 0.9, top]))
    ceiling = min(max(middle + 4 * (high - middle), highest), 100)
    return float(np.average(np.exp(residuals.clip(-100, ceiling)), weights=repeated))

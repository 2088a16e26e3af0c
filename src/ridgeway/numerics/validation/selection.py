"""Validation scores, and the rules that choose by them."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from ridgeway.numerics.arrays import Matrix, Vector, reciprocal
from ridgeway.runtime.records import record

Rule: TypeAlias = Literal["best", "one_se"]

# Stands for an error that overflowed: worse than any real one, yet finite when squared.
_HOPELESS = 1e290


@record
class Score:
    """One model's held-out errors. Both arrays are (repeats, folds)."""

    squared_errors: Matrix
    weights: Matrix
    target_variance: float

    @property
    def mse(self) -> float:
        """Pooled over the held-out rows, not a mean of the folds' scores."""
        return float(self.squared_errors.sum() / self.weights.sum())

    @property
    def rmse(self) -> float:
        """The root of the mean squared error."""
        return float(np.sqrt(self.mse))

    @property
    def r2(self) -> float:
        """The share of the target's variance that is explained, kept finite for a hopeless fit."""
        return max(1 - self.mse / self.target_variance, -_HOPELESS)

    @property
    def se(self) -> float:
        """The standard error of `rmse`, by the delta method."""
        error = standard_error(self.squared_errors, self.weights)
        return error / (2 * self.rmse) if error else 0.0

    @property
    def reach(self) -> float:
        """The largest RMSE that is within one standard error of this one."""
        return float(np.sqrt(self.mse + self.rounding)) + self.se

    @property
    def rounding(self) -> float:
        """The difference in `mse` below which two scores are a tie."""
        return 1e-10 * self.mse + 1e-24 * self.target_variance

    def clearly_beats(self, other: "Score", errors: int = 1) -> bool:
        """Tell whether this is better by more than so many paired standard errors."""
        margin = standard_error(other.squared_errors - self.squared_errors, self.weights)
        return other.mse - self.mse > errors * margin + self.rounding


def finite_errors(squared_errors: Matrix) -> Matrix:
    """Return the errors with NaN and overflow made the worst, so that they never win."""
    return np.fmin(squared_errors, _HOPELESS)


def standard_error(sums: Matrix, weights: Matrix) -> float:
    """Return the standard error of sums / weights: across folds, averaged over repeats."""
    folds = sums.shape[1]
    if folds < 2:
        return 0.0
    total = weights.sum(axis=1, keepdims=True)
    spread = sums / weights - sums.sum(axis=1, keepdims=True) / total
    size = np.abs(spread).max(axis=1)
    variance = (weights / total * (spread * reciprocal(size)[:, None]) ** 2).sum(axis=1)
    return float((size * np.sqrt(variance / (folds - 1))).mean())


def pick_alpha(alphas: Vector, errors: Vector, allowance: float) -> int:
    """Return the position of the largest alpha whose error is within `allowance` of the least."""
    close = np.flatnonzero(errors <= np.nanmin(errors) + allowance)
    return int(close[np.argmax(alphas[close])])


def pick_simplest(scores: Sequence[Score], degrees: Sequence[int]) -> int:
    """Return the position of the winner. Ties go to the earlier score.

    Within a degree the least error wins. A higher degree must win by one paired standard error.
    """
    winner = None
    for degree in sorted(set(degrees)):
        rivals = [index for index, own in enumerate(degrees) if own == degree]
        least = min((scores[index] for index in rivals), key=lambda score: score.mse)
        best = next(index for index in rivals if scores[index].mse <= least.mse + least.rounding)
        if winner is None or scores[best].clearly_beats(scores[winner]):
            winner = best
    assert winner is not None
    return winner

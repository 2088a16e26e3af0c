"""How far each column of a new table lies from the training rows."""

from typing import NamedTuple

import numpy as np

from ridgeway.model.encoding import UNSEEN, Rows
from ridgeway.model.fitted import Model
from ridgeway.numerics.arrays import Vector

# A smaller distance is seldom worth a look, however many rows prove it.
_NOTABLE = 0.1
# The chance of naming any column of a table that has not drifted.
_FALSE_ALARM = 0.01


class Drift(NamedTuple):
    """One column's distance from training, from 0 for the same spread of values to 1."""

    distance: float
    # Whether it is over 0.1, and more than chance would give.
    is_notable: bool


class DriftCounter:
    """Counts rows into the bins of a model's profile, a partition at a time.

    For a number, the distance is the largest gap between the two cumulative distributions
    (Kolmogorov's), with a blank below every value. For levels, it is the share of rows that would
    have to change level (total variation).
    """

    def __init__(self, model: Model) -> None:
        encoding = model.encoding
        self._inputs = model.profile.columns[: len(encoding.inputs)]
        # A date's weekday and month follow from the date.
        self._levels = {n: own for n, own in enumerate(encoding.categories) if not own.part}
        # Blank, below the range, up to each value, above the range. Each level, then an unseen one.
        self._bins = [np.zeros(len(own.values) + 3) for own in self._inputs]
        self._counts = {n: np.zeros(len(own.shares) + 1) for n, own in self._levels.items()}

    def add(self, rows: Rows, weights: Vector) -> None:
        """Count some more rows."""
        for column, values, bins in zip(self._inputs, rows.numbers, self._bins, strict=True):
            least = column.values[0] if column.values else np.inf
            places = 1 + (values >= least) + np.searchsorted(column.values, values)
            bins += np.bincount(np.where(np.isnan(values), 0, places), weights, len(bins))
        for place, category in self._levels.items():
            codes = np.where(rows.codes[place] == UNSEEN, len(category.levels), rows.codes[place])
            self._counts[place] += np.bincount(codes, weights, len(category.shares) + 1)

    def drifts(self, rows: int, training_rows: int) -> dict[str, Drift]:
        """Return each column's drift, given how many rows each side has."""
        scale = np.sqrt(1 / rows + 1 / training_rows)
        # Massart's bound, shared among the columns.
        columns = len(self._inputs) + len(self._levels)
        chance = scale * np.sqrt(np.log(2 * columns / _FALSE_ALARM) / 2)
        found = {}
        for column, bins in zip(self._inputs, self._bins, strict=True):
            present = np.array([0, 0, *column.shares_up_to, 1]) * (1 - column.missing_share)
            gap = np.abs(np.cumsum(bins) / bins.sum() - column.missing_share - present).max()
            found[column.column] = Drift(float(gap), bool(gap > max(_NOTABLE, chance)))
        for place, category in self._levels.items():
            counts, shares = self._counts[place], np.append(category.shares, 0)
            gap = np.abs(counts / counts.sum() - shares).sum() / 2
            # Many levels differ somewhat in any two samples.
            usual = scale * np.sqrt(shares * (1 - shares) / (2 * np.pi)).sum()
            found[category.column] = Drift(float(gap), bool(gap > max(_NOTABLE, usual + chance)))
        return found

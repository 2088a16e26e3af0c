"""The range and count of each typed column's values. Profiles of partitions add up."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Mask, Vector, cached_rows
from ridgeway.runtime import limits
from ridgeway.table.arrow import numbers
from ridgeway.table.parsing.type_counts import Cell


@dataclass
class Profile:
    """Arrays have an entry for each column. For text, `low` and `high` are NaN."""

    rows: int
    present: Vector
    low: Vector
    high: Vector
    total: Vector
    last: Vector
    # Whether each row is one more than the row before.
    counts_up: Mask
    # The distinct values of some columns, by place. Collecting stops just past the limit on levels.
    distinct: dict[int, pa.Array]
    first_too_large: dict[int, Cell]

    def absorb(self, later: "Profile") -> None:
        """Add the rows that follow these."""
        for place, cell in later.first_too_large.items():
            self.first_too_large.setdefault(place, Cell(self.rows + cell.row, cell.text))
        for place, values in later.distinct.items():
            if len(self.distinct[place]) <= limits.DISTINCT_LEVELS:
                self.distinct[place] = _distinct(pa.concat_arrays([self.distinct[place], values]))
        self.counts_up &= later.counts_up & (later.low == self.high + 1)
        self.rows += later.rows
        self.present += later.present
        self.low, self.high = np.fmin(self.low, later.low), np.fmax(self.high, later.high)
        with np.errstate(all="ignore"):
            self.total += later.total
        self.last = later.last

    def is_constant(self, place: int) -> bool:
        """Tell whether all rows agree. One value beside blanks is not constant."""
        if self.present[place] < self.rows:
            return False
        if place in self.distinct:
            return len(self.distinct[place]) == 1
        return bool(self.low[place] == self.high[place])

    def ends_with_sums(self) -> bool:
        """Tell whether most numbers in the last row are the sums of those above them."""
        with np.errstate(all="ignore"):
            is_sum = (self.last != 0) & (np.abs(self.total / self.last - 2) < 1e-6)
        return self.rows > 5 and is_sum.sum() > max(1, np.isfinite(self.last).sum() / 2)


def profile_of(batch: pa.RecordBatch, counted: Collection[int]) -> Profile:
    """Return the profile of some typed rows, with the distinct values of the `counted` places."""
    text = pa.string()
    is_text = np.array([kind == text for kind in batch.schema.types])
    names, numeric = batch.schema.names, np.flatnonzero(~is_text)
    present, low, high, total, last = np.full((5, batch.num_columns), np.nan)
    counts_up, too_large = np.zeros(batch.num_columns, dtype=bool), {}
    for own in cached_rows(len(numeric), batch.num_rows):
        places = numeric[own]
        values = numbers(batch, [names[place] for place in places])
        low[places], high[places] = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        with np.errstate(all="ignore"):
            present[places], total[places] = batch.num_rows, values.sum(axis=1)
            gappy = np.isnan(total[places])
            present[places[gappy]] = (~np.isnan(values[gappy])).sum(axis=1)
            total[places[gappy]] = np.nansum(values[gappy], axis=1)
            spans_rows = high[places] - low[places] == batch.num_rows - 1
            counts_up[places[spans_rows]] = (np.diff(values[spans_rows]) == 1).all(axis=1)
        last[places] = values[:, -1]
        for index in np.flatnonzero(np.fmax(-low[places], high[places]) > limits.MAGNITUDE):
            row = int(np.argmax(np.abs(values[index]) > limits.MAGNITUDE))
            too_large[int(places[index])] = Cell(row, f"{values[index, row]:g}")
    for place in np.flatnonzero(is_text).tolist():
        present[place] = batch.num_rows - batch.column(place).null_count
    distinct = {place: _distinct(batch.column(place)) for place in counted}
    return Profile(batch.num_rows, present, low, high, total, last, counts_up, distinct, too_large)


def _distinct(values: pa.Array) -> pa.Array:
    found = pc.unique(values)
    return found.filter(pc.invert(found.is_null(nan_is_null=True)))[: limits.DISTINCT_LEVELS + 1]

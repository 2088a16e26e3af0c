"""The range and count of each typed column's values. Profiles of partitions add up."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Vector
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
    # Up to two distinct values of each text column: enough to tell whether it is constant.
    text_ends: dict[int, set[str]]
    first_too_large: dict[int, Cell]

    def absorb(self, later: "Profile") -> None:
        for place, cell in later.first_too_large.items():
            self.first_too_large.setdefault(place, Cell(self.rows + cell.row, cell.text))
        for place, ends in later.text_ends.items():
            self.text_ends[place] = set(sorted(self.text_ends[place] | ends)[:2])
        self.rows += later.rows
        self.present += later.present
        self.low, self.high = np.fmin(self.low, later.low), np.fmax(self.high, later.high)
        with np.errstate(all="ignore"):
            self.total += later.total
        self.last = later.last

    def is_constant(self, place: int) -> bool:
        """Tell whether all rows agree. One value beside blanks is not constant."""
        if place in self.text_ends:
            return len(self.text_ends[place]) == 1 and bool(self.present[place] == self.rows)
        return bool(self.low[place] == self.high[place] and self.present[place] == self.rows)

    def ends_with_sums(self) -> bool:
        """Tell whether most numbers in the last row are the sums of those above them."""
        with np.errstate(all="ignore"):
            is_sum = (self.last != 0) & (np.abs(self.total / self.last - 2) < 1e-6)
        return self.rows > 5 and is_sum.sum() > max(1, np.isfinite(self.last).sum() / 2)


def profile_of(batch: pa.RecordBatch) -> Profile:
    is_text = np.array([kind == pa.string() for kind in batch.schema.types])
    places = np.flatnonzero(~is_text)
    names = batch.schema.names
    values = numbers(batch, [names[place] for place in places])
    present, low, high, total, last = np.full((5, batch.num_columns), np.nan)
    low[places], high[places] = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    with np.errstate(all="ignore"):
        present[places], total[places] = batch.num_rows, values.sum(axis=1)
        gappy = np.isnan(total[places])
        present[places[gappy]] = (~np.isnan(values[gappy])).sum(axis=1)
        total[places[gappy]] = np.nansum(values[gappy], axis=1)
    last[places] = values[:, -1]

    too_large = {}
    for index in np.flatnonzero(np.fmax(-low[places], high[places]) > limits.MAGNITUDE):
        row = int(np.argmax(np.abs(values[index]) > limits.MAGNITUDE))
        too_large[int(places[index])] = Cell(row, f"{values[index, row]:g}")
    text_ends = {}
    for place in np.flatnonzero(is_text).tolist():
        column = batch.column(place)
        present[place] = len(column) - column.null_count
        text_ends[place] = set(pc.min_max(column).as_py().values()) - {None}
    return Profile(batch.num_rows, present, low, high, total, last, text_ends, too_large)

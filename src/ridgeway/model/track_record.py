"""What a model remembers in order to be scored later: its error so far, and marks of its rows."""

from typing import Literal

import numpy as np

from ridgeway.model.encoding import Rows
from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.numerics.keys import scramble
from ridgeway.runtime.records import record

_MARKS = 64
_CELLS_AT_ONCE = 2**16
_ODD = np.uint64(0xD1342543DE82EF95)


@record
class PastError:
    """An RMSE in the target's units, with its 95% interval if there were rows enough."""

    # Only `final` holds the test score. The test rows must leave no trace in the other models.
    rows: Literal["test", "validation"]
    rmse: float
    interval: tuple[float, float] | None


@record
class TrainingTable:
    """Enough of the training table to read a fresh one alike, and to tell the two apart."""

    weight_column: str | None
    time_column: str | None
    # How many rows were fitted, and the hashes of a few of them.
    rows: int
    marks: tuple[int, ...]
    # Whether rows are so varied that a fresh one seldom equals a training row by chance.
    rows_differ: bool


@record
class TrackRecord:
    """What `ridgeway score` holds fresh rows against."""

    error: PastError
    table: TrainingTable


def row_hashes(rows: Rows, target: Vector) -> Indices:
    """Return a hash of each row's numbers and target, in the 53 bits that any JSON reader keeps.

    Levels are left out, since their codes depend on the rows that were fitted.
    """
    hashes = np.zeros(len(target), dtype=np.uint64)
    step = 1 + _CELLS_AT_ONCE // max(len(target), 1)
    for block in (*np.split(rows.numbers, range(step, len(rows.numbers), step)), target[None]):
        # The last digits are dropped, since a trip through another file format may change them.
        bits = np.nan_to_num(block + 0.0, nan=np.pi).view(np.uint64)
        for own in (bits + np.uint64(2**15)) >> np.uint64(16):
            hashes = hashes * _ODD + own
    return (scramble(hashes, 0, 1) >> np.uint64(11)).astype(np.int64)


def marks_of(rows: Rows, target: Vector) -> tuple[tuple[int, ...], bool]:
    """Return `marks` and `rows_differ` for a sample of training rows. The rarest mark best."""
    hashes, counts = np.unique(row_hashes(rows, target), return_counts=True)
    marks = np.sort(hashes[np.argsort(counts, kind="stable")[:_MARKS]])
    return tuple(marks.tolist()), len(hashes) >= 0.99 * len(target)

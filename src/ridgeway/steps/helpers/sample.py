"""A bounded sample of non-test rows, for what cross-products cannot give."""

import numpy as np

from ridgeway.model.encoding import Rows
from ridgeway.numerics.arrays import Indices, Mask, Vector
from ridgeway.runtime.records import record

_MOST_ROWS = 20_000
_LEAST_ROWS = 2_000
_MOST_CELLS = 10_000_000


@record
class Sample:
    """Some rows, encoded, with the role, folds and block of each. `folds` is (repeats, rows)."""

    row_numbers: Indices
    rows: Rows
    # In the user's units, even when the model takes its log.
    target: Vector
    weights: Vector
    is_training: Mask
    is_outlier: Mask
    folds: Indices
    blocks: Indices


def sample_size(columns: int) -> int:
    """Return the most rows to sample: fewer of a wide table, to bound memory."""
    return int(np.clip(_MOST_CELLS // columns, _LEAST_ROWS, _MOST_ROWS))

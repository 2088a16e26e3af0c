"""Levels that are numbers, which lose and gain zeros on their way through a spreadsheet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa

from ridgeway.table.arrow import labels
from ridgeway.table.names import fold
from ridgeway.table.parsing.text_cells import MISSING_MARKERS
from ridgeway.table.schema import FALSE, TRUE

_NUMBER = re.compile(r"[-+]?\d{1,30}(\.\d*)?(e[-+]?\d{1,2})?", re.ASCII)
_WORDS = (
    dict.fromkeys(map(fold, MISSING_MARKERS), "")
    | dict.fromkeys(TRUE, "1")
    | dict.fromkeys(FALSE, "0")
)


def as_known_levels(column: pa.Array, levels: Sequence[str], is_numeric: bool) -> pa.Array | None:
    """Return the column as text, with 7 or 7.0 spelt '007' if that is its one match in `levels`.

    Returns None if no cell changes. A cell that is a level as it stands never does. If the levels
    are all numeric, NA is a gap and `yes` is 1, even when stray text has made the column text.
    """
    encoded = labels(column).dictionary_encode()
    cells, known = encoded.dictionary.to_pylist(), set(levels)
    values = {cell: _value(cell) for cell in cells if cell not in known and _NUMBER.fullmatch(cell)}
    matches = defaultdict(list)
    for level in filter(_NUMBER.fullmatch, levels if values else ()):
        matches[_value(level)].append(level)
    changes = {cell: matches[own][0] for cell, own in values.items() if len(matches[own]) == 1}
    if is_numeric:
        changes |= {cell: _WORDS[fold(cell)] for cell in cells if fold(cell) in _WORDS}
    if not changes:
        return None
    return pa.array([changes.get(cell, cell) for cell in cells]).take(encoded.indices)


def _value(text: str) -> Decimal | float:
    """Return a whole number exactly, and a fraction as 32 bits would store it."""
    number = Decimal(text)
    return number if number == number.to_integral_value() else float(np.float32(text))

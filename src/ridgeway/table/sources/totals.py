"""Rows that total other rows. One has a total's label and a column that sums, wherever it is."""

import numpy as np

from ridgeway.numerics.arrays import Indices, Mask, Matrix

LABEL = (
    r"(?i)(^|[^a-z])((sub|grand)?totals?|totale|sum|summe|zwischensumme|gesamt[a-z]*|insgesamt"
    r"|ergebnis|overall|average|mean)($|[^a-z])|^\s*all\b|計\s*$|^\s*(総数|全国|平均)"
)
# Totals of totals are found from the inside out.
_LEVELS = 4
_MOST_DECIMALS = 6


def confirm_totals(
    labels: Indices, rows: Indices, values: Matrix, gaps: Matrix, count: int
) -> Mask:
    """Return which of the labelled rows are totals.

    `labels` numbers their labels and `rows` places them among `count` rows. `values`, shape
    (labelled, columns), holds their cells. `gaps`, one row longer, holds the sums of the other rows
    before, between and after them. A total sums the rows up to the next labelled row or total,
    above or below, or else all the rest. Rows with one label stand or fall together, so that a
    product called 'Mint Total' loses no row to a chance match.
    """
    is_total = np.zeros(len(rows), dtype=bool)
    for _ in range(_LEVELS):
        sums = _sums_a_block(rows, values, gaps, count, is_total)
        is_agreed = (2 * np.bincount(labels, sums) > np.bincount(labels))[labels]
        if not (is_agreed & ~is_total).any():
            break
        is_total |= is_agreed
    return is_total


def _sums_a_block(rows: Indices, values: Matrix, gaps: Matrix, count: int, is_total: Mask) -> Mask:
    # The last column counts the rows. Running sums have an entry for each edge of the table too.
    between = np.column_stack([gaps, np.diff(rows, prepend=-1, append=count) - 1])
    own = np.column_stack([np.nan_to_num(values), np.ones(len(rows))]) * ~is_total[:, None]
    own = np.pad(own, ((1, 1), (0, 0)))
    through = np.cumsum(np.pad(between, ((1, 0), (0, 0))) + own, axis=0)
    before, places = through - own, np.arange(1, len(rows) + 1)

    blocks = [through[-1] - own[places]]
    for is_edge in (np.ones_like(is_total), is_total, ~is_total):
        edges = np.flatnonzero(np.pad(is_edge, 1, constant_values=True))
        blocks.append(before[places] - through[edges[np.searchsorted(edges, places) - 1]])
        blocks.append(before[edges[np.searchsorted(edges, places, "right")]] - through[places])
    is_amount, rounding = np.nan_to_num(values) != 0, _last_digit(values)
    sums = np.zeros(len(rows), dtype=bool)
    for block in blocks:
        size = block[:, -1]
        slack = np.minimum(rounding * (0.5 + np.sqrt(size))[:, None], 0.02 * np.abs(values))
        agrees = is_amount & (np.abs(block[:, :-1] - values) <= slack + 1e-9 * np.abs(values))
        # One row equals its neighbour in some column all the time.
        sums |= agrees.any(axis=1) & ((size > 1) | (agrees == is_amount).all(axis=1))
    return sums


def _last_digit(values: Matrix) -> Matrix:
    """Return the worth of the last digit that each column shows, such as 0.01."""
    steps = np.full(values.shape[1], 10.0**-_MOST_DECIMALS)
    for decimals in reversed(range(_MOST_DECIMALS)):
        steps[~(np.abs(np.round(values, decimals) - values) > 1e-9).any(axis=0)] = 10.0**-decimals
    return steps

"""The missing codes and wild cells of a table, and the findings that name them."""

from collections.abc import Iterator
from functools import partial, reduce
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ridgeway.numerics.arrays import Indices, Vector
from ridgeway.runtime import limits
from ridgeway.runtime.errors import UserError, counted, listed, quoted
from ridgeway.steps.helpers.findings import Finding
from ridgeway.steps.helpers.rows import extremes
from ridgeway.steps.helpers.rows.extremes import Tails
from ridgeway.steps.helpers.rows.placement import RowRole
from ridgeway.table.arrow import few_at_a_time, numbers
from ridgeway.table.partitions import Table

_GLANCE_ROWS = 2_000


class OddCells(NamedTuple):
    """What the rows that may teach show about each column that has anything odd."""

    # How many cells hold each missing code.
    codes: dict[str, dict[float, int]]
    # The least and most that is not wild, where any usable row goes beyond that.
    limits: dict[str, tuple[float, float]]


class _Seen(NamedTuple):
    tails: list[Tails]
    # The ends of each column over all usable rows, which only decide where to look for wild cells.
    low: Vector
    high: Vector


def find_odd_cells(
    table: Table, names: list[str], roles: Indices, last_role: RowRole, slack: int
) -> OddCells:
    """Judge the columns by the rows whose roles go up to `last_role`, in one pass.

    `slack` multiplies the number of cells that can be wild.
    """
    found = OddCells({}, {})
    if not (names := _suspects(table, names, roles, last_role, slack)):
        return found
    length = extremes.tail_length(table.schema.rows)
    parts = table.map(partial(_look, names, last_role, length), names, roles, label="Measuring")
    seen = reduce(partial(_joined, length), parts)
    for name, tails, low, high in zip(names, *seen, strict=True):
        allowance = slack * extremes.wild_allowance(tails.cells)
        is_code = extremes.missing_codes(tails, allowance)
        if is_code.any():
            codes = tails.where(is_code)
            found.codes[name] = dict(zip(codes.values.tolist(), codes.counts.tolist(), strict=True))
            tails = tails.where(~is_code)
        if extremes.may_be_wild(tails, allowance, low, high):
            least, most = extremes.wild_limits(tails, allowance)
            if low < least or high > most:
                found.limits[name] = max(least, -limits.MAGNITUDE), min(most, limits.MAGNITUDE)
    return found


def _suspects(
    table: Table, names: list[str], roles: Indices, last_role: RowRole, slack: int
) -> list[str]:
    """Return the columns that the first rows cannot clear. Only those need a pass and a sort."""
    names = [name for name in names if name in table.schema.ends]
    if not names:
        return names
    allowance = slack * extremes.wild_allowance(table.schema.rows)
    batch = table.partitions[0](names).slice(0, _GLANCE_ROWS + 20 * allowance)
    teaching, suspects = np.flatnonzero(roles[: len(batch)] <= last_role), list[str]()
    for some in few_at_a_time(batch, names):
        ends = np.array([table.schema.ends[name] for name in some])
        cells = numbers(batch, some).take(teaching, axis=1)
        suspects += compress(some, extremes.may_have_a_gulf(cells, ends, allowance))
    return suspects


def _look(
    names: list[str], last_role: RowRole, length: int, batch: pa.RecordBatch, roles: Indices
) -> _Seen:
    values = numbers(batch, names)
    teaching, is_usable = np.flatnonzero(roles <= last_role), roles <= RowRole.TEST
    usable = values if is_usable.all() else values.compress(is_usable, axis=1)
    return _Seen(
        [extremes.tails_of(cells.take(teaching), length) for cells in values],
        np.fmin.reduce(usable, axis=1, initial=np.nan),
        np.fmax.reduce(usable, axis=1, initial=np.nan),
    )


def _joined(length: int, one: _Seen, other: _Seen) -> _Seen:
    return _Seen(
        [extremes.joined(*pair, length) for pair in zip(one.tails, other.tails, strict=True)],
        np.fmin(one.low, other.low),
        np.fmax(one.high, other.high),
    )


def shown(value: float) -> str:
    """Return a cell's value as a user would search for it."""
    return f"{value:.12g}"


def refuse_codes_in(target: str, codes: dict[float, int]) -> None:
    """Raise if the target has a code. Rows would be lost on a guess, so the user must say."""
    if codes:
        values = ", ".join(map(shown, codes))
        raise UserError(
            f"The target, {quoted(target)}, is {values} in {counted(sum(codes.values()), 'row')} "
            "that would train, far from its other values. That looks like a code for a missing "
            f"value.\nIf it is, add {values} to data.missing. If it is a real value, add "
            f"{quoted(target)} to data.numeric."
        )


def code_findings(codes: dict[str, dict[float, int]]) -> Iterator[Finding]:
    """Name and count the codes, in one finding however many columns have them."""
    named = [
        f"{shown(value)} in {quoted(name)} ({counted(count, 'training row')})"
        for name, own in codes.items()
        for value, count in own.items()
    ]
    if named:
        yield Finding(
            "missing_code",
            f"Taken as a code for a missing value, and so as a gap: {listed(named, 20)}. To keep "
            "it as a number, add the column to data.numeric.",
        )


def wild_findings(cells: list[str], is_scored: list[bool]) -> Iterator[Finding]:
    """Name the wild cells, given in words, apart by whether their rows are scored."""
    dropped, scored = (
        [cell for cell, own in zip(cells, is_scored, strict=True) if own == wanted]
        for wanted in (False, True)
    )
    if dropped:
        yield Finding(
            "wild_cell",
            f"Not trained on, since a cell lies far beyond the rest of its column: "
            f"{listed(dropped)}. Correct it if it is a typo, or keep such rows with "
            "outliers.z: null.",
        )
    if scored:
        yield Finding(
            "wild_test_cell",
            f"A test row has a cell far beyond the training rows' values: {listed(scored)}. It is "
            "scored all the same, and may dominate the test scores. Correct it if it is a typo.",
        )

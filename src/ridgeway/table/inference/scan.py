"""The pass that types a table. A column's type holds for the whole file, not for a sample."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, Protocol

import pyarrow as pa

from ridgeway.runtime import limits
from ridgeway.runtime.cluster import runner_for
from ridgeway.runtime.errors import UserError, quoted
from ridgeway.settings.data import Reading
from ridgeway.table.inference.column_types import FIX_CELL, Need, infer_columns
from ridgeway.table.inference.column_uses import needs_distinct_values
from ridgeway.table.inference.name_hints import hint_of
from ridgeway.table.inference.profile import Profile, profile_of
from ridgeway.table.parsing.cells import Cells, cells_of
from ridgeway.table.parsing.day_numbers import form_of, with_day_numbers
from ridgeway.table.parsing.type_counts import TypeCounts
from ridgeway.table.parsing.typed_rows import typed_rows
from ridgeway.table.schema import NEW_HABITS, Column, Fault, Habits
from ridgeway.table.sources.source import Part, Source, held

# The types are first guessed from this many rows, or from a whole partition if it is small.
_GLANCE_ROWS, _SMALL_ROWS = 2_000, 2**15


class Sink(Protocol):
    """Takes the rows as they are typed."""

    def restart(self) -> None:
        """Forget any rows so far. Called before each pass."""

    def write(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> None:
        """Take one partition, as the file has it and typed."""


class Scan(NamedTuple):
    """What a pass over all the rows found."""

    columns: tuple[Column, ...]
    profile: Profile
    # The styles that the cells proved, for settling doubts in a later file.
    habits: Habits


class _Examined(NamedTuple):
    type_counts: list[TypeCounts]
    profile: Profile
    rows: tuple[pa.RecordBatch, pa.RecordBatch] | None


def scan(
    source: Source,
    needs: Mapping[str, Need],
    reading: Reading,
    sink: Sink | None,
    *,
    required: Collection[str] = (),
    habits: Habits | None = None,
    on_first_guess: Callable[[Sequence[Column]], None] = lambda _: None,
) -> Scan:
    """Type every column and hand the rows to `sink`. A fault in a `required` column stops it.

    The first partition's types are tried on all the rows. Only if the whole file then says
    otherwise is it read again. `habits` are a model's, and are given only to predict.
    """
    is_training = habits is None
    habits = habits or NEW_HABITS
    expected = {habits.decimal, source.usual_decimal} - {None}
    usual_mark = expected.pop() if len(expected) == 1 else None
    habits = replace(habits, decimal=usual_mark, missing=reading.missing)
    to_cells: Callable[[pa.RecordBatch], list[Cells]]
    to_cells = partial(_cells, _day_number_columns(source.names, needs, is_training), habits)

    def infer(type_counts: Sequence[TypeCounts]) -> tuple[Column, ...]:
        by_name = dict(zip(source.names, type_counts, strict=True))
        columns = infer_columns(by_name, needs, reading, habits)
        return columns if is_training else tuple(replace(own, instant="") for own in columns)

    parts = source.parts()
    rest = iter(parts)
    if (first := next(rest, None)) is None:
        raise UserError(f"{source.label} has column names but no rows.\nExport it again.")
    leading = first()
    glance = to_cells(leading if len(leading) <= _SMALL_ROWS else leading[:_GLANCE_ROWS])
    is_judged = False
    if not source.is_folder:
        second = list(islice(rest, 1))
        parts = chain([held(leading)], second, rest)
        if len(leading) <= _SMALL_ROWS:
            to_cells, is_judged = partial(_unless_known, to_cells, leading, glance), not second
    type_counts = [cells.type_counts() for cells in glance]
    columns = infer(type_counts)
    on_first_guess(columns)
    while True:
        tried = columns
        counted = [n for n, own in enumerate(tried) if is_training and needs_distinct_values(own)]
        work = partial(_examine, to_cells, tried, habits, counted, sink is not None, is_judged)
        found, profile = _one_pass(work, parts, sink, source.is_folder)
        if not is_judged:  # The glance did not see every row.
            type_counts, columns = found, infer(found)
        columns = _with_faults(columns, profile, source)
        raise_faults([column for column in columns if column.name in required], source)
        may_end_with_sums = source.has_non_data_rows and not (
            source.keeps_rows or source.ends_with_sums
        )
        if may_end_with_sums and profile.ends_with_sums():
            source.ends_with_sums = True
        elif all(
            (old.style, old.instant, old.is_abbreviated)
            == (new.style, new.instant, new.is_abbreviated)
            for old, new in zip(tried, columns, strict=True)
        ):
            return Scan(columns, profile, _habits(columns, type_counts, reading))
        parts, is_judged = source.parts(), False


def _one_pass(
    work: Callable[[Part], _Examined], parts: Iterable[Part], sink: Sink | None, is_folder: bool
) -> tuple[list[TypeCounts], Profile]:
    if sink:
        sink.restart()
    type_counts: list[TypeCounts] = []
    profile = None
    for examined in runner_for(is_folder and sink is None)(work, parts, "Reading partitions"):
        if profile is None:
            type_counts, profile = examined.type_counts, examined.profile
        else:
            for known, later in zip(type_counts, examined.type_counts, strict=True):
                known.absorb(later, profile.rows)
            profile.absorb(examined.profile)
        if sink and examined.rows:
            sink.write(*examined.rows)
    assert profile is not None
    return type_counts, profile


def _day_number_columns(
    names: Sequence[str], needs: Mapping[str, Need], is_training: bool
) -> dict[int, bool]:
    """Return the places where a number may be a date, and whether it may be a serial day."""
    hints = (needs.get(name) or (is_training and hint_of(name)) for name in names)
    return {place: hint == "date" for place, hint in enumerate(hints) if hint in ("date", "moment")}


def _cells(day_numbers: Mapping[int, bool], habits: Habits, raw: pa.RecordBatch) -> list[Cells]:
    cells = [cells_of(column, habits) for column in raw.columns]
    for place, with_serials in day_numbers.items():
        cells[place] = with_day_numbers(cells[place], raw.column(place).type, with_serials)
    return cells


def raise_faults(columns: Sequence[Column], source: Source) -> None:
    """Stop at the earliest fault in these columns, and say where it is."""
    faults = [column.fault for column in columns if column.fault]
    if faults:
        fault = min(faults, key=lambda fault: fault.row)
        place = source.place(fault.row) if fault.row >= 0 else source.label
        raise UserError(f"{place}: {fault.finding}.\n{fault.remedy}")


def _unless_known(
    to_cells: Callable[[pa.RecordBatch], list[Cells]],
    known: pa.RecordBatch,
    its_cells: list[Cells],
    raw: pa.RecordBatch,
) -> list[Cells]:
    return its_cells if raw is known else to_cells(raw)


def _examine(
    to_cells: Callable[[pa.RecordBatch], list[Cells]],
    columns: Sequence[Column],
    habits: Habits,
    counted: Sequence[int],
    keep: bool,
    is_judged: bool,
    part: Part,
) -> _Examined:
    raw = part()
    cells = to_cells(raw)
    typed = typed_rows(cells, columns, habits)
    own = typed if typed.num_columns == len(columns) else typed.select(range(len(columns)))
    type_counts = [] if is_judged else [column.type_counts() for column in cells]
    return _Examined(type_counts, profile_of(own, counted), (raw, typed) if keep else None)


def _with_faults(
    columns: tuple[Column, ...], profile: Profile, source: Source
) -> tuple[Column, ...]:
    checked = [
        replace(own, fault=source.faults[own.name]) if own.name in source.faults else own
        for own in columns
    ]
    for place, cell in profile.first_too_large.items():
        name = quoted(columns[place].name)
        finding = f"{name} holds {cell.text}; the limit is ±{limits.MAGNITUDE:g}"
        checked[place] = replace(columns[place], fault=Fault(cell.row, finding, FIX_CELL))
    return tuple(checked)


def _habits(
    columns: Sequence[Column], type_counts: Sequence[TypeCounts], reading: Reading
) -> Habits:
    proved = {
        column.style
        for column, found in zip(columns, type_counts, strict=True)
        if found.first_dispute or column.style in (",", "mdy")
    }
    return replace(
        NEW_HABITS,
        decimal="," if "," in proved else None,
        date_order="dmy" if "dmy" in proved else "mdy" if "mdy" in proved else reading.date_order,
        missing=reading.missing,
        abbreviated=tuple(column.name for column in columns if column.is_abbreviated),
        number_dates={
            column.name: form_of(float(found.day_number[0]))
            for column, found in zip(columns, type_counts, strict=True)
            if column.kind == "date" and found.day_number
        },
    )

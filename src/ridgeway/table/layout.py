"""Finding the table among titles, units, empty rows, totals and notes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.errors import UserError, counted, listed, quoted
from ridgeway.table.arrow import to_mask
from ridgeway.table.cells import MISSING_MARKERS, SPREADSHEET_ERRORS, as_text
from ridgeway.table.names import fold
from ridgeway.table.source import Part, Source, held

# The header is looked for among this many rows.
HEAD_ROWS = 100

_NUMERIC = re.compile(r"\W{0,3}\d[\d\s.,'/:TZeE+\-]*\W{0,2}")
_BRACKETED = re.compile(r"[(\[（].*[)\]）]")
_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|totale|sum|summe|gesamt(summe)?|average|mean|合計|総計|計|平均) ?:?"
)
_DASHES = ("-", "–", "—")
_NO_VALUE = {fold(marker) for marker in ("", *MISSING_MARKERS, *SPREADSHEET_ERRORS)}


class Line(NamedTuple):
    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    def __str__(self) -> str:
        return quoted(listed(self.filled, 4))


class Layout(NamedTuple):
    header: Line
    above: list[Line]
    units: list[Line]
    body: list[Line]
    # How many of the wanted names the header has.
    matches: int


def is_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell.strip()) is not None


def find_layout(
    head: Sequence[Line], wanted: Collection[str], header_row: int | None, label: str
) -> Layout:
    """Return the parts of the first lines. The header is the line with most of the wanted names."""
    lines = [line for line in head if line.filled]
    if header_row is not None:
        candidates = [line for line in lines if line.number == header_row]
        if not candidates:
            raise UserError(f"{label} has nothing on line {header_row}.\nCorrect data.header_row.")
    elif not lines:
        raise UserError(f"{label} is empty.\nExport the table again.")
    else:
        candidates = lines
    names = {fold(name) for name in wanted}

    def merit(line: Line) -> tuple[int, int]:
        matches = len(names.intersection(map(fold, line.cells)))
        words = [cell for cell in line.filled if matches or not is_numeric(cell)]
        return matches, len(set(words))

    # No header can beat one that has every wanted name and no blank.
    header = candidates[0]
    widest = max(len(line.cells) for line in candidates)
    if merit(header) < (len(names), widest - 1) or len(header.filled) < min(2, widest):
        header = max(candidates, key=merit)
    elif len(header.filled) < len(header.cells):
        header = max(candidates[:3], key=merit)
    place = lines.index(header)
    below = lines[place + 1 :]
    units = 0
    while units < 2 and len(below) > units + 1 and _is_units(below[units], below[units + 1 :][:10]):
        units += 1
    return Layout(header, lines[:place], below[:units], below[units:], merit(header)[0])


def _is_units(line: Line, below: Sequence[Line]) -> bool:
    """Tell whether the line has only words above columns of numbers, as units and labels do."""
    over_numbers = []
    for place, cell in enumerate(line.cells):
        column = [other.cells[place] for other in below if place < len(other.cells)]
        values = [value for value in column if value.strip().casefold() not in _NO_VALUE]
        if values and 2 * sum(map(is_numeric, values)) >= len(values):
            if is_numeric(cell) and not _BRACKETED.fullmatch(cell.strip()):
                return False
            over_numbers.append(cell)
    words = [cell for cell in over_numbers if fold(cell) not in _NO_VALUE]
    rest = [cell for cell in line.filled if cell not in _DASHES]
    if not words:
        return bool(over_numbers) and not rest
    if all(_BRACKETED.fullmatch(cell) for cell in rest):
        return any(not is_numeric(cell) for cell in words)
    # One odd cell in a row that has other values is a fault in the data, not a unit.
    is_alone = len(rest) == 1 and len(line.cells) > 1
    return (len(words) > 1 or is_alone) and not all(re.search(r"\d", cell) for cell in words)


def is_note(cells: Sequence[str]) -> bool:
    """Tell whether a row at the foot of a table is a remark: words, in the first cell only."""
    return not is_numeric(cells[0]) and not any(cell.strip() for cell in cells[1:])


class LaidOutSource(Source):
    """A CSV file or a sheet."""

    is_laid_out = True

    def adopt(self, layout: Layout, unit: str) -> None:
        """Count and name the lines around the header that are not data."""
        self._around_header = Counter(above_header=len(layout.above), units=len(layout.units))
        if layout.above:
            self.remarks.append(
                f"The header is on {unit} {layout.header.number}; skipped "
                f"{counted(len(layout.above), unit)} above it, from {layout.above[0]}."
            )
        self.remarks += [
            f"Skipped {unit} {line.number} as units or labels: {line}." for line in layout.units
        ]

    def data_rows(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Part]:
        """Yield the rows without empty ones and without the totals and notes at the foot."""
        self.skipped = +self._around_header
        last = None
        for batch in batches:
            batch = self._without_empty_rows(batch)
            if last is not None and batch.num_rows < HEAD_ROWS:
                last = pa.concat_batches([last, batch])
                continue
            if last is not None and last.num_rows:
                yield held(last)
            last = batch
        if last is not None and (last := self._without_footer(last)).num_rows:
            yield held(last)

    def remark_once(self, remark: str) -> None:
        if remark not in self.remarks:
            self.remarks.append(remark)

    def _without_empty_rows(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        is_empty = np.ones(batch.num_rows, dtype=bool)
        for column in batch.columns:
            if column.type == pa.string():
                is_empty &= ~to_mask(pc.not_equal(pc.utf8_trim_whitespace(column), ""))
            else:
                is_empty &= to_mask(column.is_null())
            if not is_empty.any():
                return batch
        self.skipped["empty"] += int(is_empty.sum())
        return batch.filter(pa.array(~is_empty))

    def _without_footer(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        sums_to_skip = self.ends_with_sums
        while batch.num_rows > 1:
            line = Line(0, [as_text(column[-1:])[0].as_py() or "" for column in batch.columns])
            label = line.filled[0]
            place = [cell.strip() for cell in line.cells].index(label)
            above = batch.column(place)[:-1]
            if batch.num_columns > 2 and is_note(line.cells):
                kind = "notes"
            elif _TOTAL.fullmatch(fold(label)) and label not in above.to_pylist():
                kind = "totals"
            elif sums_to_skip:
                kind, sums_to_skip = "totals", False
            else:
                break
            self.skipped[kind] += 1
            self.remark_once(f"Skipped a row of {kind} below the table: {line}.")
            batch = batch[:-1]
        return batch

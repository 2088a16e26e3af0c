"""The rows of a CSV file or a sheet, without empty ones, repeated headers, totals and notes."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridgeway.numerics.arrays import Indices, Matrix
from ridgeway.runtime import limits
from ridgeway.runtime.errors import counted, quoted_list
from ridgeway.table.arrow import to_mask, to_numpy
from ridgeway.table.names import fold
from ridgeway.table.parsing.cells import cells_of
from ridgeway.table.parsing.numbers import MARKS
from ridgeway.table.sources import totals
from ridgeway.table.sources.foot import foot_of, is_note, line_of
from ridgeway.table.sources.header import HEAD_ROWS, Layout, Line
from ridgeway.table.sources.source import Part, Source, held

_LABEL_COLUMNS = 5
# Files that are joined end to end each bring their own.
_BOM = "\ufeff"
# How many lines of titles may stand above a repeated header.
_TITLE_LINES = 5


class SheetLikeSource(Source):
    """A table that someone may have laid out by hand."""

    has_non_data_rows = True

    @abstractmethod
    def batches(self) -> Iterable[pa.RecordBatch]:
        """Yield all the rows below the header, and count in `ragged` those that are left out."""

    def adopt(self, layout: Layout, unit: str) -> None:
        """Count and name the lines around the header that are not data."""
        self._layout = layout
        self._left_out = np.empty(0, dtype=np.int64)
        self.ragged: Counter[str] = Counter()
        if not layout.has_header:
            self.remarks.append("There is no header, so the columns are 'column 1' and so on.")
        if layout.above:
            self.remarks.append(
                f"The table starts on {unit} {layout.header.number}; skipped "
                f"{counted(len(layout.above), unit)} above it, from {layout.above[0]}."
            )
        self.remarks += [
            f"Skipped {unit} {line.number} as units or labels: {line}." for line in layout.units
        ]

    def parts(self) -> Iterator[Part]:
        """Yield the data rows. Only a table with a total or a header inside costs a second pass."""
        skipped = Counter(above_header=len(self._layout.above), units=len(self._layout.units))
        inside: dict[int, str] = {}
        start = 0
        for batch in self._body(skipped):
            if not inside and (self._header_rows(batch) or self._labels(batch)):
                inside = self._rows_inside
                self._left_out = np.array(sorted(inside), dtype=np.int64)
            rows = np.arange(start, start := start + batch.num_rows)
            batch = batch.filter(~np.isin(rows, self._left_out)) if inside else batch
            if batch.num_rows:
                yield held(batch)
        self.skipped = skipped + self.ragged + Counter(inside.values())

    def among_filled_rows(self, row: int) -> int:
        """Return a data row's position among the rows that are not empty."""
        kept_before = self._left_out - np.arange(len(self._left_out))
        return row + int(np.searchsorted(kept_before, row, side="right"))

    def remark_once(self, remark: str) -> None:
        """Add a remark, which a later pass over the rows may make again."""
        if remark not in self.remarks:
            self.remarks.append(remark)

    def is_header(self, line: Line) -> bool:
        """Tell whether a line repeats the header."""
        return self._layout.has_header and _is_same(line, self._layout.header)

    def _body(self, skipped: Counter[str]) -> Iterator[pa.RecordBatch]:
        """Yield the rows that are neither empty nor part of the foot."""
        last = None
        for batch in self.batches():
            filled = _without_empty_rows(batch)
            skipped["empty"] += batch.num_rows - filled.num_rows
            # The last batch is held back until it is known to be the last, with the whole foot.
            if last is not None and filled.num_rows < HEAD_ROWS:
                last = pa.concat_batches([last, filled])
                continue
            if last is not None and last.num_rows:
                yield last
            last = filled
        if last is not None and last.num_rows:
            yield self._without_foot(last, skipped)

    def _header_rows(self, batch: pa.RecordBatch) -> list[int]:
        named = [(n, own.strip()) for n, own in enumerate(self._layout.header.cells) if own.strip()]
        if len(named) < 2 or named[0][0] >= batch.num_columns:
            return []
        column = batch.column(named[0][0])
        if column.type != pa.string():
            return []
        name = named[0][1]
        spellings = pa.array([name, name.lower(), name.upper(), name.title(), _BOM + name])
        rows = np.flatnonzero(to_mask(pc.is_in(pc.ascii_trim_whitespace(column), spellings)))
        return [row for row in rows.tolist() if self.is_header(line_of(batch, row))]

    def _labels(self, batch: pa.RecordBatch) -> dict[int, str]:
        """Return the rows that are labelled like a total, in order, with their labels."""
        found: dict[int, str] = {}
        for column in () if self.keeps_rows else batch.columns[:_LABEL_COLUMNS]:
            if column.type != pa.string():
                continue
            # Digits sort before letters, which spares a column of numbers the search.
            words = pc.unique(
                column.filter(pc.greater(pc.ascii_ltrim(column, "0123456789 .,-"), ":"))
            )
            if len(words) and len(
                labels := words.filter(pc.match_substring_regex(words, totals.LABEL))
            ):
                rows = np.flatnonzero(to_mask(pc.is_in(column, labels)))
                found |= dict(zip(rows.tolist(), column.take(rows).to_pylist(), strict=True))
        return dict(sorted(found.items()))

    @cached_property
    def _rows_inside(self) -> dict[int, str]:
        """The kind of each row of the body that is not data, by its position."""
        found: dict[int, str] = {}
        labels: dict[int, str] = {}
        values, gaps = [], [np.zeros((1, len(self.names)))]
        count = 0
        tail: list[Line] = []
        for batch in self._body(Counter()):
            headers = self._header_blocks(batch, tail)
            found |= {count + row: kind for row, kind in headers.items()}
            own = {row: text for row, text in self._labels(batch).items() if row not in headers}
            labels |= {count + row: text for row, text in own.items()}
            rows, numbers = np.array(list(own), dtype=np.int64), _numbers(batch)
            values.append(numbers[rows])
            sums = _sums_between(numbers, rows)
            gaps[-1][-1] += sums[0]
            gaps += [sums[1:]] * (len(rows) > 0)
            count += batch.num_rows
            tail = [line_of(batch, row) for row in range(batch.num_rows)[-_TITLE_LINES:]]
        if repeats := sum(kind == "repeated_headers" for kind in found.values()):
            self.remark_once(
                f"Skipped {counted(repeats, 'repeat')} of the header, with any titles."
            )
        if not labels:
            return found
        rows, texts = np.array(list(labels)), np.array(list(labels.values()), dtype=object)
        codes = np.unique(texts, return_inverse=True)[1]
        is_total = totals.confirm_totals(codes, rows, np.vstack(values), np.vstack(gaps), count)
        if len(sums_of := texts[is_total]):
            shown = quoted_list(dict.fromkeys(sums_of))
            self.remark_once(f"Skipped {counted(len(sums_of), 'row')} of totals: {shown}.")
        if kept := [text for text in texts[~is_total] if "total" in text.lower()]:
            self.remark_once(
                f"Kept {counted(len(kept), 'row')} labelled {quoted_list(dict.fromkeys(kept))}: "
                "no column there is a sum of other rows."
            )
        return found | dict.fromkeys(rows[is_total].tolist(), "totals")

    def _header_blocks(self, batch: pa.RecordBatch, tail: list[Line]) -> dict[int, str]:
        """Return the repeated headers, with their titles and units. `tail` precedes the batch."""
        found = {}
        for header in self._header_rows(batch):
            found[header] = "repeated_headers"
            for row in range(header - 1, max(header - _TITLE_LINES, -len(tail)) - 1, -1):
                line = line_of(batch, row) if row >= 0 else tail[row]
                if not (is_note(line) or any(_is_same(line, own) for own in self._layout.above)):
                    break
                found[row] = "notes"
            for row, units in enumerate(self._layout.units, start=header + 1):
                if row < batch.num_rows and _is_same(line_of(batch, row), units):
                    found[row] = "units"
        return found

    def _without_foot(self, batch: pa.RecordBatch, skipped: Counter[str]) -> pa.RecordBatch:
        foot = foot_of(batch, self.keeps_rows, self.ends_with_sums)
        for kind, line in reversed(foot):
            skipped["notes" if kind == "notes" else "totals"] += 1
            self.remark_once(f"Skipped a row of {kind} below the table: {line}.")
        return batch[: batch.num_rows - len(foot)]


def _is_same(line: Line, other: Line) -> bool:
    return [fold(cell.lstrip(_BOM)) for cell in line.filled] == list(map(fold, other.filled))


def _without_empty_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    is_empty = np.ones(batch.num_rows, dtype=bool)
    for column in batch.columns:
        if column.type == pa.string():
            is_empty &= ~to_mask(pc.not_equal(pc.utf8_trim_whitespace(column), ""))
        else:
            is_empty &= to_mask(column.is_null())
        if not is_empty.any():
            return batch
    return batch.filter(pa.array(~is_empty))


def _numbers(batch: pa.RecordBatch) -> Matrix:
    """Return the cells as numbers, shape (rows, columns), each column by the mark that suits it."""
    readers = map(cells_of, batch.columns)
    best = [min(map(own.read, MARKS), key=lambda read: read.null_count) for own in readers]
    numbers = np.column_stack([to_numpy(column) for column in best])
    return np.where(np.abs(numbers) <= limits.MAGNITUDE, numbers, np.nan)


def _sums_between(numbers: Matrix, rows: Indices) -> Matrix:
    """Return the sums of the rows before, between and after `rows`."""
    others = np.nan_to_num(numbers)
    others[rows] = 0
    running = np.cumsum(others, axis=0)
    return np.diff(running[[*rows, -1]], axis=0, prepend=0)
